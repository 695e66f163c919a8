"""Long runs stay in their window, in every format, and recover when a provider says that they did not."""

import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from itertools import pairwise
from typing import get_args

import pytest
from google import genai

from action_shell import AnthropicModel, Caps, Event, Format, OpenAIModel, Shell, ToolCall, run
from action_shell.agent.staleness import DROPPED, without_stale
from action_shell.providers.transcript import ModelTurn
from action_shell.providers.wire import Reply
from scripted import Say, call, check_history, playing
from support import FIX, UNITTEST

every_format = pytest.mark.parametrize("format", get_args(Format))
TASK = "Fix add, and mind the gap."
FINISH = [call("patch", FIX), Say("Done.")]
OVERFLOWS = {
    "openai": {"message": "This model's maximum context length is 9000 tokens.", "code": "context_length_exceeded"},
    "openai-responses": {"message": "Your input exceeds the context window.", "code": "context_length_exceeded"},
    "anthropic": {"type": "invalid_request_error", "message": "prompt is too long: 9500 tokens > 9000 maximum"},
    "gemini": {"code": 400, "message": "The input token count (9500) exceeds the maximum number of tokens allowed"},
}


class WindowedServer(HTTPServer):
    """Plays a script, counts a token for every three bytes, and refuses a request that is over its window."""

    def __init__(self, format, script, window):
        super().__init__(("127.0.0.1", 0), Handler)
        self.format, self.script, self.window = format, iter(script), window
        self.histories = []
        self.overflows = 0

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def answer(self, request):
        tokens = len(json.dumps(request)) // 3
        if tokens > self.window:
            self.overflows += 1
            return 400, {"error": OVERFLOWS[self.format]}
        self.histories.append(request.get("messages") or request.get("input") or request["contents"])
        response = next(self.script).render(self.format)
        if self.format == "gemini":
            return 200, response | {"usageMetadata": {"promptTokenCount": tokens}}
        return 200, response | {"usage": {"prompt_tokens" if self.format == "openai" else "input_tokens": tokens}}

    def model(self):
        url = f"http://127.0.0.1:{self.server_port}"
        if self.format == "anthropic":
            return AnthropicModel("m", base_url=url)
        if self.format != "gemini":
            return OpenAIModel("m", base_url=url, responses=self.format == "openai-responses")
        client = genai.Client(api_key="none", vertexai=False, http_options={"base_url": url})

        def model(messages, tools):
            config = {"tools": [{"function_declarations": tools}]}
            return client.models.generate_content(model="m", contents=messages, config=config)

        model.format = "gemini"
        return model


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        status, response = self.server.answer(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        body = json.dumps(response).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


def check_pairs(format, history):
    if format != "gemini":
        return check_history(history)
    for asking, answering in pairwise([*history, {"parts": []}]):
        asked = [part["functionCall"].get("id") for part in asking["parts"] if "functionCall" in part]
        answered = [part["functionResponse"].get("id") for part in answering["parts"] if "functionResponse" in part]
        assert asked == answered


def reads(workspace, count, lines=80):
    for number in range(count):
        (workspace / f"page{number}.txt").write_text(f"page {number} has some words\n" * lines)
    return [call("read", {"path": f"page{number}.txt"}) for number in range(count)]


def notes(result):
    return [step.text for step in result.trace if step.kind == "note"]


@every_format
def test_300_turns_stay_in_the_window_and_mostly_extend_each_other(workspace, format):
    (workspace / "AGENTS.md").write_text("Never use tabs.\n")
    script = [*reads(workspace, 298), *FINISH]
    with WindowedServer(format, script, 30_000) as server, Shell(workspace, test=UNITTEST, limit=None) as shell:
        result = run(shell, TASK, server.model(), caps=Caps(turns=None, context_tokens=30_000))
    assert (result.state, result.usage.turns, server.overflows) == ("completed", 300, 0)
    histories = server.histories
    extended = sum(later[: len(earlier)] == earlier for earlier, later in pairwise(histories))
    assert extended >= 0.9 * len(histories)
    assert extended == len(histories) - 1 - result.usage.compactions
    assert {note.split()[0] for note in notes(result)} == {"Dropped", "Restarted"}
    for turn, history in enumerate(histories):
        check_pairs(format, history)
        assert TASK in json.dumps(history[0])
        assert "Never use tabs." in json.dumps(history[0])
        assert not 0 < turn < 299 or json.dumps(history).count(f"page {turn - 1} has") == 80


@every_format
def test_an_overflow_teaches_the_window(workspace, shell, format):
    with WindowedServer(format, [*reads(workspace, 40), *FINISH], 9000) as server:
        result = run(shell, TASK, server.model())
    assert (result.state, result.usage.turns, server.overflows) == ("completed", 42, 1)
    for history in server.histories:
        check_pairs(format, history)


def test_an_overflow_that_nothing_mends_fails_in_the_providers_words(shell):
    with WindowedServer("anthropic", [], 100) as server:
        result = run(shell, TASK, server.model())
    assert (result.state, server.overflows) == ("failed", 1)
    assert "prompt is too long" in result.summary


def test_a_window_too_small_for_the_task_is_refused_before_any_request(shell):
    model = playing()
    result = run(shell, TASK, model, caps=Caps(context_tokens=500))
    assert (result.state, model.seen) == ("failed", [])
    assert "Raise context_tokens" in result.summary


@pytest.mark.parametrize(("calls", "told"), [(6, "characters dropped"), (200, "Make fewer calls")])
def test_one_turn_that_is_larger_than_the_window(workspace, calls, told):
    many = Say(calls=[each.calls[0] for each in reads(workspace, calls, lines=600)])
    with (
        WindowedServer("openai", [many, *FINISH], 8000) as server,
        Shell(workspace, test=UNITTEST, limit=None) as shell,
    ):
        result = run(shell, TASK, server.model(), caps=Caps(context_tokens=8000))
    assert (result.state, server.overflows) == ("completed", 0)
    check_history(server.histories[1])
    assert told in json.dumps(server.histories[1])


def test_a_restart_tells_what_was_changed_and_how_the_tests_stood(workspace):
    model = playing(call("test"), call("patch", FIX), *reads(workspace, 60), Say("Done."))
    with Shell(workspace, test=UNITTEST, limit=None) as shell:
        run(shell, TASK, model, caps=Caps(turns=None, context_tokens=8000))
    brief = model.seen[-1][1]["content"]
    assert "which `diff` shows: calc.py" in brief
    assert "from before the last change" in brief
    assert "-1 != 5" in brief


def test_reasoning_does_not_outlive_the_history_that_it_was_signed_for(workspace, shell):
    script, seen = iter([*reads(workspace, 12), *FINISH]), []

    def model(messages, tools):
        seen.append(messages)
        response = next(script).anthropic()
        response["content"].insert(0, {"type": "thinking", "thinking": "Hm.", "signature": "SIGNED"})
        return response

    assert run(shell, TASK, model, format="anthropic", caps=Caps(context_tokens=8000)).usage.compactions
    for earlier, later in pairwise(seen):
        assert ("SIGNED" in json.dumps(later)) == (later[: len(earlier)] == earlier)


def test_what_is_stale():
    def turn(tool, path, **data):
        reply = Reply(text="", calls=[ToolCall("", tool, {"path": path})], format="", native=[])
        return ModelTurn(reply, [Event("ok", "x" * 500, data=data)])

    history = [
        turn("read", "changed later"),
        turn("read", "read again"),
        turn("read", "still true"),
        turn("patch", "changed later", change=1, files=["changed later"]),
        turn("read", "read again"),
        turn("read", "changed later"),
    ]
    dropped = [entry.events[0].output == DROPPED for entry in without_stale(history)]
    assert dropped == [True, True, False, False, False, False]
