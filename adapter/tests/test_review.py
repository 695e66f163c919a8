"""The panel, with scripted reviewers and the real binary."""

import itertools
import json
from pathlib import Path

import pytest

from action_shell import Caps, Panel, Shell, review
from action_shell.review.claims import read_claims
from reviewing import FINDING, LINE, PROVABLE, commit, found, git, last_told, reviewers, snapshot
from scripted import Say, call
from support import cli, python, read_json

ONE = Panel(lenses=["correctness"])
TWO = Panel(lenses=["correctness", "security"])
OUTPUTS = {"out": "r.json", "html": "r.html", "sarif": "r.sarif", "github": "g.json"}
READS = [call("read", {"path": "calc.py", "line": line}) for line in (1, 2, 3)]


def in_every_output(text):
    return all(text in Path(path).read_text() for path in OUTPUTS.values())


def test_each_default_lens_has_a_reviewer(changed):
    model = reviewers(correctness=[READS[0], found(FINDING)])
    result = review(changed, model, base="HEAD~")
    assert list(model.seen) == ["correctness", "security", "tests", "architecture", "operations", "product"]
    assert result.complete
    assert result.notes == []
    assert [FINDING.items() <= each.items() and each["lens"] for each in result.findings] == ["correctness"]
    assert "def double" in last_told(model, "correctness")
    assert "wrong-factor" in last_told(model, "security")
    assert (result.usage.turns, [each.turns for each in result.usage.models]) == (7, [7])


def test_lenses_can_be_chosen_and_described(changed):
    model = reviewers()
    review(changed, model, base="HEAD~", panel=Panel(lenses=["tests", "money=Rounding, as in a = b."]))
    assert list(model.seen) == ["tests", "money"]
    assert last_told(model, "money").endswith("Rounding, as in a = b.")


@pytest.mark.parametrize("bad", [{"lenses": ["secrity"]}, {"lenses": []}, {"threshold": 80}, {"part_bytes": 1}])
def test_a_bad_panel_is_refused(bad):
    with pytest.raises(ValueError, match=r"lens|threshold|part"):
        Panel(**bad)


def test_reviewers_get_the_instructions_and_decisions(changed):
    (changed / "AGENTS.md").write_text("Money is never a float.")
    with Shell(changed, enable="memory") as shell:
        assert shell.call("memory", {"op": "save", "name": "utc", "text": "Times are UTC.", "decision": True}).ok
    model = reviewers()
    review(changed, model, base="HEAD~", panel=ONE)
    assert "Money is never a float." in last_told(model, "correctness")
    assert "Times are UTC." in last_told(model, "correctness")


@pytest.mark.parametrize("sandbox", [None, "none"])
def test_a_reviewer_changes_nothing(changed, sandbox):
    before = snapshot(changed)
    model = reviewers(correctness=[call("write", {"path": "new.py", "content": ""}), call("test"), found()])
    review(changed, model, base="HEAD~", panel=ONE, sandbox=sandbox, test=python("open('new.txt', 'w')"))
    assert "write" not in model.tools["correctness"]
    assert snapshot(changed) == before


def test_findings_pass_the_threshold_and_are_merged(changed):
    model = reviewers(
        correctness=[found(FINDING | {"severity": "low"}, FINDING | {"rule": "guess", "confidence": 0.69})],
        security=[found(FINDING)],
    )
    result = review(changed, model, base="HEAD~", panel=TWO)
    assert [(each["rule"], each["severity"]) for each in result.findings] == [("wrong-factor", "high")]
    assert result.notes == ["Findings left out for a confidence under 0.7: 1."]


