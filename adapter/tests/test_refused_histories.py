"""Histories that some providers refuse, and how a run goes on all the same."""

import json
import shutil

import pytest

from action_shell import run
from canned import CannedServer, refusal
from scripted import FORMATS, Say, call, playing
from support import CHECKOUT, FIX

FINISH = [call("patch", FIX), Say("Done.")]
LOOK = call("read", {"path": "chart.png", "view": "image"})
PIXELS = "iVBORw0KGg"
TRIES = 5  # of one request, by the SDK


@pytest.fixture(autouse=True)
def _picture(workspace):
    shutil.copy(CHECKOUT / "docs/report.png", workspace / "chart.png")


@pytest.mark.parametrize("format", [*FORMATS, "gemini"])
@pytest.mark.parametrize("answer", [refusal(400, "content must be a string"), refusal(413, "too many bytes")])
def test_a_model_that_cannot_take_an_image_goes_on_without_it(shell, format, answer):
    with CannedServer(format, LOOK, answer, *FINISH) as server:
        result = run(shell, "Fix add.", server.model(), verify=False)
    assert (result.state, result.usage.compactions) == ("completed", 0)
    assert [PIXELS in json.dumps(request) for request in server.requests] == [False, True, False, False]
    assert "could not be shown" in json.dumps(server.requests[2])


def test_a_refusal_that_outlasts_the_images_is_a_failure(shell):
    with CannedServer("openai", LOOK, refusal(400, "first"), refusal(400, "second")) as server:
        result = run(shell, "Fix add.", server.model())
    assert (result.state, len(server.requests)) == ("failed", 3)
    assert "second" in result.summary


def test_a_server_may_refuse_an_image_as_its_own_error(shell):
    answers = [refusal(500, "image input is not supported by this server")] * TRIES
    with CannedServer("openai", LOOK, *answers, *FINISH) as server:
        assert run(shell, "Fix add.", server.model(), verify=False).state == "completed"


@pytest.mark.parametrize(
    "answer",
    [refusal(401, "no"), refusal(429, "too many images a minute"), refusal(503, "my-vision-model is overloaded")],
)
def test_images_are_kept_for_the_next_model_when_they_are_not_the_fault(shell, answer):
    strong = playing(*FINISH)
    with CannedServer("openai", LOOK, *[answer] * TRIES) as server:
        run(shell, "Fix add.", [server.model(), strong], verify=False)
    assert PIXELS in json.dumps(strong.seen[0])


@pytest.mark.parametrize(
    "words", ["Unexpected role 'user' after role 'tool'", "Conversation roles must alternate user/assistant"]
)
def test_a_server_that_wants_roles_to_alternate_gets_that(shell, words):
    cheap = playing(*[call("list")] * 5)
    with CannedServer("openai", refusal(400, words), *FINISH) as server:
        assert run(shell, "Fix add.", [cheap, server.model()], verify=False).state == "completed"
    refused, mended, later = (request["messages"] for request in server.requests)
    assert [message["role"] for message in refused[-2:]] == ["tool", "user"]
    assert [message["role"] for message in mended[-3:]] == ["tool", "assistant", "user"]
    assert later[: len(mended)] == mended


def test_the_next_model_gets_no_blank_reply_and_no_name_that_its_api_refuses(shell):
    cheap = playing(call("read<|channel|>commentary"), call("x" * 300), *[Say("\n", cut_off=True)] * 3)
    with CannedServer("anthropic", *FINISH) as server:
        run(shell, "Fix add.", [cheap, server.model()], verify=False)
    said = [message["content"] for message in server.requests[0]["messages"] if message["role"] == "assistant"]
    assert [blocks[0]["name"] for blocks in said[:2]] == ["read__channel__commentary", "x" * 64]
    assert said[2:] == ["(empty)"] * 3


def test_an_overflow_is_recovered_from_with_a_large_thinking_budget(shell, workspace):
    (workspace / "long.txt").write_text("A line of some length, to fill the window.\n" * 400)
    reads = [call("read", {"path": path}) for path in ("long.txt", "./long.txt")]
    overflow = refusal(400, "input length and `max_tokens` exceed context limit")
    too_few = refusal(400, "`max_tokens` must be greater than `thinking.budget_tokens`")
    with CannedServer("anthropic", *reads, overflow, too_few, *FINISH) as server:
        model = server.model(thinking={"type": "enabled", "budget_tokens": 10_000})
        result = run(shell, "Fix add.", model, verify=False)
    assert (result.state, result.usage.compactions) == ("completed", 1)
    assert server.requests[-1]["max_tokens"] > 10_000
