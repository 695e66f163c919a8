"""Limits on a run, and the counting that they are checked against."""

from __future__ import annotations

from dataclasses import dataclass

from .result import RunEnded, Usage


@dataclass(frozen=True, kw_only=True)
class Caps:
    """Reaching any of these ends a run as `budget_exhausted`. None means no cap."""

    turns: int | None = 50
    tokens: int | None = None
    """Input and output, summed over all turns."""
    cost: float | None = None
    seconds: float | None = None
    prices: tuple[float, float] | None = None
    """For a million input tokens, and for a million output tokens."""

    def __post_init__(self) -> None:
        for name in ("turns", "tokens", "cost", "seconds"):
            if (cap := getattr(self, name)) is not None and not cap > 0:
                raise ValueError(f"the cap on {name} must be above 0, not {cap}")
        if self.cost is not None and self.prices is None:
            raise ValueError("a cap on cost needs prices, for a million input and a million output tokens")
        if self.prices is not None and not (len(self.prices) == 2 and all(price >= 0 for price in self.prices)):
            raise ValueError("prices must be two numbers, neither below 0: for input and for output")


def count_turn(usage: Usage, caps: Caps, input_tokens: int, output_tokens: int) -> None:
    usage.turns += 1
    usage.input_tokens += input_tokens
    usage.output_tokens += output_tokens
    if caps.prices:
        input_price, output_price = caps.prices
        usage.cost = (usage.input_tokens * input_price + usage.output_tokens * output_price) / 1e6


def check_caps(usage: Usage, caps: Caps) -> None:
    """Ends the run if it may not take another turn. Time is checked by its `Deadline`."""
    for what, used, cap in (
        ("turns", usage.turns, caps.turns),
        ("tokens", usage.input_tokens + usage.output_tokens, caps.tokens),
        ("cost", usage.cost or 0, caps.cost),
    ):
        if cap is not None and used >= cap:
            raise RunEnded("budget_exhausted", f"Reached the cap on {what}: {used:.10g} of {cap:.10g}.")
