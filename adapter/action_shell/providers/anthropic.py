"""Models behind Anthropic's SDK."""

from __future__ import annotations

from typing import Any

from ..values import Json
from .anthropic_messages import AnthropicFormat
from .connection import Connection, Key
from .errors import ModelError, is_overflow, objects_to
from .sdk import sdk_client
from .wire import Format

_ANSWER_TOKENS = 8192
_THINKING_TOKENS = 12_288  # with the answer's, just under the most that the SDK asks for without streaming
_SAMPLING = ("temperature", "top_p", "top_k")  # the SDK has no keywords for these, but some models take them


class AnthropicModel:
    """A model at Anthropic, or at any compatible server. `params` go into every request."""

    def __init__(
        self, name: str, *, base_url: str | None = None, client: Any = None, api_key: Key | None = None, **params: Any
    ) -> None:
        self.name = name
        self.format: Format = "anthropic"
        client = client or sdk_client("anthropic", "Anthropic", base_url, key_follows=api_key is not None)
        self._connection = Connection(client, AnthropicFormat(), api_key)

        if sampling := {key: params.pop(key) for key in _SAMPLING if key in params}:
            params["extra_body"] = {**sampling, **(params.get("extra_body") or {})}
        thinking_tokens = (params.get("thinking") or {}).get("budget_tokens", _THINKING_TOKENS)
        defaults = {"max_tokens": thinking_tokens + _ANSWER_TOKENS, "cache_control": {"type": "ephemeral"}}
        self._params = {"model": name, **defaults, **params}
        plainer = {"max_tokens": _ANSWER_TOKENS, "cache_control": None}
        self._fallbacks = {key: value for key, value in plainer.items() if key not in params}
        """What replaces a default of ours, should a compatible server refuse it."""

    def __call__(self, messages: list[Any], tools: list[Any]) -> object:
        return self._connection.send(lambda client: self._ask(client, messages, tools))

    def _ask(self, client: Any, messages: list[Any], tools: list[Any]) -> object:
        params = self._params
        overflow: Exception | None = None
        while True:
            try:
                response = _create(client, {"messages": messages, "tools": tools, **params})
            except Exception as error:
                refused = {key: value for key, value in self._fallbacks.items() if objects_to(error, key)}
                if params | refused == params:
                    if overflow:  # the lower limit did not do, so the history must be shortened
                        raise overflow from None
                    raise
                params = params | refused
                if is_overflow(error):
                    overflow = error
            else:
                if not overflow:  # there is room again once the history is shorter
                    self._params = params
                return response


def _create(client: Any, params: Json) -> object:
    params = {key: value for key, value in params.items() if value is not None}
    try:
        return client.messages.create(**params)
    except ValueError as error:
        if "Streaming is required" not in str(error):  # the SDK says so before it sends anything
            raise
    with client.messages.stream(**params) as stream:
        message = stream.get_final_message()
    if message.stop_reason is None:
        raise ModelError("the server's stream ended in the middle of a reply")
    return message
