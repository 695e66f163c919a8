"""The values that every part of the package shares."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

Json = dict[str, Any]
StrPath = str | os.PathLike[str]


@dataclass(frozen=True)
class Event:
    """The answer to one request. `seq` is 0 if the adapter refused the call without sending it."""

    kind: Literal["ok", "error", "rejected"]
    output: str
    code: str | None = None
    note: str = ""
    data: Json = field(default_factory=dict)
    terminal: bool = False
    repeat: bool = False
    request_id: str | int | None = None
    seq: int = 0

    @property
    def ok(self) -> bool:
        return self.kind == "ok"

    @property
    def text(self) -> str:
        """What to show a model: the output, then the note."""
        gap = "\n" if self.output and self.note and not self.output.endswith("\n") else ""
        return self.output + gap + self.note

    def to_dict(self) -> Json:
        """The event in the protocol's form."""
        fields: Json = {"schema_version": 1}
        for name in ("seq", "request_id", "kind", "output", "terminal"):
            fields[name] = getattr(self, name)
        for name in ("code", "note", "data", "repeat"):
            if value := getattr(self, name):
                fields[name] = value
        return fields


@dataclass(frozen=True)
class ToolCall:
    """A call as a model made it. `id` is the provider's, and only labels the result."""

    id: str
    name: str
    arguments: Any = None
    cut_off: bool = False
    """The reply ended inside this call, so its arguments may be partial. It is never run."""


class ShellError(RuntimeError):
    """The process refused its options, died or hung. A model's mistake is an `Event`, never this."""

    def __init__(self, message: str, returncode: int | None = None, stderr: str = "") -> None:
        super().__init__(message)
        self.returncode = returncode
        self.stderr = stderr
        self.events: list[Event] = []
        """From `send`: the events that did arrive."""
        self.unanswered: list[str | int] = []
        """From `send`: the ids that got no event."""


def rejection(code: str, output: str) -> Event:
    return Event("rejected", output, code)


def abridged(items: Sequence[object], most: int) -> str:
    """A list for a message, such as "a, b and 3 more"."""
    shown = ", ".join(map(str, items[:most]))
    return f"{shown} and {len(items) - most} more" if len(items) > most else shown
