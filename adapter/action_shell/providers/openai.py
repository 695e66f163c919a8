"""Models behind OpenAI's SDK, in either of its two formats."""

from __future__ import annotations

import os
import re
from collections.abc import Callable
from typing import Any
from urllib.parse import urlsplit

from ..values import Json
from .connection import Connection, Key
from .errors import objects_to
from .openai_chat import ChatFormat
from .openai_responses import ResponsesFormat
from .sdk import sdk_client
from .wire import Format

_FIRST_WITHOUT_CHAT_TOOLS = (5, 6)
_NEVER_ON_CHAT = re.compile(r"(gpt-[\d.]+|o\d)-(pro|codex)\b|codex-")
_ROLE_ORDER = re.compile(r"role .{1,2}user.{1,2} after role|roles must alternate", re.IGNORECASE)

_Mend = Callable[[list[Any]], list[Any]]


class OpenAIModel:
    """A model at OpenAI, or at any compatible server. `params` go into every request.

    Unless `responses` says which API to use, it is Chat Completions, but for OpenAI's models that refuse tools there.
    """

    def __init__(
        self,
        name: str,
        *,
        base_url: str | None = None,
        responses: bool | None = None,
        client: Any = None,
        api_key: Key | None = None,
        **params: Any,
    ) -> None:
        if responses is None:
            responses = not (client or base_url or _environment_names_another_server()) and _needs_responses(name)
        self.name = name
        self.format: Format = "openai-responses" if responses else "openai"
        client = client or sdk_client("openai", "OpenAI", base_url, key_follows=api_key is not None)
        self._connection = Connection(client, ResponsesFormat() if responses else ChatFormat(), api_key)
        self._params = {"model": name, **(_responses_params(params) if responses else params)}
        self._mends: tuple[_Mend, ...] = ()
        """What this server has been found to need done to a history."""

    def __call__(self, messages: list[Any], tools: list[Any]) -> object:
        ask = self._ask_responses if self.format == "openai-responses" else self._ask_chat
        return self._connection.send(lambda client: ask(client, messages, tools))

    def _ask_responses(self, client: Any, messages: list[Any], tools: list[Any]) -> object:
        return client.responses.create(input=messages, tools=tools, **self._params)

    def _ask_chat(self, client: Any, messages: list[Any], tools: list[Any]) -> object:
        mends = self._mends
        for mend in mends:
            messages = mend(messages)
        while True:
            try:
                response = client.chat.completions.create(messages=messages, tools=tools, **self._params)
            except Exception as error:
                wanted = _mend_for(error)
                if wanted is None or wanted(messages) == messages:
                    raise
                messages, mends = wanted(messages), (*mends, wanted)
            else:
                self._mends = mends
                return response


def _needs_responses(name: str) -> bool:
    name = name.removeprefix("ft:")
    version = re.match(r"gpt-(\d)(?:\.(\d+))?(?!\d)", name)
    if version and (int(version[1]), int(version[2] or 0)) >= _FIRST_WITHOUT_CHAT_TOOLS:
        return True
    return bool(_NEVER_ON_CHAT.match(name))


def _environment_names_another_server() -> bool:
    url = os.environ.get("OPENAI_BASE_URL")
    return bool(url) and not f".{urlsplit(url or '').hostname}".endswith(".api.openai.com")


def _responses_params(given: Json) -> Json:
    """Also takes Chat Completions' names, so that a change of model needs no other change."""
    params = dict(given)
    for name in ("max_tokens", "max_completion_tokens"):
        if name in params:
            params.setdefault("max_output_tokens", params.pop(name))
    for name, group, member in (("reasoning_effort", "reasoning", "effort"), ("verbosity", "text", "verbosity")):
        if name in params:
            params[group] = {member: params.pop(name), **params.get(group, {})}
    if params.get("store") is False:  # the server keeps no reasoning, so it must travel with the history
        params.setdefault("include", ["reasoning.encrypted_content"])
    return params


def _mend_for(error: Exception) -> _Mend | None:
    # DeepSeek wants the field even on replies that another model wrote, or that were shortened.
    if objects_to(error, "reasoning_content"):
        return _with_reasoning_content
    # Mistral, and some chat templates, take a user's message only after the model's. Their statuses differ.
    return _with_alternating_roles if _ROLE_ORDER.search(str(error)) else None


def _with_alternating_roles(messages: list[Any]) -> list[Any]:
    mended: list[Any] = []
    for message in messages:
        if mended and _role(message) == "user" and _role(mended[-1]) in ("user", "tool"):
            mended.append({"role": "assistant", "content": "Noted."})
        mended.append(message)
    return mended


def _role(message: object) -> object:
    return message.get("role") if isinstance(message, dict) else None


def _with_reasoning_content(messages: list[Any]) -> list[Any]:
    return [{"reasoning_content": "", **message} if _role(message) == "assistant" else message for message in messages]
