"""A batch in figures."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field
from math import comb

from ..values import Json


@dataclass
class BatchResult:
    """Counts the tasks of the task file, with those that an earlier start finished."""

    tasks: int
    classes: Counter[str] = field(default_factory=Counter)
    cost: float = 0.0
    """All that was spent, with attempts that were later done again."""
    stopped: str = ""
    """Why some tasks were not started."""
    unpublished: int = 0
    """How many solved tasks failed to get their branch or pull request. The daily limit is no failure."""
    _tries: Counter[tuple[int, int]] = field(default_factory=Counter, repr=False)
    """How many tasks had each count of attempts and of solved ones."""

    def add(self, result: Json) -> None:
        self.classes[result["class"]] += 1
        self._tries[len(result["attempts"]), result["attempts"].count("solved")] += 1

    @property
    def finished(self) -> int:
        return sum(self.classes.values())

    @property
    def all_solved(self) -> bool:
        return self.classes["solved"] == self.tasks

    @property
    def pass_at(self) -> dict[int, float]:
        """For each k, the chance that one of k attempts solves a task, averaged over the finished tasks."""
        most = min((tried for tried, _ in self._tries), default=0)
        return {k: sum(self._solved_in(k)) / self.finished for k in range(1, most + 1)}

    def _solved_in(self, k: int) -> list[float]:
        return [tasks * (1 - comb(n - solved, k) / comb(n, k)) for (n, solved), tasks in self._tries.items()]

    def to_dict(self) -> Json:
        figures = {"tasks": self.tasks, "classes": dict(self.classes), "cost": self.cost, "pass_at": self.pass_at}
        return figures | {"stopped": self.stopped, "unpublished": self.unpublished}