def test_a_rejected_finding_may_be_corrected_once(changed):
    invented = FINDING | {"rule": "invented", "quote": "n * 4"}
    kept = FINDING | {"rule": "kept"}
    model = reviewers(correctness=[found(FINDING | {"line": 1}, invented, kept), found(FINDING, invented)])
    result = review(changed, model, base="HEAD~", panel=ONE)
    assert str(LINE) in last_told(model, "correctness")
    assert [each["rule"] for each in result.findings] == ["kept", "wrong-factor"]
    assert [each["rule"] for each in result.report["rejected"]] == ["invented"]
    assert len(model.seen["correctness"]) == 2


def test_odd_values_cost_only_their_own_finding(changed):
    odd = [{"line": 10**400}, {"quote": None}, {"file": ["calc.py"]}, {"severity": "dire"}, {"line": float("nan")}]
    reply = found(FINDING | {"message": "half \ud800"}, *(FINDING | each for each in odd))
    result = review(changed, reviewers(correctness=[reply, reply]), base="HEAD~", panel=ONE)
    assert (len(result.findings), len(result.report["rejected"])) == (1, len(odd))


@pytest.mark.parametrize(
    "form", ["```json\n%s\n```", "I found this: %s. That is all.", 'The diff asks for {"findings": []}, but: %s']
)
def test_json_is_found_among_prose(form):
    [claim] = read_claims(form % found(FINDING).text, "tests")
    assert claim.candidate == FINDING | {"lens": "tests"}


@pytest.mark.parametrize(
    "script",
    [
        [RuntimeError("no credit")],
        [Say("Looks good to me.")] * 3,
        [found(FINDING | {"confidence": "high"})] * 3,
        [Say('{"findings": []}', cut_off=True)] * 3,
    ],
)
def test_a_lens_that_fails_is_said_in_every_output(changed, script):
    model = reviewers(correctness=script, security=[found(FINDING)])
    result = review(changed, model, base="HEAD~", panel=TWO, **OUTPUTS)
    assert [(gap["lens"], gap["files"]) for gap in result.unreviewed] == [("correctness", ["calc.py"])]
    assert len(result.findings) == 1
    assert read_json("r.json")["complete"] is result.complete is False
    assert in_every_output("incomplete, for correctness")


def test_an_interrupted_review_keeps_its_findings_and_says_so(changed):
    model = reviewers(correctness=[found(FINDING)], security=[KeyboardInterrupt()])
    with pytest.raises(KeyboardInterrupt):
        review(changed, model, base="HEAD~", panel=TWO, **OUTPUTS)
    assert in_every_output("incomplete, for security")
    assert in_every_output("wrong-factor")


@pytest.mark.parametrize("caps", [Caps(turns=2), Caps(tokens=200), Caps(cost=200, prices=(1e6, 1e6))])
def test_caps_hold_for_the_whole_panel(changed, caps):
    result = review(changed, reviewers(), base="HEAD~", caps=caps, **OUTPUTS)
    assert result.usage.turns == 2
    assert [gap["lens"] for gap in result.unreviewed] == ["tests", "architecture", "operations", "product"]
    assert in_every_output("Reached the cap on")


def test_the_time_cap_ends_the_panel(changed, time_runs_out_when):
    time_runs_out_when(lambda: True)
    result = review(changed, reviewers(), base="HEAD~", caps=Caps(seconds=1000))
    assert "1000 seconds" in result.unreviewed[-1]["reason"]


def test_no_reviewer_spends_the_shares_of_the_others(changed):
    model = reviewers(correctness=itertools.cycle(READS), security=[*READS, found(FINDING)])
    result = review(changed, model, base="HEAD~", panel=Panel(lenses=[*TWO.lenses, "tests"]), caps=Caps(turns=12))
    assert "your share" in last_told(model, "correctness")
    assert [gap["lens"] for gap in result.unreviewed] == ["correctness"]
    assert len(result.findings) == 1
    assert "answer early, at their share of the caps: security" in result.notes[-1]


