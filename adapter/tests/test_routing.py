"""A list of models, and gates that time out."""

import json
import shlex
from itertools import permutations

import pytest

from action_shell import Caps, Shell, run
from action_shell.agent import gates
from scripted import FORMATS, Say, call, playing
from support import FIX, UNITTEST, cli, python, read_json

DONE = Say("Done.")
READ = call("read", {"path": "calc.py"})
FINISH = [call("patch", FIX), DONE]


@pytest.mark.parametrize(("first", "second"), list(permutations(FORMATS, 2)))
def test_the_next_model_gets_the_history_in_its_own_format(shell, serve, first, second):
    cheap, strong = serve(first, READ, 401), serve(second, *FINISH)
    result = run(shell, "Fix add.", [cheap.model(), strong.model()])
    assert result.state == "completed"
    assert all(part in strong.told(0) for part in ("Fix add.", "return a - b", "another model"))
    assert strong.requests[0]["tools"] == shell.tools(second)
    assert "AuthenticationError" in result.usage.models[0].gave_out


@pytest.mark.parametrize(
    ("script", "reason"),
    [
        ([READ] * 5, "same `read` call 5 times"),
        ([READ, call("list")] * 4 + [READ], "same `read` call 5 times"),
        ([READ, DONE] * 3, "checked 3 times"),
        ([Say("So", cut_off=True)] * 3, "called no tool"),
    ],
)
def test_a_stuck_model_is_replaced(shell, script, reason):
    result = run(shell, "Fix add.", [playing(*script), playing(*FINISH)])
    assert (result.state, [model.turns for model in result.usage.models]) == ("completed", [len(script), 2])
    assert all(step.event for step in result.trace if step.kind != "reply")
    assert [reason in step.text for step in result.trace if step.kind == "note"] == [True]


def test_repeats_between_changes_are_no_loop(shell):
    script = [step for n in range(6) for step in (READ, call("write", {"path": f"{n}.txt", "content": "x"}))]
    result = run(shell, "Fix add.", [playing(*script, *FINISH), playing()])
    assert (result.state, len(result.usage.models)) == ("completed", 1)


def test_the_last_model_may_go_on_trying(shell):
    assert run(shell, "Fix add.", [playing(*[READ, DONE] * 5, *FINISH)]).state == "completed"


def test_when_all_fail_each_reason_is_given(shell):
    def down(messages, tools):
        raise ConnectionError("no answer")

    result = run(shell, "Fix add.", [down, playing(*[DONE] * 3)])
    assert result.state == "failed"
    assert "down: The model failed: ConnectionError: no answer model: The task is not done" in result.summary


def test_caps_hold_over_all_the_models(shell):
    result = run(shell, "Fix add.", [playing(*[READ] * 5), playing(*FINISH)], caps=Caps(turns=6))
    assert (result.state, result.usage.turns) == ("budget_exhausted", 6)


@pytest.mark.parametrize(("models", "prices"), [([], None), ("openai:m", None), ([playing()], [(1, 2), (3, 4)])])
def test_a_bad_list_is_refused(shell, models, prices):
    with pytest.raises(ValueError, match="model"):
        run(shell, "Fix add.", models, caps=Caps(prices=prices))


def test_the_command_routes_and_prices_each_model(workspace, serve):
    cheap, strong = serve("openai", READ, 401), serve("anthropic", *FINISH)
    done = cli(
        *["run", workspace, "Fix add.", "--test", shlex.join(UNITTEST), "--context-tokens", "30000"],
        *["--model", "openai:small", "--base-url", cheap.url, "--prices", "1", "2", "--cache-prices", "1", "1"],
        *["--model", "anthropic:large", "--base-url", strong.url, "--prices", "10", "20", "--cache-prices", "5", "12"],
    )
    assert done.returncode == 0, done.stderr
    assert "Moving on to large" in done.stderr
    usage = read_json("run-trace.json")["usage"]
    costs = {model["name"]: model["cost"] for model in usage["models"]}
    assert costs == pytest.approx({"small": 120e-6, "large": 2 * (600 + 200 + 200) * 1e-6})
    assert usage["cost"] == pytest.approx(sum(costs.values()))


def test_one_server_is_not_given_two_providers_keys(workspace, serve):
    server = serve("openai")
    done = cli("run", workspace, "Fix add.", "--model", "openai:a", "--model", "anthropic:b", "--base-url", server.url)
    assert (done.returncode, server.requests) == (2, [])
    assert "one --base-url for each --model" in done.stderr


@pytest.mark.parametrize(("slow_runs", "codes"), [(1, ["timeout", None]), (2, ["timeout", "timeout"])])
def test_a_gate_that_times_out_is_run_once_more(workspace, monkeypatch, slow_runs, codes):
    monkeypatch.setattr(gates, "_PAUSE_SECONDS", 0)
    (workspace / ".gitignore").write_text("runs\n")
    gate = python(f"import time; f = open('runs', 'ab', 0); f.write(b'x'); f.tell() > {slow_runs} or time.sleep(100)")
    model = playing(DONE)
    with Shell(workspace, test=gate, timeout=2) as shell:
        result = run(shell, "Wait.", model, caps=Caps(turns=1), verify=False)
    assert [step.event.code for step in result.trace if step.kind == "gate"] == codes
    assert result.tests_pass == (slow_runs == 1)
    assert "once more" in json.dumps(result.to_dict())
