"""A class with its evidence."""

from __future__ import annotations

from dataclasses import dataclass

from ...values import Event
from ..outcome import OutcomeClass

# With any other code the fault is ours. With none, or with `resource_limit` or `timeout`, the command did run.
_CLASS_OF_CODE: dict[str, OutcomeClass] = {
    "no_command": "setup_failed",
    "policy_denied": "setup_failed",
    "approval_required": "setup_failed",
    "invalid_arguments": "setup_failed",
    "cancelled": "budget_exhausted",
    "budget_exhausted": "budget_exhausted",
}
_RAN = (None, "timeout", "resource_limit", "sandbox_violation")


@dataclass(frozen=True)
class Verdict:
    class_: OutcomeClass
    reason: str
    evidence: str = ""


class TaskEnded(Exception):
    """Ends an attempt with this verdict, from however deep."""

    def __init__(self, class_: OutcomeClass, reason: str, evidence: str = "") -> None:
        super().__init__(reason)
        self.verdict = Verdict(class_, reason, evidence)


def require_ran(event: Event, what: str) -> Event:
    """Ends the attempt if the event says nothing of the work, because its command was never run to an end."""
    if event.code is None or event.code in _RAN:
        return event
    class_ = _CLASS_OF_CODE.get(event.code, "infrastructure")
    raise TaskEnded(class_, f"{what} could not be run: {first_line(event.output)}", event.text)


def first_line(text: str) -> str:
    return text.strip().partition("\n")[0]
