"""The words of a commit and a pull request. What a task or a test wrote must not act on GitHub."""

from __future__ import annotations

import re

from ..outcome import Outcome
from ..task import BatchTask

_TITLE_CHARACTERS = 72
_QUOTE_CHARACTERS = 8000
UNCOMMITTED = "The tests ran with uncommitted files that this branch lacks, so it may fail them."
# A title cannot be fenced, and becomes a commit's subject. A space breaks mentions and "Fixes #1".
_ACTIVE = re.compile(r"(@(?=\w)|#(?=\d)|\bGH-(?=\d)|/(?:issues|pull)/(?=\d))", re.IGNORECASE)
_NO_DIRECTIVES = str.maketrans("[]", "()")  # such as [skip ci]


def title(task: BatchTask) -> str:
    lines = (line.lstrip("# \t") for line in _visible(task.task[:_QUOTE_CHARACTERS]).splitlines())
    first = next(filter(None, lines), None) or f"Solve {_visible(task.id)}"
    line = _ACTIVE.sub(r"\1 ", " ".join(first.split())).translate(_NO_DIRECTIVES)
    return line if len(line) <= _TITLE_CHARACTERS else line[: _TITLE_CHARACTERS - 3].rstrip() + "..."


def commit_message(task: BatchTask, outcome: Outcome) -> str:
    return f"{title(task)}\n\n{_origin(outcome)}\n"


def body(task: BatchTask, outcome: Outcome) -> str:
    parts = [
        f"{_origin(outcome)} A proof shows that tests passed, not that the code is right, so read the diff.",
        "## Proof",
        _fenced(outcome.evidence or outcome.reason),
        f"The tests ran on {outcome.base_commit} with this change.",
        "## Task",
        _fenced(f"{task.id}\n\n{task.task}"),
    ]
    return "\n\n".join(parts) + "\n"


def _origin(outcome: Outcome) -> str:
    origin = f"Made by action-shell, with {'a model' if outcome.solved_by == 'model' else 'recipes'}."
    return f"{origin} {UNCOMMITTED}" if outcome.has_uncommitted else origin


def _fenced(text: str) -> str:
    shown = _visible(text[:_QUOTE_CHARACTERS]).strip("\n")
    if len(text) > _QUOTE_CHARACTERS:
        shown += f"\n[{len(text) - _QUOTE_CHARACTERS:,} more characters]"
    fence = "`" * (1 + max(map(len, ["``", *re.findall("`+", shown)])))
    return f"{fence}text\n{shown}\n{fence}"


def _visible(text: str) -> str:
    return "".join(each if each.isprintable() or each in "\n\t" else " " for each in text.replace("\r\n", "\n"))
