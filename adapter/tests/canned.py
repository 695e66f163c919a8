"""A loopback server that gives fixed answers, for the replies that a well-behaved provider never sends."""

import json
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from google import genai

from action_shell import AnthropicModel, OpenAIModel
from scripted import Say


@dataclass
class Answer:
    body: object
    status: int = 200
    content_type: str = "application/json"


def refusal(status, message, **more):
    return Answer({"error": {"message": message, **more}}, status)


def event_stream(events):
    text = "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)
    return Answer(text, content_type="text/event-stream")


class CannedServer:
    """Each answer is an `Answer`, a `Say`, or a body to send with status 200."""

    def __init__(self, format, *answers):
        self.format = format
        self.requests, self.paths, self.keys = [], [], []
        self._answers = iter(answers)
        server = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                server._answer(self)

            def log_message(self, *_):
                pass

        self._http = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._http.server_port}"

    def __enter__(self):
        threading.Thread(target=self._http.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self._http.shutdown()
        self._http.server_close()

    def model(self, **options):
        if self.format == "gemini":
            return self._gemini_model()
        if self.format == "anthropic":
            return AnthropicModel("m", base_url=self.url, **options)
        return OpenAIModel("m", base_url=self.url, responses=self.format == "openai-responses", **options)

    def _gemini_model(self):
        client = genai.Client(api_key="unused", vertexai=False, http_options={"base_url": self.url})

        def model(messages, tools):
            config = {"tools": [{"function_declarations": tools}]}
            return client.models.generate_content(model="m", contents=messages, config=config)

        model.format = "gemini"
        return model

    def _answer(self, http):
        self.requests.append(json.loads(http.rfile.read(int(http.headers["Content-Length"]))))
        self.paths.append(http.path)
        self.keys.append(http.headers["X-Api-Key"] or http.headers.get("Authorization", "").removeprefix("Bearer "))
        answer = next(self._answers, refusal(400, "no answer is left"))
        if not isinstance(answer, Answer):
            answer = Answer(answer.render(self.format) if isinstance(answer, Say) else answer)
        body = (answer.body if isinstance(answer.body, str) else json.dumps(answer.body)).encode()
        http.send_response(answer.status)
        http.send_header("Content-Type", answer.content_type)
        http.send_header("Content-Length", str(len(body)))
        http.send_header("Retry-After-Ms", "1")
        http.end_headers()
        http.wfile.write(body)
