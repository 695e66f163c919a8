"""What the agent loop needs of a model."""

from __future__ import annotations

from typing import Any, Protocol


class Model(Protocol):
    """Any callable that answers a conversation. A `format` attribute, if it has one, names its wire format."""

    def __call__(self, messages: list[Any], tools: list[Any], /) -> object:
        """Returns a response, a message, or a string for a reply with no call."""
