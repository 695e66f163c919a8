"""Limits on a run, and the counting that they are checked against."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import cast

from ..providers.prices import check_prices, token_cost
from ..providers.wire import Reply
from .result import ModelUsage, RunEnded, Usage

Prices = tuple[float, ...]


@dataclass(frozen=True, kw_only=True)
class Caps:
    """Reaching any of these but `context_tokens` ends a run as `budget_exhausted`. None means no cap."""

    turns: int | None = 50
    tokens: int | None = None
    """Input and output, summed over all turns."""
    cost: float | None = None
    seconds: float | None = None
    prices: Prices | Sequence[Prices] | None = None
    """For a million tokens of input, of output and, if given, of cache reads and writes. Or such prices by model."""
    context_tokens: int | None = None
    """The model's window. The history is shortened to stay in it."""

    def __post_init__(self) -> None:
        for name in ("turns", "tokens", "cost", "seconds", "context_tokens"):
            if (cap := getattr(self, name)) is not None and not cap > 0:
                raise ValueError(f"the cap on {name} must be above 0, not {cap}")
        if self.cost is not None and self.prices is None:
            raise ValueError("a cap on cost needs prices, for a million input and a million output tokens")
        for prices in _price_lists(self):
            check_prices(prices)


def prices_by_model(caps: Caps, models: int) -> Sequence[Prices | None]:
    """One set of prices holds for every model."""
    given = _price_lists(caps)
    if not given:
        return [None] * models
    if len(given) not in (1, models):
        raise ValueError(f"there are {len(given)} sets of prices for {models} model(s); give one, or one for each")
    return given * models if len(given) == 1 else given


def _price_lists(caps: Caps) -> list[Prices]:
    if caps.prices is None:
        return []
    if caps.prices and all(isinstance(each, tuple | list) for each in caps.prices):
        return list(cast(Sequence[Prices], caps.prices))
    return [cast(Prices, caps.prices)]


def reply_cost(reply: Reply, prices: Prices | None) -> float | None:
    if prices is None:
        return None
    return token_cost(
        prices, reply.input_tokens, reply.output_tokens, reply.cache_read_tokens, reply.cache_write_tokens
    )


def count_turn(usage: Usage | ModelUsage, reply: Reply, cost: float | None) -> None:
    usage.turns += 1
    usage.input_tokens += reply.input_tokens
    usage.output_tokens += reply.output_tokens
    usage.cache_read_tokens += reply.cache_read_tokens
    usage.cache_write_tokens += reply.cache_write_tokens
    if cost is not None:
        usage.cost = (usage.cost or 0) + cost


def check_caps(usage: Usage, caps: Caps) -> None:
    """Ends the run if it may not take another turn. Time is checked by its `Deadline`."""
    for what, used, cap in (
        ("turns", usage.turns, caps.turns),
        ("tokens", usage.input_tokens + usage.output_tokens, caps.tokens),
        ("cost", usage.cost or 0, caps.cost),
    ):
        if cap is not None and used >= cap:
            raise RunEnded("budget_exhausted", f"Reached the cap on {what}: {used:.10g} of {cap:.10g}.")
