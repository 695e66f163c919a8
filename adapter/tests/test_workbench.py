"""The loop together with the binary's workbench, and the sample that shows them."""

import json
import shlex
import subprocess
import sys

from action_shell import Caps, Shell, run
from scripted import Say, call, playing
from support import CHECKOUT, FIX, UNITTEST, cli

PLAN = call("plan", {"steps": [{"step": "Survey every page", "status": "in_progress"}]})
FINISH = [call("patch", FIX), Say("Done.")]


def long_run(workspace, enable, *opening):
    for number in range(60):
        (workspace / f"page{number}.txt").write_text("some words\n" * 150)
    model = playing(*opening, *(call("read", {"path": f"page{number}.txt"}) for number in range(60)), *FINISH)
    with Shell(workspace, test=UNITTEST, limit=None, enable=enable) as shell:
        assert run(shell, "Fix add.", model, caps=Caps(turns=None, context_tokens=9000)).state == "completed"
    assert "the history was cut" in model.seen[-1][1]["content"]
    return [json.dumps(messages) for messages in model.seen]


def test_the_plan_outlasts_every_compaction(workspace):
    assert all("Survey every page" in request for request in long_run(workspace, "plan", PLAN)[1:])


def test_a_restart_has_the_binarys_brief_only_if_that_is_enabled(workspace):
    save = call("memory", {"op": "save", "name": "zebra", "text": "Stripes matter."})
    assert "zebra" in long_run(workspace, "all", save)[-1]
    assert "zebra" not in long_run(workspace, "memory")[-1]


def test_the_terminal_shows_the_whole_plan(workspace, serve):
    steps = [{"step": f"Step number {number} of a long plan", "status": "pending"} for number in range(8)]
    server = serve("openai", call("plan", {"steps": steps}), *FINISH)
    model = ["--model", "openai:m", "--base-url", server.url]
    done = cli("run", workspace, "Fix add.", *model, "--enable", "plan", "--test", shlex.join(UNITTEST))
    assert sum("of a long plan" in line for line in done.stderr.splitlines()) == 8


def test_the_sample_finishes_a_killed_run_from_its_brief():
    rates = CHECKOUT / "samples/workspace/shipping/rates.py"
    before = rates.read_bytes()
    argv = [sys.executable, CHECKOUT / "samples/workbench.py"]
    done = subprocess.run(argv, input="", capture_output=True, text=True, timeout=100)
    assert done.returncode == 0, done.stdout + done.stderr
    first, second = done.stdout.split("The first agent was killed.")
    assert "first" in first.split("tries to change a claimed file:")[1]
    brief = second.split("> brief")[1].split("> claim")[0]
    assert all(part in brief for part in ("Round up in billed_kilos", "tests/test_rates.py", "rounding", "integers"))
    assert (second.count("> patch"), "stale" in second, "completed, proved" in second) == (1, True, True)
    assert rates.read_bytes() == before
