"""One attempt as it is handed to a pool, and what the driver needs of a pool."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Protocol

from .outcome import Outcome
from .settings import TaskSettings
from .solve import conclude
from .solving.verdict import Verdict
from .task import BatchTask

_UNCAPPED_SECONDS = 6 * 3600
_GRACE_SECONDS = 300


@dataclass(frozen=True, repr=False)  # a cluster's logs show a task's arguments
class Job:
    task: BatchTask
    settings: TaskSettings
    attempt: int

    @property
    def hang_seconds(self) -> float:
        """Past all of the attempt's own limits, two for setting up and one for the work, it has hung."""
        work = self.settings.caps.seconds or _UNCAPPED_SECONDS
        return 2 * self.settings.setup_seconds + work + _GRACE_SECONDS

    def lost(self, reason: str, evidence: str = "", so_far: Outcome | None = None) -> Outcome:
        outcome = so_far or Outcome(id=self.task.id, attempt=self.attempt, class_="infrastructure")
        conclude(self.task, self.settings, outcome, Verdict("infrastructure", reason, evidence))
        return outcome


class Pool(Protocol):
    def slots(self) -> int:
        """How many jobs it should hold at once."""

    def submit(self, job: Job) -> None: ...

    def next_outcome(self, timeout: float) -> Outcome | None:
        """Each job gives one, whatever becomes of it. None if no job ended in that time."""

    def close(self) -> None:
        """Stops the jobs that still run."""
