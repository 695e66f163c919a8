"""One attempt at one task."""

from __future__ import annotations

from .outcome import Outcome
from .settings import TaskSettings
from .task import BatchTask


def solve(task: BatchTask, settings: TaskSettings, attempt: int = 1) -> Outcome:
    """Raises nothing but Ctrl-C: any trouble is the outcome's class."""
    return Outcome(id=task.id, attempt=attempt, class_="infrastructure", reason="Tasks cannot be run yet.")
