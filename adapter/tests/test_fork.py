"""`fork`, and `--copy-to`, which makes one."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from action_shell import fork
from support import BUGGY, FIX, FIXED, cli


def test_a_fork_is_made_and_reset(workspace):
    copy = fork(workspace, "-copy")
    (copy / "calc.py").write_text(FIXED)
    assert fork(workspace, "-copy", reset=True) == copy == Path("-copy").resolve()
    assert (copy / "calc.py").read_text() == BUGGY


@pytest.mark.parametrize(("reset", "why"), [(False, "^a fork needs a new or empty folder"), (True, "only a fork")])
def test_another_folder_is_refused(workspace, tmp_path, reset, why):
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine/notes").write_text("kept")
    with pytest.raises(ValueError, match=why):
        fork(workspace, "mine", reset)
    assert (tmp_path / "mine/notes").read_text() == "kept"


def test_a_copy_that_cannot_be_finished_is_bad_input(workspace):
    workspace.joinpath(*["d"] * 260).mkdir(parents=True)
    Path("fix.json").write_text(json.dumps([{**FIX, "id": 1, "failure_contains": "-1 != 5"}]))
    done = cli("repair", workspace, "fix.json", "--copy-to", "copy")
    assert (done.returncode, "is incomplete" in done.stderr) == (2, True), done.stderr


@pytest.mark.parametrize("is_activated", [False, True])
def test_copy_to_tests_the_copy_of_an_editable_install(workspace, monkeypatch, is_activated):
    (workspace / "src").mkdir()
    (workspace / "calc.py").rename(workspace / "src/calc.py")
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", workspace / ".venv"], check=True)
    [site] = workspace.glob(".venv/lib/*/site-packages")
    (site / "calc.pth").write_text(f"{workspace}/src\n")
    Path("fix.json").write_text(json.dumps([{**FIX, "id": 1, "failure_contains": "-1 != 5", "path": "src/calc.py"}]))
    words = ["--copy-to", "copy", "--state-dir", "chosen"]
    if is_activated:
        monkeypatch.setenv("VIRTUAL_ENV", f"{workspace}/.venv")
        monkeypatch.setenv("PATH", f"{workspace}/.venv/bin", prepend=os.pathsep)
        words += ["--test", "python -m unittest"]
    done = cli("repair", workspace, "fix.json", *words)
    assert "is activated" not in done.stderr
    assert (done.returncode, (workspace / "src/calc.py").read_text()) == (0, BUGGY), done.stderr
    assert (fork(workspace, "copy", reset=True, state_dir="chosen") / "src/calc.py").read_text() == BUGGY
