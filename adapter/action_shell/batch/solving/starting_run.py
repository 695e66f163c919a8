"""What a run without the patch says: whether a failure is the task's fault, or the work's."""

from __future__ import annotations

from collections.abc import Collection

from ...agent.gates import passed
from ...values import Event, abridged
from .judging import NAMES_SHOWN, failures
from .verdict import Verdict

_NOT_FOUND = 127  # a shell's exit status


def missing_runner(start: Event) -> Verdict | None:
    words = start.data.get("command", [])
    module = words[words.index("-m") + 1] if "-m" in words[:-1] else "pytest"
    is_missing = f": No module named {module}\n" in start.output + "\n" or start.data.get("exit_code") == _NOT_FOUND
    if passed(start) or failures(start) or not is_missing:
        return None
    return Verdict("setup_failed", "The test runner is not installed. Install it in `setup`.", start.text)


def missing_tests(start: Event) -> Verdict | None:
    if start.data.get("status") != "no_tests":
        return None
    return Verdict("setup_failed", "The test command finds no tests, even without the patch.", start.text)


def beside_start(verdict: Verdict, start: Event) -> Verdict:
    """`start` is a run of the gate that failed."""
    if unfit := missing_runner(start) or (None if verdict.failing else missing_tests(start)):
        return unfit
    if passed(start):
        remark = "That gate passes without the patch."
    elif verdict.failing and set(verdict.failing) <= set(failures(start)):
        remark = "The same tests fail without the patch."
    else:
        remark = "That gate does not pass without the patch either."
    return Verdict(verdict.class_, f"{verdict.reason} {remark}", _with_start(verdict, start))


def beside_graded_start(verdict: Verdict, start: Event, must_keep: Collection[str]) -> Verdict:
    """`start` grades the names of `must_keep` that the work fell short of."""
    failed, missing = start.data["failed"], start.data["missing"]
    if set(verdict.failing) <= set(failed):
        names = abridged(failed, NAMES_SHOWN)
        reason = f"All that fails is in `must_keep`, and fails without the patch too: {names}. Check `setup`."
        return Verdict("setup_failed", reason, _with_start(verdict, start))
    if not (failed or missing):
        return verdict
    share = f"{len(failed) + len(missing)} of the {len(must_keep)} in `must_keep`"
    remark = f"Without the patch too, {share} did not pass, so check `setup` and the names."
    return Verdict(verdict.class_, f"{verdict.reason} {remark}", _with_start(verdict, start))


def _with_start(verdict: Verdict, start: Event) -> str:
    return f"{verdict.evidence}\n\nWithout the patch:\n{start.text}"
