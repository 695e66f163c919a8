"""A finding is proved only by a test that fails, and then passes because of the fix."""

import random

import pytest

from action_shell import Panel, review
from action_shell.review.suggestion import suggestion
from reviewing import FINDING, LINE, PROVABLE, commit, found, reviewers, snapshot, unit_test
from support import UNITTEST, python, read_json

ONE = Panel(lenses=["correctness"])


def reviewed(workspace, *findings, base="HEAD~", panel=ONE, test=UNITTEST, **options):
    before = snapshot(workspace)
    result = review(workspace, reviewers(correctness=[found(*findings)]), base=base, panel=panel, test=test, **options)
    assert snapshot(workspace) == before
    return result.findings


def test_a_proved_fix_becomes_a_suggestion(changed):
    wrong = PROVABLE | {"rule": "another", "fix": {"old": "n * 3", "new": "n * 5"}}
    unproved, proved = reviewed(changed, wrong, PROVABLE, github="g.json")
    assert "proved" not in unproved
    assert proved["proved"] is True
    assert proved["suggestion"] == {"start_line": LINE, "line": LINE, "text": "    return n * 2"}
    assert proved["test"]["names"] == ["test_double.DoubleTest.test_double"]
    assert ["```suggestion" in each["body"] for each in read_json("g.json")["comments"]] == [False, True]


def test_a_test_that_failed_already_is_no_obstacle(changed):
    (changed / "test_old.py").write_text(unit_test("self.fail()")["content"])
    assert reviewed(changed, PROVABLE)[0]["proved"]


def test_a_merged_finding_keeps_its_proof(changed):
    [finding] = reviewed(changed, FINDING | {"message": "Another."}, PROVABLE | {"severity": "low"})
    assert (finding["severity"], finding["proved"], finding["message"]) == ("high", True, FINDING["message"])


def test_a_model_cannot_mark_its_own_finding(changed):
    forged = {"proved": True, "suggestion": {"start_line": LINE, "line": LINE, "text": "x"}, "lens": "other"}
    [finding] = reviewed(changed, PROVABLE | forged, panel=Panel(lenses=["correctness"], prove=False))
    assert finding == FINDING | {"lens": "correctness"}


REMEMBERS = unit_test("seen = os.path.exists('seen')", "open('seen', 'w').close()", "assert seen", imports="import os")
REWRITES = unit_test("open('calc.py', 'a').write('#')", "self.assertEqual(double(2), 4)")
SKIPS = {"old": "return n * 3", "new": "import unittest; raise unittest.SkipTest()"}
BREAKS = {"old": "a + b\n\n\ndef double(n):\n    return n * 3", "new": "0\n\n\ndef double(n):\n    return n * 2"}
DEFINES = {"old": "n * 3", "new": "n * 3\nhalf = 1"}


@pytest.mark.parametrize(
    ("changes", "why"),
    [
        ({"test": unit_test("self.assertEqual(double(0), 0)")}, "not seen to fail"),
        ({"test": {"path": "test_double.py", "content": ""}}, "not seen to fail"),
        ({"test": unit_test("pass", imports="from calc import half"), "fix": DEFINES}, "did not load"),
        ({"test": REMEMBERS}, "passes without the fix"),
        ({"test": REWRITES}, "changed the test or the source"),
        ({"test": PROVABLE["test"] | {"path": "test_calc.py"}}, "new file"),
        ({"test": PROVABLE["test"] | {"path": "../test_outside.py"}}, "new file"),
        ({"test": PROVABLE["test"] | {"path": "helper.py"}}, "not named like a test"),
        ({"fix": {"path": "test_double.py", "old": "4", "new": "6"}}, "never a test"),
        ({"fix": {"old": "n * 7", "new": "n * 2"}}, "did not apply"),
        ({"fix": SKIPS}, "does not pass"),
        ({"fix": BREAKS}, "breaks test_calc.AddTest.test_add"),
        ({"fix": "use 2"}, "needs a `fix`"),
    ],
)
def test_what_is_no_proof(changed, changes, why):
    [finding] = reviewed(changed, PROVABLE | changes)
    assert why in finding["unproved"]
    assert not {"proved", "suggestion"} & finding.keys()


def test_an_exit_status_alone_is_no_proof(changed):
    [finding] = reviewed(changed, PROVABLE, test=python("import calc; exit(calc.double(2) != 4)"))
    assert "named no tests" in finding["unproved"]


def test_a_write_scope_is_no_obstacle(changed, config):
    assert reviewed(changed, PROVABLE, config=config('[files]\nwrite = ["calc.py"]'))[0]["proved"]


def test_a_fault_that_stops_the_suite_before_its_skips(changed):
    (changed / "test_skips.py").write_text(unit_test("self.skipTest('slow')")["content"])
    assert reviewed(changed, PROVABLE, test=[*UNITTEST, "--failfast"])[0]["proved"]


@pytest.mark.parametrize("flags", [[], ["--failfast"]])
def test_a_fix_may_not_skip_another_test(changed, flags):
    fix = {"old": "a + b\n\n\ndef double(n):\n    return n * 3"}
    fix["new"] = "exec('import unittest; raise unittest.SkipTest()')\n\n\ndef double(n):\n    return n * 2"
    two = PROVABLE["test"]["content"] + "\n    def test_zero(self):\n        pass\n"
    claim = PROVABLE | {"fix": fix, "test": PROVABLE["test"] | {"content": two}}
    assert "skipped" in reviewed(changed, claim, test=[*UNITTEST, *flags])[0].get("unproved", "")


def test_an_old_failure_is_no_proof_when_the_first_run_was_cut_short(changed):
    waits = "import glob, signal\nfrom calc import double\nglob.glob('test_double.py') or signal.pause()"
    (changed / "test_old.py").write_text(unit_test("self.assertEqual(double(2), 4)", imports=waits)["content"])
    [finding] = reviewed(changed, PROVABLE | {"test": unit_test("pass")}, timeout=1)
    assert "could not be run as it is" in finding["unproved"]


@pytest.mark.parametrize(
    ("file", "old", "new"), [("calc.py", "a + b", "b + a"), ("other.py", "1", "2"), ("other.py", "one", "two")]
)
def test_an_edit_made_during_the_review_is_not_taken_for_the_change(changed, file, old, new):
    (changed / "other.py").write_text("size = 1\n# café one\n")
    commit(changed)

    def edit(step):
        (changed / file).write_text((changed / file).read_text().replace(old, new))

    model = reviewers(correctness=[found(PROVABLE)])
    [finding] = review(changed, model, base="HEAD~2", panel=ONE, test=UNITTEST, on_step=edit).findings
    assert finding["unproved"].endswith(f"leaves it, in {file}")


def test_a_file_with_crlf_and_a_bom(changed):
    source = changed / "calc.py"
    source.write_bytes(b"\xef\xbb\xbf" + source.read_bytes().replace(b"\n", b"\r\n"))
    commit(changed)
    assert reviewed(changed, PROVABLE, base="HEAD~2")[0]["suggestion"]["text"] == "    return n * 2"


def test_a_suggestion_gives_the_file_that_was_tested():
    chance = random.Random(1)
    for _ in range(3000):
        old, new = (chance.choices(["a", "b", ""], k=chance.randint(least, 5)) for least in (2, 2))
        line = chance.randint(1, len(old))
        made = suggestion("\n".join([*old, ""]), "\n".join([*new, ""]), line)
        assert made["start_line"] <= line <= made["line"]
        lines = made["text"].split("\n") if made["text"] else []
        assert old[: made["start_line"] - 1] + lines + old[made["line"] :] == new
