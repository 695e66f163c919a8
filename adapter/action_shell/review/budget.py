"""One set of caps for a whole panel, shared out so that the first reviewer cannot spend it all."""

from __future__ import annotations

from dataclasses import dataclass, fields, replace

from ..agent.caps import Caps, check_caps
from ..agent.deadline import Deadline
from ..agent.hooks import Hooks
from ..agent.result import ModelUsage, RunEnded, Usage
from ..values import Event, ToolCall

_FINISH = "you have used your share of the review's budget. Reply now with your findings, and call no tool."
_MOST_WARNINGS = 2
_COUNTS = ("turns", "input_tokens", "output_tokens", "cache_read_tokens", "cache_write_tokens", "cost")


@dataclass(frozen=True)
class Budget:
    caps: Caps
    usage: Usage
    deadline: Deadline
    spare_shares: int = 0
    """Kept back for the work that follows the review."""

    def check(self) -> None:
        """Raises `RunEnded` if no turn is left."""
        self.deadline.check()
        check_caps(self.usage, self.caps)

    def lend(self) -> Usage:
        """The totals, for a reviewer's loop to count on from. `settle` takes them back."""
        return replace(self.usage, models=[])

    def settle(self, lent: Usage) -> None:
        for field in fields(Usage):
            if field.name != "models":
                setattr(self.usage, field.name, getattr(lent, field.name))
        for used in lent.models:
            if not any(model.name == used.name for model in self.usage.models):
                self.usage.models.append(ModelUsage(used.name))
            total = next(model for model in self.usage.models if model.name == used.name)
            for name in _COUNTS:
                if (count := getattr(used, name)) is not None:
                    setattr(total, name, (getattr(total, name) or 0) + count)


class Share:
    """A reviewer's hooks. Once its share of what is left is spent, its calls are refused, so that it must answer."""

    def __init__(self, budget: Budget, usage: Usage, reviewers_left: int, hooks: Hooks) -> None:
        self._budget = budget
        self._usage = usage
        self._shares = reviewers_left + budget.spare_shares
        self._hooks = hooks
        self._start = self._spent()
        self.warned_turns: set[int] = set()

    def before_turn(self, number: int) -> None:
        if len(self.warned_turns) >= _MOST_WARNINGS:
            raise RunEnded("failed", "The model used its share of the caps, and gave no answer.")
        self._hooks.call("before_turn", number)

    def after_turn(self, number: int, usage: Usage) -> None:
        self._hooks.call("after_turn", number, usage)

    def before_action(self, call: ToolCall) -> object:
        if self._is_spent():
            self.warned_turns.add(self._usage.turns)
            return _FINISH
        return self._hooks.call("before_action", call)

    def after_action(self, call: ToolCall, event: Event) -> None:
        self._hooks.call("after_action", call, event)

    def _spent(self) -> tuple[float, ...]:
        usage = self._usage
        return usage.turns, usage.input_tokens + usage.output_tokens, usage.cost or 0, self._budget.deadline.elapsed()

    def _is_spent(self) -> bool:
        """Whether one more turn like those so far would use it up. The first turn's calls always run."""
        caps = self._budget.caps
        turns = self._usage.turns - self._start[0]
        limits = (caps.turns, caps.tokens, caps.cost, caps.seconds)
        return turns > 1 and any(
            cap is not None and (now - start) * (turns + 1) / turns >= (cap - start) / self._shares
            for cap, start, now in zip(limits, self._start, self._spent(), strict=True)
        )