def test_a_large_diff_is_split_and_what_is_left_out_is_said(changed, config):
    (changed / "big.py").write_text("".join(f"value_{n} = {n}\n" for n in range(300)))
    (changed / "logo.png").write_bytes(b"\x89PNG\0\0\0")
    (changed / "secret.txt").write_text("hunter2\n")
    (changed / ".env").write_text("WORD=hunter2\n")
    commit(changed)
    model = reviewers()
    panel = Panel(lenses=["tests"], part_bytes=2000)
    hide = config('[files]\nhide = ["secret.txt"]')
    result = review(changed, model, base="HEAD~2", panel=panel, config=hide, **OUTPUTS)
    prompts = json.dumps(model.seen)
    assert len(model.seen["tests"]) > 2
    assert all(f"value_{n} = {n}" in prompts for n in range(300))
    assert "hunter2" not in prompts
    assert result.complete
    assert all(map(in_every_output, ["logo", "secret", "env"]))


def test_the_gate_confirms_no_guess_at_a_hidden_file(changed):
    (changed / ".env").write_text("WORD=abc\n")
    commit(changed)
    guesses = [FINDING | {"quote": quote} for quote in ("WORD=a", "WORD=z")]
    model = reviewers(correctness=[found(*guesses, guesses[0] | {"file": ".env", "line": 1})])
    result = review(changed, model, base="HEAD~2", panel=ONE)
    _, right, wrong = last_told(model, "correctness").splitlines()
    assert (right, result.findings) == (wrong, [])


def test_a_branch_that_moves_shifts_no_finding(changed):
    def move(step):
        if step.kind == "reply":
            (changed / "calc.py").write_text("")
            commit(changed)

    result = review(changed, reviewers(correctness=[found(FINDING)]), base="HEAD~", panel=ONE, on_step=move)
    assert len(result.findings) == 1
    assert "moved on" in result.notes[0]


def test_a_workspace_without_the_change_is_said_and_proves_nothing(changed):
    diff = git(changed, "diff", "HEAD~")
    git(changed, "checkout", "HEAD~")
    result = review(changed, reviewers(correctness=[found(PROVABLE)]), diff=diff, panel=ONE)
    assert "not as the change leaves it, in calc.py" in result.findings[0]["unproved"]
    assert "calc.py" in result.notes[0]


def test_a_session_and_an_empty_diff(workspace):
    with Shell(workspace, session="work") as shell:
        shell.call("write", {"path": "more.py", "content": "n * 3\n"})
    model = reviewers(correctness=[found(FINDING | {"file": "more.py", "line": 1})])
    assert len(review(workspace, model, session="work", panel=ONE).findings) == 1
    assert review(workspace, model, diff=b"").usage.turns == 0


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ({}, "exactly one"),
        ({"base": "nope"}, "nope"),
        ({"diff": b"not a diff\n"}, "diff"),
        ({"base": "HEAD~", "html": "r.json"}, "overwrite"),
    ],
)
def test_bad_input_asks_no_model_and_writes_nothing(changed, arguments, said):
    model = reviewers()
    with pytest.raises(ValueError, match=said):
        review(changed, model, out="r.json", **arguments)
    assert not model.seen
    assert not Path("r.json").exists()


@pytest.mark.parametrize(
    ("reply", "words", "status", "said"),
    [
        (found(FINDING), [], 0, "calc.py:6: high wrong-factor (tests): double triples.\ncomplete: 1 findings"),
        (found(FINDING), ["--fail-on", "medium"], 1, "complete: 1 findings"),
        (400, [], 3, "incomplete: 0 findings"),
    ],
)
def test_the_command(changed, serve, reply, words, status, said):
    model = ["--model", "openai:m", "--base-url", serve("openai", reply).url]
    diff = git(changed, "diff", "HEAD~").decode()
    done = cli("review", changed, "--diff", "-", "--lens", "tests", *model, *words, input=diff)
    assert (done.returncode, said in done.stdout) == (status, True), done
    assert read_json("review.json")["complete"] is (status != 3)
    assert Path("review.html").exists()
