"""The cap on a whole batch's cost."""

from __future__ import annotations

from collections.abc import Hashable


class Budget:
    """Each attempt is given its own cap out of what is left, so those that run at once cannot overspend together."""

    def __init__(self, total: float, for_one: float | None, spent: float) -> None:
        self.total = total
        self._left = total - spent
        self._for_one = for_one
        self._dearest = 0.0
        self._held: dict[Hashable, float] = {}

    def hold(self, attempt: Hashable, sharing: int) -> float | None:
        """The cap for an attempt, of `sharing` that are about to start. None if it must wait, or nothing is left."""
        free = self._left - sum(self._held.values())
        # Near the end, a few attempts that can finish are worth more than many that cannot.
        wanted = self._for_one or max(free / sharing, self._dearest)
        if free < 1e-9 or (wanted > free + 1e-9 and self._held):
            return None
        self._held[attempt] = min(wanted, free)
        return self._held[attempt]

    def cut_short(self, attempt: Hashable, cost: float) -> bool:
        """Whether it used up a share that was less than its own cap."""
        share = self._held[attempt]
        return cost >= share and (self._for_one is None or cost < self._for_one)

    def settle(self, attempt: Hashable, cost: float) -> None:
        del self._held[attempt]
        self._left -= cost
        self._dearest = max(self._dearest, cost)
