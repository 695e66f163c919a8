"""What the loop verifies and reports, with plain functions for models."""

import json
import os
import subprocess
import threading
from pathlib import Path

import pytest

from action_shell import Caps, Shell, run
from action_shell.agent.changes import is_test_file
from scripted import Say, call, playing
from support import BUGGY, FIX, FIXED, SLOW, UNITTEST, command, python, read_json

DONE = Say("Done.")
TEST = command("test", UNITTEST)


def gates_run(result):
    return [step.arguments.get("command", "test") for step in result.trace if step.kind == "gate"]


def test_the_hook_sees_every_step_and_the_file_holds_the_result(shell):
    seen = []
    result = run(shell, "Fix it.", playing(call("patch", FIX), DONE), on_step=seen.append, out="out.json")
    assert [step.kind for step in seen] == ["reply", "action", "reply", "gate"]
    assert seen == result.trace
    assert read_json("out.json") == result.to_dict()
    assert (result.answer, result.changed_test_files) == ("Done.", [])


def test_the_file_is_strict_json_whatever_the_model_sent(shell):
    model = playing(call("read", {"line": float("nan")}), call("patch", FIX), DONE, format="anthropic")
    run(shell, "Fix it.", model, format="anthropic", out="out.json")
    assert json.loads(Path("out.json").read_text(), parse_constant=pytest.fail)["state"] == "completed"


def test_a_pass_before_the_last_change_does_not_count(shell):
    model = playing(call("patch", FIX), call("test"), call("undo"), DONE, DONE, DONE)
    result = run(shell, "Fix it.", model)
    assert (result.state, result.tests_pass, result.changed_files) == ("failed", False, [])


def test_a_model_that_only_talks_is_stopped_with_a_hint(shell):
    result = run(shell, "Fix it.", playing(*[Say("First we", cut_off=True)] * 3))
    assert (result.state, result.usage.turns) == ("failed", 3)
    assert "supports tools" in result.summary


def test_deleting_the_tests_is_not_a_pass(shell):
    result = run(shell, "Fix it.", playing(call("delete", {"path": "test_calc.py"}), DONE, DONE, DONE))
    assert (result.state, result.trace[-1].event.data["status"]) == ("failed", "no_tests")


def test_a_changed_test_file_is_pointed_out(shell):
    weaken = {"path": "test_calc.py", "old": ", 5)", "new": ", -1)"}
    result = run(shell, "Fix it.", playing(call("patch", weaken), DONE))
    assert (result.state, result.changed_test_files) == ("completed", ["test_calc.py"])
    assert "Test files were changed" in result.summary


def test_a_test_file_that_a_command_changed_is_pointed_out(workspace):
    with Shell(workspace, test=python("open('test_calc.py', 'w')")) as shell:
        result = run(shell, "Fix it.", playing(DONE))
    assert (result.changed_files, result.changed_by_commands) == ([], ["test_calc.py"])
    assert result.changed_test_files == ["test_calc.py"]


def test_which_names_are_test_files():
    tests = "tests/a.py a/test/b.js test_a.py a_test.go a.spec.ts a.test.js src/tests.rs conftest.py src/AddTest.java"
    others = "src/latest.py contest/a.py attest.rs src/Contest.java tests/__pycache__/a.pyc docs/testing.md"
    assert [name for name in (tests + " " + others).split() if is_test_file(name)] == tests.split()


def test_the_gates_are_outside_the_models_budget(workspace):
    with Shell(workspace, test=UNITTEST, limit=1) as shell:
        assert run(shell, "Fix it.", playing(DONE, DONE, call("patch", FIX), DONE)).state == "completed"


def test_a_spent_budget_is_never_completed_but_tells_how_the_tests_stand(workspace):
    with Shell(workspace, test=UNITTEST, limit=1) as shell:
        result = run(shell, "Fix it.", playing(call("patch", FIX), call("list")))
    assert (result.state, result.tests_pass, result.changed_files) == ("budget_exhausted", True, ["calc.py"])


