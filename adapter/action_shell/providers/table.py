"""The table of providers. No code outside this folder tells one provider's format from another's."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from .anthropic import AnthropicModel
from .anthropic_messages import AnthropicFormat
from .gemini import GeminiFormat
from .model import Model
from .openai import OpenAIModel
from .openai_chat import ChatFormat
from .openai_responses import ResponsesFormat
from .wire import WireFormat


@dataclass(frozen=True)
class Provider:
    wire: WireFormat
    make_model: Callable[..., Model] | None = None
    """Called as `make_model(NAME, base_url=...)` for `--model PROVIDER:NAME`. None if callers bring their own."""


PROVIDERS = {
    "openai": Provider(ChatFormat(), OpenAIModel),
    "openai-responses": Provider(ResponsesFormat(), partial(OpenAIModel, responses=True)),
    "anthropic": Provider(AnthropicFormat(), AnthropicModel),
    "gemini": Provider(GeminiFormat()),
}
DEFAULT_FORMAT = "openai"


def wire_format(format: str) -> WireFormat:
    if format not in PROVIDERS:
        raise ValueError(f"unknown format {format!r}; the formats are {', '.join(PROVIDERS)}")
    return PROVIDERS[format].wire


def tool_format(format: str) -> str:
    """The binary's name for a format. A name that is no provider's is left for the binary to judge."""
    return PROVIDERS[format].wire.tool_format if format in PROVIDERS else format


def named_model(qualified_name: str, base_url: str | None) -> Model:
    """The model for `PROVIDER:NAME`."""
    prefix, _, name = qualified_name.partition(":")
    provider = PROVIDERS.get(prefix)
    if name and provider and provider.make_model:
        return provider.make_model(name, base_url=base_url)
    raise ValueError(
        f"--model must be {model_choices(':NAME')}, not {qualified_name!r}. "
        "For any other server with OpenAI's API, use openai:NAME and --base-url"
    )


def model_choices(suffix: str = "") -> str:
    *others, last = (prefix + suffix for prefix, provider in PROVIDERS.items() if provider.make_model)
    return f"{', '.join(others)} or {last}"
