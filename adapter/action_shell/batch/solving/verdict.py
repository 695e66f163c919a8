"""A class with its evidence."""

from __future__ import annotations

from dataclasses import dataclass

from ...agent.gates import ran
from ...values import Event
from ..outcome import OutcomeClass

# If a command did not run for any other reason, the fault is ours.
_CLASS_OF_CODE: dict[str, OutcomeClass] = {
    "no_command": "setup_failed",
    "policy_denied": "setup_failed",
    "approval_required": "setup_failed",
    "invalid_arguments": "setup_failed",
    "cancelled": "budget_exhausted",
    "budget_exhausted": "budget_exhausted",
}


@dataclass(frozen=True)
class Verdict:
    class_: OutcomeClass
    reason: str
    evidence: str = ""
    gate: str | None = None
    """The one that failed."""
    failing: tuple[str, ...] = ()
    """The tests that failed in it, and again on a rerun."""


class TaskEnded(Exception):
    """Ends an attempt with this verdict, from however deep."""

    def __init__(self, class_: OutcomeClass, reason: str, evidence: str = "") -> None:
        super().__init__(reason)
        self.verdict = Verdict(class_, reason, evidence)


def require_ran(event: Event, what: str) -> Event:
    """Ends the attempt if the event says nothing of the work, because its command was never run to an end."""
    if ran(event):
        return event
    class_ = _CLASS_OF_CODE.get(event.code or "", "infrastructure")
    raise TaskEnded(class_, f"{what} could not be run: {first_line(event.output)}", event.text)


def first_line(text: str) -> str:
    return text.strip().partition("\n")[0]