def test_every_gate_must_pass(workspace, config):
    lint = command("lint", python("import os, sys; sys.exit(0 if os.path.exists('NEWS') else 'no NEWS')"), gate=True)
    model = playing(call("patch", FIX), DONE, call("write", {"path": "NEWS", "content": "Fixed.\n"}), DONE)
    with Shell(workspace, config=config(TEST, lint, command("other", ["false"]))) as shell:
        result = run(shell, "Fix it.", model)
    assert "no NEWS" in model.seen[2][-1]["content"]
    assert (result.state, gates_run(result)) == ("completed", ["lint", "test"] * 2)


def test_a_gate_that_changes_files_makes_the_others_run_again(workspace, config):
    check = command("check", python("import os, sys; sys.exit(os.path.exists('junk'))"), gate=True)
    generate = command("generate", python("open('junk', 'w')"), gate=True)
    with Shell(workspace, config=config(check, generate, TEST)) as shell:
        result = run(shell, "Fix it.", playing(call("patch", FIX), DONE), caps=Caps(turns=2))
    assert (result.state, result.tests_pass) == ("budget_exhausted", False)


def test_with_no_gate_the_model_is_not_even_asked(workspace, config):
    model = playing()
    with Shell(workspace, config=config(command("test", UNITTEST, gate=False))) as shell:
        result = run(shell, "Fix it.", model)
    assert (result.state, model.seen) == ("failed", [])
    assert "--test" in result.summary


@pytest.mark.parametrize(("decision", "state"), [(True, "completed"), (False, "failed")])
def test_a_gate_may_need_approval(workspace, config, decision, state):
    with Shell(workspace, config=config(command("test", UNITTEST, permission="ask")), approve=lambda _: decision) as sh:
        assert run(sh, "Fix it.", playing(call("patch", FIX), DONE)).state == state


@pytest.mark.parametrize("reply", [call("test"), DONE], ids=["action", "gate"])
def test_the_time_cap_cancels_a_running_command(workspace, time_runs_out_when, reply):
    time_runs_out_when((workspace / "started").exists)
    with Shell(workspace, test=SLOW) as shell:
        result = run(shell, "Fix it.", playing(reply), caps=Caps(seconds=1000))
    assert (result.state, result.trace[-1].event.code) == ("budget_exhausted", "cancelled")


def test_the_time_cap_goes_by_the_clock(shell):
    released = threading.Event()
    result = run(shell, "Fix it.", lambda messages, tools: released.wait(100), caps=Caps(seconds=0.2))
    released.set()
    assert (result.state, result.usage.turns) == ("budget_exhausted", 0)
    assert result.usage.seconds >= 0.2


def test_the_token_cap_holds_when_the_server_reports_no_usage(shell):
    bare_message = call("list").openai()["choices"][0]["message"]
    result = run(shell, "Fix it.", lambda messages, tools: bare_message, caps=Caps(tokens=2000))
    assert (result.state, result.usage.estimated) == ("budget_exhausted", True)
    assert "tokens" in result.summary


def test_agents_md_is_in_the_prompt_and_costs_no_action(workspace):
    (workspace / "AGENTS.md").write_text("Indent with tabs.\n", encoding="utf-16")
    model = playing(call("patch", FIX), DONE)
    with Shell(workspace, test=UNITTEST, limit=1) as shell:
        assert run(shell, "Fix it.", model).state == "completed"
    assert "Indent with tabs." in model.seen[0][0]["content"]


@pytest.mark.parametrize("target", ["../decoy.txt", ".env"])
def test_agents_md_obeys_the_jail_and_the_file_rules(shell, workspace, target):
    (workspace / target).write_text("DECOY")
    (workspace / "AGENTS.md").symlink_to(target)
    model = playing(call("patch", FIX), DONE)
    assert run(shell, "Fix it.", model).state == "completed"
    assert "DECOY" not in json.dumps(model.seen)


