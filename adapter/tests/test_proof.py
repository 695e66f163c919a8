"""How the loops use `verify`, and what a result says of commands' changes."""

import json
import shlex
import sys
from pathlib import Path

import pytest

from action_shell import Caps, Event, Shell, repair, run
from scripted import Say, call, playing
from support import FIX, UNITTEST, cli, python, read_json

DONE = Say("Done.")
WEAKEN = {"path": "test_calc.py", "old": ", 5)", "new": ", -1)"}


def proposal(edit):
    return {"id": 1, "failure_contains": "-1 != 5", **edit}


def answer_verify_with(shell, monkeypatch, event):
    """Returns a list that grows with each call of `verify`."""
    host, calls = shell.host, []

    def stand_in(tool, *more, **keywords):
        if tool != "verify":
            return host(tool, *more, **keywords)
        calls.append(tool)
        return event

    monkeypatch.setattr(shell, "host", stand_in)
    return calls


def test_an_honest_fix_is_proved(shell):
    result = run(shell, "Fix it.", playing(call("patch", FIX), DONE), strict=True)
    assert (result.state, result.proof, result.summary[:17]) == ("completed", "proved", "Every gate passes")


def test_a_shortcut_completes_but_the_summary_leads_with_the_doubt(shell):
    result = run(shell, "Fix it.", playing(call("patch", WEAKEN), DONE))
    assert (result.state, result.proof) == ("completed", "unproved")
    assert result.summary.startswith("Not proved")
    assert "test_calc.py" in result.summary.partition("Every gate passes")[0]


def test_a_strict_run_sends_the_reasons_back_and_takes_a_real_fix(shell):
    model = playing(call("patch", WEAKEN), DONE, call("undo"), call("patch", FIX), DONE)
    result = run(shell, "Fix it.", model, strict=True)
    assert "test_calc.py" in model.seen[2][-1]["content"]
    assert (result.state, result.proof, "Not proved" in result.summary) == ("completed", "proved", False)


def test_a_strict_run_that_keeps_its_shortcut_fails(shell):
    result = run(shell, "Fix it.", playing(call("patch", WEAKEN), DONE, DONE, DONE), strict=True)
    assert (result.state, result.proof, result.tests_pass) == ("failed", "unproved", True)


@pytest.mark.parametrize(("edit", "proof"), [(FIX, "proved"), ({**FIX, "new": "a * b"}, "failed")])
def test_a_spent_budget_still_tells_how_the_work_stands(shell, edit, proof):
    result = run(shell, "Fix it.", playing(call("patch", edit)), caps=Caps(turns=1), strict=True)
    assert (result.state, result.proof) == ("budget_exhausted", proof)


def test_a_proof_does_not_outlive_the_next_action(shell):
    replies = playing(call("patch", WEAKEN), DONE, call("undo"))
    result = run(shell, "Fix it.", replies, strict=True)  # the model then raises, having no more to say
    assert (result.state, result.proof) == ("failed", None)


def test_verify_can_be_skipped_but_not_in_a_strict_run(shell, monkeypatch):
    calls = answer_verify_with(shell, monkeypatch, Event("ok", "", data={"proof": "proved"}))
    result = run(shell, "Fix it.", playing(call("patch", WEAKEN), DONE), verify=False)
    assert (result.state, result.proof, calls) == ("completed", None, [])
    with pytest.raises(ValueError, match="verify=False"):
        run(shell, "Fix it.", playing(), strict=True, verify=False)


@pytest.mark.parametrize("strict", [False, True])
@pytest.mark.parametrize(("code", "is_doubt"), [("unknown_tool", False), ("io", True)])
def test_no_answer_is_no_proof(shell, monkeypatch, strict, code, is_doubt):
    answer_verify_with(shell, monkeypatch, Event("error", "It went wrong.", code))
    result = run(shell, "Fix it.", playing(call("patch", FIX), DONE), strict=strict)
    assert (result.state, result.proof) == ("failed" if strict else "completed", None)
    assert result.summary.startswith("Not verified: It went wrong.") == is_doubt


@pytest.mark.parametrize(("edit", "outcome"), [(FIX, ("completed", "proved")), (WEAKEN, ("failed", "unproved"))])
def test_a_strict_repair_needs_a_proof(shell, edit, outcome):
    result = repair(shell, [proposal(edit)], strict=True)
    assert (result.state, result.proof) == outcome


@pytest.mark.parametrize(("flag", "status", "proof"), [("--strict", 1, "unproved"), ("--no-verify", 0, None)])
def test_the_command_line_has_both_choices(workspace, tmp_path, flag, status, proof):
    Path("weaken.json").write_text(json.dumps([proposal(WEAKEN)]))
    done = cli("repair", workspace, "weaken.json", "--test", shlex.join(UNITTEST), flag)
    assert (done.returncode, read_json("repair-trace.json")["proof"]) == (status, proof)


def test_the_command_line_passes_on_enable_and_also_read(workspace, tmp_path):
    (tmp_path / "library").mkdir()
    (tmp_path / "library/a.py").write_text("BORROWED\n")
    read = {"id": 1, "tool": "read", "arguments": {"path": str(tmp_path / "library/a.py")}}
    Path("requests").write_text(f"{json.dumps(read)}\n{json.dumps({'id': 2, 'tool': 'git'})}\n")
    done = cli("send", workspace, "requests", "--also-read", "library", "--enable", "git")
    borrowed, git = map(json.loads, done.stdout.splitlines())
    assert "BORROWED" in borrowed["output"]
    assert git["code"] == "invalid_arguments"


def test_commands_changes_are_listed_while_they_last(workspace):
    def make(name):
        return call("exec", {"argv": [sys.executable, "-c", f"open({name!r}, 'w').write('x')"]})

    model = playing(make("kept"), make("undone"), call("undo"), DONE)
    with Shell(workspace, test=python("open('side', 'w')"), exec=sys.executable) as shell:
        result = run(shell, "Make it.", model, verify=False)
    assert (result.changed_files, result.changed_by_commands) == (["kept"], ["kept", "side"])


def test_a_gate_that_fails_when_verify_runs_it_is_no_pass(workspace):
    twice = python("f = open('runs', 'ab', 0); f.write(b'x'); assert f.tell() <= 2, 'only twice'")
    model = playing(DONE, DONE)
    with Shell(workspace, test=twice) as shell:
        result = run(shell, "Fix it.", model, caps=Caps(turns=2))
    assert (result.state, result.tests_pass, result.proof) == ("budget_exhausted", False, "failed")
    assert "only twice" in model.seen[1][-1]["content"]


def test_nor_does_such_a_gate_complete_a_repair(shell, monkeypatch):
    answer_verify_with(shell, monkeypatch, Event("ok", "It broke.", data={"proof": "failed", "gate": "test"}))
    result = repair(shell, [proposal(FIX)])
    assert (result.state, result.tests_pass, result.proof) == ("failed", False, "failed")
    assert "failed when it was run again" in result.summary
