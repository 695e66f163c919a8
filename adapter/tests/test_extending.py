"""Another kind of task, another provider, a transcript in another format, and a run in another process."""

import json
import pickle
import subprocess
from collections.abc import Callable
from itertools import permutations
from pathlib import Path
from typing import Any, get_args

import pytest
from google.genai import types as gemini

from action_shell import Caps, Event, Format, Shell
from action_shell.agent.attempt import Attempt
from action_shell.agent.task import Done, NotDone
from action_shell.providers.openai_chat import ChatFormat
from action_shell.providers.table import PROVIDERS, Provider, model_choices, wire_format
from action_shell.providers.transcript import ModelTurn, Transcript, UserMessage
from action_shell.providers.wire import read_response
from action_shell.runs.run import run_task
from action_shell.runs.spec import ModelWork, RepairWork, RunSpec, prepare_run
from scripted import Say, Server, call, check_history, playing
from support import BUGGY, FIX, FIXED, UNITTEST, python

READ = call("read", {"path": "calc.py"})


class NameTheBug:
    """A task that changes nothing and needs no gate."""

    def prompt(self, attempt: Attempt) -> str:
        return "Which file has the bug?"

    def judge(self, attempt: Attempt, answer: str) -> Done | NotDone:
        return Done("Found.") if (attempt.shell.workspace / answer).exists() else NotDone("There is no such file.")

    def on_budget_exhausted(self, attempt: Attempt) -> None:
        attempt.result.answer = "unknown"


def test_a_task_of_another_kind_sets_the_prompt_and_decides_when_it_is_done(workspace: Path) -> None:
    model = playing(READ, Say("sum.py"), Say("calc.py"))
    with Shell(workspace, read_only=True) as shell:
        result = run_task(shell, NameTheBug(), model)
    told = [message["content"] for message in model.seen[-1] if message["role"] == "user"]
    assert told == ["Which file has the bug?", "There is no such file."]
    assert (result.state, result.summary) == ("completed", "Found. No file was edited.")
    assert "gate" not in [step.kind for step in result.trace]


def test_a_task_hears_when_the_budget_is_spent(shell: Shell) -> None:
    result = run_task(shell, NameTheBug(), playing(READ), caps=Caps(turns=1))
    assert (result.state, result.answer) == ("budget_exhausted", "unknown")


def transcript_of(format: str, *responses: object) -> Transcript:
    transcript = Transcript()
    for response in responses:
        transcript.add(UserMessage("Go on."))
        reply = read_response(wire_format(format), response, transcript.assign_id)
        transcript.add(ModelTurn(reply, [Event("ok", "the result")] * len(reply.calls)))
    return transcript


@pytest.mark.parametrize(("source", "target"), list(permutations(get_args(Format), 2)))
def test_a_transcript_can_be_written_in_another_format(source: str, target: str) -> None:
    script = [Say("Looking.", READ.calls * 2), READ, Say(), Say("Done.")]
    messages = transcript_of(source, *(say.render(source) for say in script)).messages(wire_format(target))
    if target == "gemini":
        for message in messages:
            gemini.Content.model_validate(message)
    else:
        check_history(messages)
    text = json.dumps(messages)
    assert [text.count(part) for part in ("Go on.", "Looking.", "calc.py", "the result", "Done.")] == [4, 1, 3, 3, 1]


def test_opaque_fields_go_back_only_to_their_own_provider() -> None:
    response = READ.openai()
    message = response["choices"][0]["message"]
    message["reasoning_details"] = [{"data": "OPAQUE"}]
    message["tool_calls"][0]["extra_content"] = {"signature": "OPAQUE"}
    transcript = transcript_of("openai", response)
    assert "OPAQUE" not in json.dumps(transcript.messages(wire_format("anthropic")))
    assert transcript.messages(wire_format("openai"))[1] == message


def test_a_provider_is_one_row(workspace: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    class AcmeFormat(ChatFormat):
        name = "acme"

        def user_message(self, text: str) -> dict[str, str]:
            return {"role": "customer", "content": text}

    model = playing(call("patch", FIX), Say("Done."))
    model.format = "acme"
    monkeypatch.setitem(PROVIDERS, "acme", Provider(AcmeFormat(), lambda name, base_url: model))
    with prepare_run(RunSpec(workspace, ModelWork("Fix it.", "acme:large"), {"test": UNITTEST})) as start:
        assert start().state == "completed"
    assert model.seen[0][0]["role"] == "customer"
    assert model_choices().endswith(" or acme")


def test_each_format_has_a_row_under_its_own_name() -> None:
    assert {provider.wire.name for provider in PROVIDERS.values()} >= set(get_args(Format))
    assert all(type(wire_format(each.wire.name)) is type(each.wire) for each in PROVIDERS.values())


WORKER = """
import pickle, sys
from action_shell.runs.spec import prepare_run
with prepare_run(pickle.load(sys.stdin.buffer)) as start:
    pickle.dump(start(), sys.stdout.buffer)
"""


@pytest.mark.parametrize("kind", ["model", "repair"])
def test_a_run_can_be_sent_to_another_process(workspace: Path, serve: Callable[..., Server], kind: str) -> None:
    server = serve("openai", call("patch", FIX), Say("Done."))
    work: dict[str, Any] = {
        "model": ModelWork("Fix it.", "openai:m", server.url, Caps(turns=2)),
        "repair": RepairWork([{"id": 1, "failure_contains": "-1 != 5", **FIX}]),
    }
    spec = RunSpec(workspace, work[kind], {"test": UNITTEST}, copy_to="copy")
    done = subprocess.run(python(WORKER), input=pickle.dumps(spec), stdout=subprocess.PIPE, check=True, timeout=100)
    assert pickle.loads(done.stdout).state == "completed"
    assert ((workspace / "calc.py").read_text(), Path("copy/calc.py").read_text()) == (BUGGY, FIXED)
