"""What a run leaves behind."""

from __future__ import annotations

import json
import reprlib
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from typing import Any, Literal

from ..providers.images import without_pixels
from ..values import Event, Json

State = Literal["completed", "failed", "budget_exhausted"]
Proof = Literal["proved", "unproved", "failed"]
StepKind = Literal["reply", "action", "gate", "note"]

# A summary or a `gave_out` starts with one of these when the fault is not in the work. A batch classes tasks by them.
MODEL_FAILED = "The model failed"
MODEL_REFUSED = "The model or its provider refused"
SHELL_FAILED = "The shell failed"


@dataclass(frozen=True)
class Step:
    """A model's `reply`, an `action` that it or a proposal asked for, a `gate` that the loop ran, or its `note`."""

    kind: StepKind
    seconds: float
    """Since the run began."""
    text: str = ""
    tool: str | None = None
    arguments: Any = None
    event: Event | None = None
    proposal: str | int | None = None

    def to_dict(self) -> Json:
        event = self.event and without_pixels(self.event).to_dict()
        fields = vars(self) | {"arguments": _storable(self.arguments), "event": event}
        return {name: value for name, value in fields.items() if value not in (None, "")}


StepHook = Callable[[Step], object]


@dataclass
class ModelUsage:
    """One model's share of a run."""

    name: str
    turns: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0
    cost: float | None = None
    gave_out: str | None = None
    """Why it could not go on."""


@dataclass
class Usage:
    turns: int = 0
    actions: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    estimated: bool = False
    """A reply came without token counts, so they were worked out from its size."""
    cost: float | None = None
    seconds: float = 0.0
    cache_read_tokens: int = 0
    """Part of `input_tokens`, as are the writes."""
    cache_write_tokens: int = 0
    compactions: int = 0
    models: list[ModelUsage] = field(default_factory=list)
    """Those that had the task, in order."""


@dataclass
class Result:
    state: State = "failed"
    summary: str = "The run did not finish."
    """How the run ended, in the loop's words."""
    answer: str = ""
    """The model's last words, unchecked."""
    tests_pass: bool = False
    """Every gate was seen to pass after the last change."""
    changed_files: list[str] = field(default_factory=list)
    changed_by_commands: list[str] = field(default_factory=list)
    """Side effects are only here. The work of `exec` and of `edits` commands is in `changed_files` too."""
    changed_test_files: list[str] = field(default_factory=list)
    diff: str = ""
    workspace: str = ""
    session: str = ""
    usage: Usage = field(default_factory=Usage)
    trace: list[Step] = field(default_factory=list)
    proof: Proof | None = None
    """Whether the starting tests bear out the gates. None if the work was not checked after the last action."""
    bundle: str | None = None
    """The folder that a run which did not complete left its result, diff, report and replay script in."""
    review: Json | None = None
    """The panel's review of the diff. None if the work was not reviewed after the last action."""

    def to_dict(self) -> Json:
        return vars(self) | {"usage": asdict(self.usage), "trace": [step.to_dict() for step in self.trace]}


class RunEnded(Exception):
    """Ends a run with this state and summary, from however deep."""

    def __init__(self, state: State, summary: str) -> None:
        self.state: State = state
        self.summary = summary


def _storable(arguments: object) -> object:
    """A model's NaN or endless nesting must not spoil the file."""
    try:
        json.dumps(arguments, allow_nan=False, indent=0, default=str)
    except (ValueError, RecursionError):
        return reprlib.repr(arguments)
    return arguments
