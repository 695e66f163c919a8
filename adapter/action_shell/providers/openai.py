"""Models behind OpenAI's SDK, in either of its two formats."""

from __future__ import annotations

from typing import Any

from .sdk import sdk_client
from .wire import Format


class OpenAIModel:
    """A model at OpenAI, or at any compatible server. `params` go into every request."""

    def __init__(
        self, name: str, *, base_url: str | None = None, responses: bool = False, client: Any = None, **params: Any
    ) -> None:
        self.format: Format = "openai-responses" if responses else "openai"
        self._client = client or sdk_client("openai", "OpenAI", base_url)
        self._params = {"model": name, **params}

    def __call__(self, messages: list[Any], tools: list[Any]) -> object:
        if self.format == "openai-responses":
            return self._client.responses.create(input=messages, tools=tools, **self._params)
        return self._client.chat.completions.create(messages=messages, tools=tools, **self._params)
