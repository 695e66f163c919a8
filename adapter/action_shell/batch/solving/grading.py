"""Judges a patch in a fork that its author never saw.

The hidden tests are put there before the session starts, and the patch after. So they are its starting tests, and the
binary leaves out whatever the patch does to tests and their set-up.
"""

from __future__ import annotations

import os
import re
from pathlib import Path

from ...agent.deadline import Deadline
from ...agent.gates import passed
from ...client.shell import Shell
from ...values import abridged
from ..task import BatchTask
from .git import Git
from .judging import NAMES_SHOWN, ask, flaky, judge
from .verdict import TaskEnded, Verdict, first_line

APPLY = ("git", "apply", "--whitespace=nowarn")
_RENAMED = re.compile(r"^rename from (.+)$", re.MULTILINE)


def add_hidden_tests(task: BatchTask, fork: Path, git: Git, *, only_check: bool = False) -> list[str]:
    """Returns the paths that they touch."""
    if not task.test_patch.strip():
        return []
    # A last line end is often lost on the way into a data set.
    patch = (task.test_patch.removesuffix("\n") + "\n").encode(errors="surrogateescape")
    words = (*APPLY[1:], "--numstat", "-z", "--check" if only_check else "--apply")
    listed = git.run(fork, *words, stdin=patch, failure="`test_patch` does not apply to the starting tree.")
    paths = [os.fsdecode(line.split(b"\t", 2)[-1]) for line in listed.split(b"\0") if line]
    return paths + _RENAMED.findall(task.test_patch)


def apply_patch(shell: Shell, deadline: Deadline, patch: str, hidden: list[str]) -> None:
    """The hidden tests' files stay as they are, but for Rust's, where source and tests share a file."""

    def apply(*options: str) -> tuple[bool, str]:
        event = ask(shell, deadline, "`git apply`", "exec", argv=[*APPLY, *options], stdin=patch)
        return passed(event), event.text

    applied, said = apply(*(f"--exclude={_literal(path)}" for path in hidden))
    if not applied:
        # One that clashes with the hidden tests, as a file does with their folder, is the author's doing.
        raise TaskEnded("tests_failed" if hidden else "unproved", "The patch does not apply to a fresh fork.", said)
    for path in hidden:
        if path.endswith(".rs") and path in patch:
            apply("-C1", f"--include={_literal(path)}")


def grade(task: BatchTask, shell: Shell, deadline: Deadline) -> Verdict:
    names = [*task.must_pass, *task.must_keep]
    if not names:
        return judge(shell, deadline)
    first = ask(shell, deadline, "The hidden tests", "grade", names=names)
    why = first_line(first.output).partition(": ")[2]
    if first.data.get("grade") == "passed":
        return Verdict("solved", why, first.text)
    if first.data.get("grade") != "failed":
        return Verdict("unproved", f"The named tests cannot decide: {why}", first.text)
    again = ask(shell, deadline, "The hidden tests", "grade", names=names)
    short, short_again = ([*event.data["failed"], *event.data["missing"]] for event in (first, again))
    steady = [name for name in short if name in short_again]
    if again.data["grade"] == "passed" or (short and not steady):
        return flaky([*short, *short_again], first, again)
    which = f" Among them: {abridged(steady, NAMES_SHOWN)}." if steady else ""
    return Verdict("tests_failed", f"In grading, {why}{which}", first.text, failing=tuple(steady))


def _literal(path: str) -> str:
    return re.sub(r"[*?\[\\]", r"\\\g<0>", path)
