"""A model server on loopback that plays a script in a provider's wire format, and is as strict about the history."""

import json
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from action_shell import AnthropicModel, OpenAIModel

FORMATS = ["openai", "openai-responses", "anthropic"]
HANG = "hang"
_PATHS = {"openai": "/v1/chat/completions", "openai-responses": "/v1/responses", "anthropic": "/v1/messages"}


@dataclass
class Say:
    """One reply, of 100 input and 10 output tokens. Every call has the same id, as from some local servers."""

    text: str = ""
    calls: tuple = ()
    cut_off: bool = False

    def render(self, format):
        return getattr(self, format.replace("-", "_"))()

    def openai(self):
        calls = [
            {"id": "call_0", "type": "function", "function": {"name": name, "arguments": _as_text(arguments)}}
            for name, arguments in self.calls
        ]
        message = {"role": "assistant", "content": self.text or None, "tool_calls": calls or None}
        reason = "length" if self.cut_off else "tool_calls" if calls else "stop"
        choices = [{"index": 0, "message": message, "finish_reason": reason}]
        usage = {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110}
        return {"id": "c", "object": "chat.completion", "created": 0, "model": "m", "choices": choices, "usage": usage}

    def openai_responses(self):
        content = [{"type": "output_text", "text": self.text, "annotations": []}]
        message = {"type": "message", "id": "m", "role": "assistant", "status": "completed", "content": content}
        calls = [
            {"type": "function_call", "call_id": "call_0", "name": name, "arguments": _as_text(arguments)}
            for name, arguments in self.calls
        ]
        return {
            "id": "r",
            "object": "response",
            "status": "incomplete" if self.cut_off else "completed",
            "incomplete_details": {"reason": "max_output_tokens"} if self.cut_off else None,
            "output": [message] * bool(self.text) + calls,
            "usage": {"input_tokens": 100, "output_tokens": 10, "total_tokens": 110},
        }

    def anthropic(self):
        calls = [{"type": "tool_use", "id": "call_0", "name": name, "input": given} for name, given in self.calls]
        return {
            "id": "m",
            "type": "message",
            "role": "assistant",
            "model": "m",
            "content": [{"type": "text", "text": self.text}] * bool(self.text or not calls) + calls,
            "stop_reason": "max_tokens" if self.cut_off else "tool_use" if calls else "end_turn",
            "usage": {"input_tokens": 60, "cache_read_input_tokens": 40, "output_tokens": 10},
        }

    def gemini(self):
        calls = [{"functionCall": {"id": "call_0", "name": name, "args": given}} for name, given in self.calls]
        content = {"role": "model", "parts": [{"text": self.text}] * bool(self.text) + calls}
        candidate = {"content": content, "finishReason": "MAX_TOKENS" if self.cut_off else "STOP"}
        return {"candidates": [candidate], "usageMetadata": {"promptTokenCount": 100, "candidatesTokenCount": 10}}


def call(name, arguments=None):
    return Say(calls=[(name, {} if arguments is None else arguments)])


def playing(*script, format="openai"):
    """A model that is a plain function. Its `seen` holds the messages of each turn."""
    replies = iter(script)

    def model(messages, tools):
        model.seen.append(messages)
        return next(replies).render(format)

    model.seen = []
    return model


class Server:
    """Each item of the script is a `Say`, an HTTP status to fail with, or `HANG`."""

    def __init__(self, format, script):
        self.format = format
        self.requests = []
        self.faults = []
        self._script = iter(script)
        self._stopping = threading.Event()
        server = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                server._answer(self)

            def log_message(self, *_):
                pass

        self._http = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._http.server_port}" + ("" if format == "anthropic" else "/v1")
        threading.Thread(target=self._http.serve_forever, args=[0.01], daemon=True).start()

    def model(self):
        if self.format == "anthropic":
            return AnthropicModel("m", base_url=self.url)
        return OpenAIModel("m", base_url=self.url, responses=self.format == "openai-responses")

    def told(self, turn):
        """What a request added to the one before it, as JSON text."""
        before = len(_history(self.requests[turn - 1])) if turn else 0
        return json.dumps(_history(self.requests[turn])[before:])

    def stop(self):
        self._stopping.set()
        self._http.shutdown()
        self._http.server_close()

    def _answer(self, http):
        request = json.loads(http.rfile.read(int(http.headers["Content-Length"])))
        self.requests.append(request)
        try:
            assert http.path == _PATHS[self.format]
            assert request["tools"]
            check_history(_history(request))
            step = next(self._script)
        except Exception as fault:
            self.faults.append(repr(fault))
            step = 400
        if step == HANG:
            self._stopping.wait()
            return
        failing = isinstance(step, int)
        body = json.dumps({"error": {"message": "scripted failure"}} if failing else step.render(self.format)).encode()
        http.send_response(step if failing else 200)
        http.send_header("Content-Type", "application/json")
        http.send_header("Content-Length", str(len(body)))
        http.send_header("Retry-After-Ms", "10")
        http.end_headers()
        http.wfile.write(body)


def _history(request):
    return request.get("messages") or request["input"]


def check_history(history):
    asked, answered = [], []
    for message in history:
        content = message.get("content")
        assert content or message.get("tool_calls") or "call_id" in message, "an empty message"
        for item in [message, *message.get("tool_calls", []), *(content if isinstance(content, list) else [])]:
            kind = item.get("type") or item["role"]
            if kind in ("function", "function_call", "tool_use"):
                given = item["input"] if kind == "tool_use" else json.loads(item.get("function", item)["arguments"])
                assert isinstance(given, dict), "arguments that are not an object"
                asked.append(item.get("call_id") or item["id"])
            elif kind in ("tool", "function_call_output", "tool_result"):
                answered.append(item.get("tool_call_id") or item.get("call_id") or item["tool_use_id"])
            elif kind == "text":
                assert item["text"].strip(), "an empty text block"
    assert asked == answered, "calls and results do not pair up"
    assert len(set(asked)) == len(asked), "a call id is repeated"


def _as_text(arguments):
    return arguments if isinstance(arguments, str) else json.dumps(arguments)
