"""`run --review`."""

import json
import pickle

import pytest

from action_shell import Caps, Panel, run
from action_shell.runs.spec import ModelWork
from reviewing import ADDED, FINDING, PROVABLE, found, last_told, reviewers
from scripted import Say, call
from support import FIX, UNITTEST, cli, read_json

ONE = Panel(lenses=["correctness"])
WORK = [call("patch", FIX | {"old": "a - b\n", "new": f"a + b\n{ADDED}"}), Say("Done.")]
MEND = [call("patch", {"path": "calc.py", "old": "n * 3", "new": "n * 2"}), Say("Mended.")]


def test_a_high_finding_goes_back_with_its_proof(shell):
    model = reviewers(author=WORK + MEND, correctness=[found(PROVABLE, FINDING | {"rule": "nit", "severity": "low"})])
    result = run(shell, "Add double.", model, review=ONE)
    told = last_told(model, "author", 2)
    assert ("double triples." in told, "assertEqual(double(2), 4)" in told, "nit:" in told) == (True, True, False)
    assert (result.state, result.proof, result.changed_files) == ("completed", "proved", ["calc.py"])
    assert "no high finding" in result.summary
    assert (result.review["complete"], result.review["findings"]) == (True, [])
    assert (result.usage.turns, [each.turns for each in result.usage.models]) == (6, [6])


def test_true_is_the_default_panel_and_false_is_none(shell):
    model = reviewers(author=[*WORK, Say("Done.")])
    assert run(shell, "Add double.", model).review is None
    assert run(shell, "Add double.", model, review=True).review["complete"]
    assert len(model.seen) == 7


def test_a_finding_that_the_model_disputes_stays_in_the_summary(shell):
    model = reviewers(author=[*WORK, call("list"), Say("It is meant to.")], correctness=[found(FINDING)])
    result = run(shell, "Add double.", model, review=ONE)
    assert (result.state, len(model.seen["correctness"]), len(result.review["findings"])) == ("completed", 1, 1)
    assert "high findings: calc.py:6 (wrong-factor)" in result.summary


def test_findings_go_back_at_most_twice(shell):
    fiddling = [step for n in range(5) for step in (call("write", {"path": f"{n}.txt", "content": "x"}), Say("Done."))]
    model = reviewers(author=WORK + fiddling, correctness=[found(FINDING)] * 5)
    result = run(shell, "Add double.", model, review=ONE)
    assert (result.state, len(model.seen["correctness"])) == ("completed", 3)
    assert "high findings" in result.summary


def test_a_review_that_fails_is_not_called_clean(shell):
    result = run(shell, "Add double.", reviewers(author=WORK, correctness=[RuntimeError("no credit")]), review=ONE)
    assert "The review is incomplete" in result.summary
    assert "no high finding" not in result.summary
    assert not result.review["complete"]


@pytest.mark.parametrize(
    ("reply", "state"),
    [(RuntimeError("no credit"), "failed"), (found(PROVABLE), "failed"), (found(FINDING), "completed")],
)
def test_a_strict_run_needs_a_whole_review_and_no_proved_fault(shell, reply, state):
    model = reviewers(author=[*WORK, Say("It is meant to.")], correctness=[reply])
    assert run(shell, "Add double.", model, review=ONE, strict=True).state == state


def test_the_runs_hooks_see_its_reviewers_turns(shell):
    seen = []

    class Meter:
        def before_turn(self, number):
            seen.append(number)

        def after_turn(self, number, usage):
            seen.append(-usage.turns)

    run(shell, "Add double.", reviewers(author=WORK), review=ONE, hooks=Meter())
    assert seen == [1, -1, 2, 3, -3, -3]


def test_the_review_counts_against_the_runs_caps(shell):
    result = run(shell, "Add double.", reviewers(author=WORK), review=True, caps=Caps(turns=4))
    assert (result.state, result.usage.turns, result.tests_pass) == ("budget_exhausted", 4, True)
    assert len(result.review["unreviewed"]) == 4


def test_the_runs_guard_binds_its_reviewers(shell):
    class Guard:
        def before_action(self, call):
            return call.name == "read" and "No reading."

    model = reviewers(author=WORK, correctness=[call("read", {"path": "calc.py"})])
    run(shell, "Add double.", model, review=ONE, hooks=Guard())
    assert "No reading." in last_told(model, "correctness")


def test_it_is_plain_data():
    work = ModelWork("Add double.", "openai:m", review=ONE)
    assert pickle.loads(pickle.dumps(work)) == work


def test_the_command(workspace, serve):
    server = serve("openai", *WORK, found(FINDING), *MEND, found())
    words = ["run", workspace, "Add double.", "--model", "openai:m", "--base-url", server.url, "--lens", "tests"]
    assert "--review" in cli(*words).stderr
    done = cli(*words, "--review")
    assert done.returncode == 0, done
    assert "n * 2" in read_json("run-trace.json")["diff"]


def test_a_batch_takes_it_too(workspace, serve, tmp_path):
    server = serve("openai", *WORK, found(FINDING), Say("It is meant to."))
    task = json.dumps({"id": "a", "repo": str(workspace), "test": UNITTEST, "task": "Add double."})
    model = ["--model", "openai:m", "--base-url", server.url]
    done = cli("batch", "-", "--out", "out", "--cache", "cache", *model, "--review", "--lens", "tests", input=task)
    assert done.returncode == 0, done
    [saved] = (tmp_path / "out").rglob("review.json")
    assert read_json(saved)["findings"][0]["rule"] == "wrong-factor"
    assert "high findings: calc.py:6" in read_json(saved.with_name("result.json"))["reason"]
