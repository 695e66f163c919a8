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
    left_out: int = 0
    """How many attempts pass@k leaves out, since they were `infrastructure`."""
    _tries: Counter[tuple[int, int]] = field(default_factory=Counter, repr=False)
    """How many tasks had each count of attempts that count, and of solved ones."""
    _fewest_made: int = field(default=0, repr=False)

    def add(self, result: Json) -> None:
        self.classes[result["class"]] += 1
        made = len(result["attempts"])
        self._fewest_made = min(made, self._fewest_made or made)
        counted = counted_attempts(result)
        self.left_out += made - len(counted)
        self._tries[len(counted), counted.count("solved")] += 1

    @property
    def finished(self) -> int:
        return sum(self.classes.values())

    @property
    def all_solved(self) -> bool:
        return self.classes["solved"] == self.tasks

    @property
    def pass_at(self) -> dict[int, float]:
        """For each k, the chance that one of k attempts solves a task, averaged over the tasks that have as many."""
        most = min(self._fewest_made, max((tried for tried, _ in self._tries), default=0))
        return {k: self._pass_at(k) for k in range(1, most + 1)}

    def _pass_at(self, k: int) -> float:
        tries = [(n, solved, tasks) for (n, solved), tasks in self._tries.items() if n >= k]
        expected = sum(tasks * (1 - comb(n - solved, k) / comb(n, k)) for n, solved, tasks in tries)
        return expected / sum(tasks for _, _, tasks in tries)

    def to_dict(self) -> Json:
        figures = {"tasks": self.tasks, "classes": dict(self.classes), "cost": self.cost, "pass_at": self.pass_at}
        return figures | {"left_out": self.left_out, "stopped": self.stopped, "unpublished": self.unpublished}


def counted_attempts(result: Json) -> list[str]:
    """The classes of those that say something of the model. Our own trouble does not."""
    return [class_ for class_ in result["attempts"] if class_ != "infrastructure"]
