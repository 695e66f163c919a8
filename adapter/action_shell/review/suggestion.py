"""Turns a fix that was tested into the lines that a reader can accept."""

from __future__ import annotations

from ..values import Json


def suggestion(before: str, after: str, line: int) -> Json:
    """The fewest whole lines of `before` that hold `line` and every difference, and the text that replaces them."""
    old, new = _lines(before), _lines(after)
    shorter = min(len(old), len(new))
    head = tail = 0
    while head < min(shorter, line - 1) and old[head] == new[head]:
        head += 1
    while tail < min(shorter - head, len(old) - line) and old[-1 - tail] == new[-1 - tail]:
        tail += 1
    # An empty text means "remove these lines", so a lone blank line needs a neighbour.
    if new[head : len(new) - tail] == [""]:
        head, tail = (head - 1, tail) if head else (head, max(tail - 1, 0))
    return {"start_line": head + 1, "line": len(old) - tail, "text": "\n".join(new[head : len(new) - tail])}


def _lines(text: str) -> list[str]:
    return text.replace("\r\n", "\n").removesuffix("\n").split("\n") if text else []
