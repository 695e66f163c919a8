"""What the agent loop needs to know about a kind of task."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Protocol

from .attempt import Attempt


@dataclass(frozen=True)
class Done:
    summary: str


@dataclass(frozen=True)
class NotDone:
    feedback: str
    """What the model is told."""


class Task(Protocol):
    """Any method may raise `RunEnded` to end the run."""

    def prompt(self, attempt: Attempt) -> str:
        """The first message to the model."""

    def judge(self, attempt: Attempt, answer: str) -> Done | NotDone:
        """Decides on a whole reply with no tool call, by which the model claims to have finished."""

    def on_budget_exhausted(self, attempt: Attempt) -> None:
        """A last chance to note in the result how the work was left."""
