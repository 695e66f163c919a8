"""Models that are reached through the providers' own SDKs, which do the retrying and backing off."""

from __future__ import annotations

import importlib
import os
from typing import Any

from .table import Format

_RETRIES = 4
_NO_KEY = "none"  # the SDKs insist on a key, and local servers on none


class OpenAIModel:
    """A model at OpenAI, or at any compatible server. `params` go into every request."""

    def __init__(
        self, name: str, *, base_url: str | None = None, responses: bool = False, client: Any = None, **params: Any
    ) -> None:
        self.format: Format = "openai-responses" if responses else "openai"
        self._client = client or _client("openai", "OpenAI", base_url)
        self._params = {"model": name, **params}

    def __call__(self, messages: list[Any], tools: list[Any]) -> object:
        if self.format == "openai-responses":
            return self._client.responses.create(input=messages, tools=tools, **self._params)
        return self._client.chat.completions.create(messages=messages, tools=tools, **self._params)


class AnthropicModel:
    """A model at Anthropic, or at any compatible server. `params` go into every request."""

    def __init__(self, name: str, *, base_url: str | None = None, client: Any = None, **params: Any) -> None:
        self.format: Format = "anthropic"
        self._client = client or _client("anthropic", "Anthropic", base_url)
        self._params = {"model": name, "max_tokens": 8192, **params}

    def __call__(self, messages: list[Any], tools: list[Any]) -> object:
        return self._client.messages.create(messages=messages, tools=tools, **self._params)


def _client(package: str, client_class: str, base_url: str | None) -> Any:
    try:
        sdk = importlib.import_module(package)
    except ModuleNotFoundError as error:
        raise ImportError(f"this model needs the {package} package: pip install {package}") from error
    prefix = package.upper()
    has_key = os.environ.get(f"{prefix}_API_KEY") or os.environ.get(f"{prefix}_AUTH_TOKEN")
    keyless = (base_url or os.environ.get(f"{prefix}_BASE_URL")) and not has_key
    try:
        return getattr(sdk, client_class)(base_url=base_url, api_key=_NO_KEY if keyless else None, max_retries=_RETRIES)
    except getattr(sdk, f"{client_class}Error") as error:
        raise ValueError(str(error)) from error
