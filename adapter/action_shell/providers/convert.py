"""Tool calls out of a provider's response, and events into its tool results, for a loop of one's own."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from ..values import Event, ToolCall
from .table import wire_format
from .wire import Format, read_response


def tool_calls(format: Format, response: object) -> list[ToolCall]:
    """The calls in a response: an SDK's object or its JSON. Only a whole response shows which were cut off."""
    return read_response(wire_format(format), response).calls


def tool_results(format: Format, answered: Iterable[tuple[ToolCall, Event]]) -> list[Any]:
    """The messages that carry these events back to the model."""
    wire = wire_format(format)
    pairs = list(answered)
    return wire.result_messages(pairs) if pairs else []
