"""What the models send through the real SDKs: the API, the cache, room to think, and keys."""

import json
import re
import traceback
from typing import get_args

import anthropic
import openai
import pytest
from anthropic._data.deprecated_models import DEPRECATED_MODELS
from openai.types.shared import chat_model

from action_shell import AnthropicModel, OpenAIModel, run, tool_calls
from action_shell.providers.errors import ModelError, is_overflow
from canned import Answer, CannedServer, event_stream, refusal
from scripted import FORMATS, Say, call
from support import CHECKOUT, FIX

every_format = pytest.mark.parametrize("format", FORMATS)
DONE = Say("Done.")
HELLO = [{"role": "user", "content": "Hello."}]
OLD_KEY, NEW_KEY = "the-first-secret", "the-second-secret"


@pytest.mark.parametrize(
    ("format", "names"),
    [
        ("openai-responses", "gpt-5.6-luna gpt-5.10 gpt-6-sol gpt-6.1-sol ft:gpt-6-luna:org::x gpt-5.2-pro o3-pro"),
        ("openai", "gpt-5.5 gpt-5.4-mini gpt-4o gpt-35-turbo gpt-oss-120b o3 deepseek-v4-pro"),
    ],
)
def test_the_name_chooses_openais_api(format, names):
    assert {OpenAIModel(name, api_key="k").format for name in names.split()} == {format}


def test_the_callers_choice_of_server_or_api_stands(monkeypatch):
    url = "http://127.0.0.1:1"
    for choice in ({"base_url": url}, {"responses": False}, {"client": openai.OpenAI(api_key="k", base_url=url)}):
        assert OpenAIModel("gpt-6-sol", api_key="k", **choice).format == "openai"
    for url, format in (("http://127.0.0.1:1", "openai"), ("https://eu.api.openai.com/v1", "openai-responses")):
        monkeypatch.setenv("OPENAI_BASE_URL", url)
        assert OpenAIModel("gpt-6-sol", api_key="k").format == format


def test_responses_takes_chats_keywords():
    with CannedServer("openai-responses", DONE) as server:
        server.model(reasoning_effort="low", max_completion_tokens=99, store=False)(HELLO, [])
    [request] = server.requests
    assert (server.paths, request["reasoning"], request["max_output_tokens"]) == (["/responses"], {"effort": "low"}, 99)
    assert request["include"] == ["reasoning.encrypted_content"]


def test_the_examples_name_models_that_the_sdks_list_as_current():
    with open(chat_model.__file__) as source:
        retired = re.findall(r'"([\w.-]+)"', source.read().partition("Deprecated values")[2])
    listed = {*get_args(chat_model.ChatModel), *get_args(get_args(anthropic.types.Model)[0])}
    pages = [CHECKOUT / "README.md", *CHECKOUT.glob("docs/*.md"), *CHECKOUT.glob("samples/*.py")]
    pattern = r"""["':]((?:gpt|claude)-[\w.-]*\w)"""
    named = {name for page in pages for name in re.findall(pattern, page.read_text())}
    assert named
    assert named <= listed - {*retired, *DEPRECATED_MODELS}


def test_anthropic_caches_and_has_room_to_think():
    with CannedServer("anthropic", DONE, DONE, DONE) as server:
        server.model()(HELLO, [])
        server.model(thinking={"type": "enabled", "budget_tokens": 10_000})(HELLO, [])
        server.model(cache_control=None, max_tokens=5, temperature=0, extra_body={"more": 1})(HELLO, [])
    usual, thinking, own = server.requests
    assert (usual["cache_control"], usual["max_tokens"]) == ({"type": "ephemeral"}, 20_480)
    assert thinking["max_tokens"] == 18_192
    assert own == {"model": "m", "messages": HELLO, "tools": [], "max_tokens": 5, "temperature": 0, "more": 1}


def test_a_default_that_a_server_refuses_is_withdrawn_but_the_callers_value_is_not():
    no_cache, no_room = refusal(400, "cache_control: not permitted"), refusal(400, "max_tokens: at most 8192")
    with CannedServer("anthropic", no_cache, no_room, DONE, DONE, no_room) as server:
        model = server.model()
        model(HELLO, [])
        model(HELLO, [])
        with pytest.raises(anthropic.BadRequestError):
            server.model(max_tokens=9000)(HELLO, [])
    sent = [("cache_control" in request, request["max_tokens"]) for request in server.requests]
    assert sent == [(True, 20_480), (False, 20_480), (False, 8192), (False, 8192), (True, 9000)]


