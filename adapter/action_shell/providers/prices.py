"""What tokens cost."""

from __future__ import annotations

from collections.abc import Sequence

_CACHE_READ_SHARE = 0.1
_CACHE_WRITE_SHARE = 1.25


def check_prices(prices: Sequence[float]) -> None:
    if not (2 <= len(prices) <= 4 and all(price >= 0 for price in prices)):
        raise ValueError(
            "prices must be two numbers, neither below 0: for input and for output. "
            "A third and a fourth may follow, for input that is read from the cache and written to it"
        )


def token_cost(
    prices: Sequence[float],
    input_tokens: int,
    output_tokens: int,
    cache_read_tokens: int = 0,
    cache_write_tokens: int = 0,
) -> float:
    """`input_tokens` includes the cached ones. A price for the cache that is not given is its usual share of input."""
    input_price, output_price, *cache_prices = prices
    read_price = cache_prices[0] if cache_prices else input_price * _CACHE_READ_SHARE
    write_price = cache_prices[1] if len(cache_prices) > 1 else input_price * _CACHE_WRITE_SHARE
    uncached_tokens = max(input_tokens - cache_read_tokens - cache_write_tokens, 0)
    input_cost = uncached_tokens * input_price + cache_read_tokens * read_price + cache_write_tokens * write_price
    return (input_cost + output_tokens * output_price) / 1e6
