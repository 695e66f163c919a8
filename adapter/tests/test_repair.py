import json
import os
import pty
import shlex
import subprocess

import pytest

from action_shell import Shell, repair
from support import BUGGY, FIX, FIXED, UNITTEST, cli, cli_argv, command, python, read_json

RIGHT = {"id": "right", "failure_contains": "-1 != 5", **FIX}
WRONG = {"id": "wrong", "failure_contains": "-1 != 5", "path": "calc.py", "old": "a - b", "new": "a * b"}
THEN = {"id": "then", "failure_contains": "6 != 5", "path": "calc.py", "old": "a * b", "new": "a + b"}
UNRELATED = {**RIGHT, "id": "unrelated", "failure_contains": "KeyError"}
MISSES = {**RIGHT, "id": "misses", "old": "a / b"}


@pytest.mark.parametrize(
    ("proposals", "max_steps", "state", "steps"),
    [
        ([UNRELATED, RIGHT, WRONG], 6, "completed", "test right test"),
        ([RIGHT], 3, "completed", "test right test"),
        ([THEN, WRONG], 6, "completed", "test wrong test then test"),
        ([MISSES, RIGHT], 6, "completed", "test misses right test"),
        ([RIGHT], 2, "budget_exhausted", "test right"),
        ([RIGHT], 1, "budget_exhausted", "test"),
        ([RIGHT], 0, "budget_exhausted", ""),
        ([{**WRONG, "failure_contains": "test_add"}], 6, "failed", "test wrong test"),
        ([MISSES], 6, "failed", "test misses"),
        ([], 6, "failed", "test"),
    ],
)
def test_the_steps_taken(shell, proposals, max_steps, state, steps):
    result = repair(shell, proposals, max_steps=max_steps)
    assert [step.proposal or step.tool for step in result.trace] == steps.split()
    assert (result.state, result.tests_pass) == (state, state == "completed")


def test_passing_tests_need_no_patch(shell, workspace):
    (workspace / "calc.py").write_text(FIXED)
    result = repair(shell, [{**RIGHT, "failure_contains": ""}])
    assert (result.state, result.usage.actions, result.changed_files) == ("completed", 1, [])


def test_no_tests_is_no_pass(shell, workspace):
    (workspace / "test_calc.py").unlink()
    assert repair(shell, [RIGHT]).state == "failed"


def test_other_gates_must_pass_too(workspace, config):
    lint = command("lint", python("import sys; sys.exit('(a, b)' in open('calc.py').read() and 'no types')"), gate=True)
    typed = {"id": "typed", "failure_contains": "no types", "path": "calc.py", "old": "(a, b)", "new": "(a: int, b)"}
    with Shell(workspace, config=config(command("test", UNITTEST), lint)) as shell:
        result = repair(shell, [typed, RIGHT])
    assert (result.state, [step.proposal for step in result.trace if step.proposal]) == (
        "completed",
        ["right", "typed"],
    )


@pytest.fixture
def words(workspace, tmp_path):
    (tmp_path / "proposals.json").write_text(json.dumps([RIGHT]))
    return ["repair", workspace, tmp_path / "proposals.json", "--test", shlex.join(UNITTEST)]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_command_reads_proposals_as_people_save_them(words, workspace, encoding):
    words[2].write_text(json.dumps([RIGHT], indent=2), encoding=encoding, newline="\r\n")
    done = cli(*words)
    assert done.returncode == 0, done.stderr
    assert (read_json("repair-trace.json")["state"], (workspace / "calc.py").read_text()) == ("completed", FIXED)


def test_the_command_exits_0_only_when_completed(words):
    assert cli(*words, "--max-steps", "2", "--out", "out.json").returncode == 1
    assert read_json("out.json")["state"] == "budget_exhausted"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[{", "line 1"),
        ("{}", "must be an array"),
        ("[1]", "proposal 1 must be an object"),
        (json.dumps([{**RIGHT, "new": None}]), "needs `new`"),
        (json.dumps([RIGHT, RIGHT]), "proposal 2 has the id"),
    ],
)
def test_bad_proposals_are_named_and_leave_no_old_verdict(words, tmp_path, text, cause):
    (tmp_path / "repair-trace.json").write_text('{"state": "completed"}')
    words[2].write_text(text)
    done = cli(*words)
    assert (done.returncode, read_json("repair-trace.json")["state"]) == (2, "failed")
    assert cause in done.stderr


@pytest.mark.parametrize("destination", ["new/copy", "repo/inner"])
def test_a_copy_leaves_the_original_alone(words, workspace, tmp_path, destination):
    os.mkfifo(workspace / "pipe")
    (workspace / "absolute").symlink_to(workspace / "calc.py")
    (workspace / "dangling").symlink_to("nowhere")
    done = cli(*words, "--copy-to", destination)
    assert done.returncode == 0, done.stderr
    copy = tmp_path / destination
    assert ((workspace / "calc.py").read_text(), (copy / "absolute").read_text()) == (BUGGY, FIXED)
    assert os.readlink(copy / "dangling") == "nowhere"
    assert not (copy / "inner").exists()


@pytest.mark.parametrize("destination", [".", "repo", "proposals.json"])
def test_a_copy_overwrites_nothing(words, workspace, destination):
    done = cli(*words, "--copy-to", destination)
    assert (done.returncode, (workspace / "calc.py").read_text()) == (2, BUGGY)
    assert "new or empty folder" in done.stderr


def test_the_result_may_go_to_stdout(words):
    assert json.loads(cli(*words, "--out", "/dev/stdout").stdout)["state"] == "completed"


@pytest.mark.parametrize(("typed", "content"), [(b"y\n", FIXED), (b"\n", BUGGY), (None, BUGGY)])
def test_approval_is_asked_only_at_a_terminal(words, workspace, config, typed, content):
    argv = cli_argv(*words, "--config", config('[tools]\npatch = "ask"'))
    keyboard, terminal = pty.openpty()
    os.write(keyboard, typed or b"")
    stdin = {"stdin": terminal} if typed else {"input": b"y\n"}
    done = subprocess.run(argv, capture_output=True, timeout=100, **stdin)
    os.close(keyboard)
    os.close(terminal)
    assert (workspace / "calc.py").read_text() == content
    assert (b"+    return a + b" if typed else b"no terminal") in done.stderr


def test_a_copy_keeps_links_that_lead_out_and_waits_for_sound_options(words, workspace, tmp_path):
    (workspace / "shared").symlink_to("../elsewhere")
    assert cli(*words, "--copy-to", "new/copy", "--config", "absent.toml").returncode == 2
    assert cli(*words, "--copy-to", "new/copy").returncode == 0
    assert (tmp_path / "new/copy/shared").resolve() == (workspace / "shared").resolve()