def test_a_refusal_is_not_done_even_if_the_tests_pass(shell, workspace):
    (workspace / "calc.py").write_text(FIXED)
    result = run(shell, "Add more.", lambda messages, tools: {"role": "assistant", "refusal": "No."})
    assert (result.state, result.answer) == ("failed", "No.")


@pytest.mark.parametrize("response", [None, {"choices": []}, {"detail": "Not Found"}])
def test_what_is_no_response_fails_the_run(shell, response):
    result = run(shell, "Fix it.", lambda messages, tools: response)
    assert result.state == "failed"
    assert "not a response in the openai format" in result.summary


def test_an_error_in_place_of_a_response_is_named(shell):
    result = run(shell, "Fix it.", lambda messages, tools: {"error": "overloaded"})
    assert result.state == "failed"
    assert "the provider reported an error: overloaded" in result.summary


def test_a_hooks_exception_goes_on_after_the_result_is_written(shell):
    def hook(step):
        if step.kind == "action":
            raise LookupError("enough")

    with pytest.raises(LookupError):
        run(shell, "Fix it.", playing(call("patch", FIX)), on_step=hook, out="out.json")
    assert (read_json("out.json")["state"], read_json("out.json")["changed_files"]) == ("failed", ["calc.py"])


def test_a_dead_shell_still_leaves_the_changed_files(shell):
    def hook(step):
        if step.kind == "action":
            shell.close()

    result = run(shell, "Fix it.", playing(call("patch", FIX), DONE), on_step=hook)
    assert (result.state, result.changed_files) == ("failed", ["calc.py"])
    assert "diff could not be had" in result.summary


def test_the_result_is_not_written_through_a_link_that_appears(shell, workspace, tmp_path):
    decoy, out = tmp_path / "decoy.txt", workspace / "out.json"
    decoy.write_text("DECOY")

    def hook(_):
        out.unlink()
        out.symlink_to(decoy)

    run(shell, "Fix it.", playing(call("patch", FIX), DONE), on_step=hook, out=out)
    assert (decoy.read_text(), read_json(out)["state"]) == ("DECOY", "completed")


def test_a_long_diff_of_many_files_comes_whole(workspace, tmp_path):
    names = [*(f"data/{number:03}.txt" for number in range(210)), "z/é b/x.txt", 'z/"q".txt', "z/test_late.py"]
    block = "".join(f"*** Add File: {name}\n+text\n" for name in names)
    model = playing(call("patch", FIX), call("patch", {"diff": f"*** Begin Patch\n{block}*** End Patch\n"}), DONE)
    with Shell(workspace, test=UNITTEST, max_output=1024) as shell:
        result = run(shell, "Fix it.", model)
    assert result.changed_files == sorted(["calc.py", *names])
    assert result.changed_test_files == ["z/test_late.py"]
    outside_any_repository = os.environ | {"GIT_CEILING_DIRECTORIES": str(tmp_path)}
    subprocess.run(["git", "apply", "-R"], input=result.diff.encode(), cwd=workspace, env=outside_any_repository)
    assert ((workspace / "calc.py").read_text(), (workspace / "z").exists()) == (BUGGY, False)


def test_a_gate_that_breaks_what_it_has_just_judged_does_not_complete(workspace):
    spoil = python("import os, sys; broken = os.path.exists('junk'); open('junk', 'w'); sys.exit(broken)")
    with Shell(workspace, test=spoil) as shell:
        result = run(shell, "Fix it.", playing(DONE), caps=Caps(turns=1))
    assert (result.state, result.tests_pass) == ("budget_exhausted", False)


def test_the_summary_admits_what_it_could_not_check(workspace):
    with Shell(
        workspace, test=python("import os; [open(f'{n}.txt', 'wb').write(os.urandom(4)) for n in range(201)]")
    ) as shell:
        summary = run(shell, "Fix it.", playing(DONE)).summary
    assert "more files than are listed" in summary
    assert "last run itself changed" in summary