def test_a_large_limit_is_streamed_and_a_broken_stream_is_no_answer():
    [block] = call("read").anthropic()["content"]
    delta = {"type": "input_json_delta", "partial_json": '{"path": "a"}'}
    events = [
        {"type": "message_start", "message": DONE.anthropic() | {"content": [], "stop_reason": None}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": "tool_use"}, "usage": {"output_tokens": 5}},
        {"type": "message_stop"},
    ]
    with CannedServer("anthropic", event_stream(events), event_stream(events[:3])) as server:
        model = server.model(max_tokens=64_000)
        assert [each.arguments for each in tool_calls("anthropic", model(HELLO, []))] == [{"path": "a"}]
        with pytest.raises(ModelError, match="stream ended"):
            model(HELLO, [])


def test_a_server_that_needs_reasoning_content_gets_it_on_others_replies():
    history = [*HELLO, {"role": "assistant", "content": "Hi."}, *HELLO]
    with CannedServer("openai", refusal(400, "The reasoning_content must be passed back"), DONE, DONE) as server:
        model = server.model()
        model(history, [])
        model(history, [])
    assert [request["messages"][1].get("reasoning_content") for request in server.requests] == [None, "", ""]


@every_format
def test_a_key_is_asked_for_again_only_when_it_expires(shell, format):
    keys = iter([f"{OLD_KEY}\n", NEW_KEY])
    with CannedServer(format, call("list"), call("patch", FIX), refusal(401, "expired"), DONE) as server:
        result = run(shell, "Fix add.", server.model(api_key=lambda: next(keys)))
    assert (result.state, server.keys) == ("completed", [OLD_KEY] * 3 + [NEW_KEY])


@pytest.mark.parametrize(("keys", "requests"), [([OLD_KEY] * 2, 1), ([OLD_KEY, NEW_KEY], 2)])
def test_a_key_that_stays_refused_fails(keys, requests):
    with CannedServer("openai", *[refusal(401, "no")] * 3) as server, pytest.raises(openai.AuthenticationError):
        server.model(api_key=iter(keys).__next__)(HELLO, [])
    assert len(server.requests) == requests


def test_a_key_goes_to_the_server_that_the_environment_names(monkeypatch):
    with CannedServer("anthropic", DONE) as server:
        monkeypatch.setenv("ANTHROPIC_BASE_URL", server.url)
        model = AnthropicModel("m", api_key=OLD_KEY)
        assert str(model._connection._client.base_url).startswith(server.url)  # before anything is sent
        model(HELLO, [])
    assert server.keys == [OLD_KEY]


@every_format
@pytest.mark.parametrize("source", ["string", "function", "environment"])
def test_a_key_never_shows_in_an_error(monkeypatch, format, source):
    for name in ("OPENAI_API_KEY", "ANTHROPIC_API_KEY"):
        monkeypatch.setenv(name, OLD_KEY if source == "environment" else NEW_KEY)
    key = {"string": OLD_KEY, "function": lambda: OLD_KEY, "environment": None}[source]
    echo = f"bad key {OLD_KEY}"
    answers = [refusal(401, echo), refusal(200, echo), Answer({"detail": echo}), Answer(echo, 200, "text/html")]
    with CannedServer(format, *answers) as server:
        model = server.model(api_key=key)
        for _ in answers:
            with pytest.raises(ModelError, match=r"bad key \[key\]") as caught:
                model(HELLO, [])
            assert OLD_KEY not in "".join(traceback.format_exception(caught.value))


@pytest.mark.parametrize("key", ["", "two\nlines-of-secret", b"bytes-of-secret", "sécret"])
def test_a_bad_key_is_named_but_not_shown(key):
    with pytest.raises(ValueError, match="api_key must be one line") as caught:
        OpenAIModel("m", base_url="http://127.0.0.1:1", api_key=key)
    assert "cret" not in str(caught.value)


@pytest.mark.parametrize(
    ("format", "answer", "overflow"),
    [
        ("openai", refusal(400, "Too much.", code="context_length_exceeded"), True),
        ("openai", refusal(200, "This endpoint's maximum context length is 8192 tokens."), True),
        ("openai", refusal(200, "Provider returned error", metadata={"raw": "prompt is too long"}), True),
        ("openai", refusal(400, "the request exceeds the available context size"), True),
        ("openai-responses", refusal(400, "Your input exceeds the context window of this model."), True),
        ("anthropic", refusal(400, "prompt is too long: 210000 tokens > 200000 maximum"), True),
        ("anthropic", refusal(413, "Too big."), True),
        ("gemini", refusal(400, "The input token count (9) exceeds the maximum number of tokens allowed (8)."), True),
        ("openai", refusal(429, "Rate limit: reduce the length of the messages"), False),
        ("openai", refusal(400, "Unknown parameter"), False),
    ],
)
def test_an_overflow_is_told_from_other_errors(format, answer, overflow):
    messages = [{"role": "user", "parts": [{"text": "Hello."}]}] if format == "gemini" else HELLO
    words = re.escape(json.dumps(answer.body["error"]["message"])[1:9])
    with CannedServer(format, *[answer] * 5) as server, pytest.raises(Exception, match=words) as caught:
        tool_calls(format, server.model()(messages, []))
    assert is_overflow(caught.value) == overflow
