"""What each provider's wire format must do, and the helpers that the formats share."""

from __future__ import annotations

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, Protocol

from ..values import Event, Json, ToolCall
from .errors import ModelError, raise_if_reported

Format = Literal["openai", "openai-responses", "anthropic", "gemini"]
AnsweredCalls = Sequence[tuple[ToolCall, Event]]
AssignId = Callable[[str], str]
"""Gives the id that a call has in the transcript, from the id that the server sent."""

EMPTY = "(empty)"  # providers refuse an empty message, and a model cannot tell one from a fault


@dataclass(frozen=True, kw_only=True)
class Reply:
    """A model's response, in the same terms for every provider."""

    text: str
    calls: list[ToolCall]
    format: str
    native: list[Json]
    """The response as messages in `format`, with any reasoning and signatures. Only that format may read them."""
    cut_off: bool = False
    refused: bool = False
    commentary: bool = False
    """The model only thought, or said what it is about to do."""
    malformed: bool = False
    """The provider could not make a whole reply of what the model wrote."""
    input_tokens: int = 0
    """The whole prompt, with the parts that were read from the cache and written to it."""
    output_tokens: int = 0
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0

    @property
    def go_on(self) -> str | None:
        """What to tell the model if this reply, should it hold no call, is no final answer."""
        if self.malformed:
            return "Your reply could not be read. Try again, and call only the tools that you were given."
        if self.cut_off:
            return "Your reply was cut off. Go on, in smaller steps."
        return "Go on." if self.commentary else None


class WireFormat(Protocol):
    name: str
    """Its key in the table of providers."""
    tool_format: str
    """The `--format` of `action-shell schema` that gives this provider's tool definitions."""

    def read(self, response: Any, assign_id: AssignId) -> Reply:
        """Reads a response made of dicts and lists. It is a copy, so it may be changed."""

    def user_message(self, text: str) -> Json:
        return {"role": "user", "content": text}

    def model_messages(self, text: str, calls: Sequence[ToolCall]) -> list[Json]:
        """Writes a reply that did not come in this format."""

    def result_messages(self, answered: AnsweredCalls) -> list[Json]:
        """Writes the results of one reply's calls, of which there is at least one."""


def read_response(wire: WireFormat, response: object, assign_id: AssignId = str) -> Reply:
    """Reads an SDK's object, its JSON, or a string that stands for a reply with no call."""
    if isinstance(response, str):
        return Reply(text=response, calls=[], format=wire.name, native=wire.model_messages(response, []))
    fields = plain_copy(response)
    try:
        if isinstance(fields, dict):
            raise_if_reported(fields)
        return wire.read(fields, assign_id)
    except ModelError:
        raise
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise ValueError(f"not a response in the {wire.name} format: {plain_copy(response)!r:.300}") from error


def plain_copy(value: Any) -> Any:
    """Dicts and lists in place of an SDK's objects, without the fields that are not set."""
    if hasattr(value, "model_dump"):
        return value.model_dump(by_alias=True, exclude_none=True, warnings=False)
    if isinstance(value, Mapping):
        return {key: plain_copy(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain_copy(item) for item in value]
    return value


def arguments_json(arguments: object) -> str:
    """Arguments as the history may hold them: servers refuse a request that repeats broken JSON."""
    try:
        text = arguments if isinstance(arguments, str) else json.dumps(arguments)
        parsed = json.loads(text)
        json.dumps(parsed, allow_nan=False, ensure_ascii=False).encode()  # Python reads more than JSON allows
    except (ValueError, RecursionError):
        return "{}"
    return text if isinstance(parsed, dict) else "{}"


def arguments_object(arguments: object) -> Any:
    return json.loads(arguments_json(arguments))


def or_no_arguments(arguments: object) -> object:
    return {} if arguments is None else arguments


def result_text(event: Event) -> str:
    if not event.ok:
        return f"{event.code}: {event.text}"
    return event.text if event.text.strip() else EMPTY


def blocks_of_type(content: object, kind: str) -> list[Json]:
    if not isinstance(content, list):
        return []
    return [block for block in content if block.get("type") == kind]


def joined_text(content: str | list[Json] | None) -> str:
    if isinstance(content, str):
        return content
    return "".join(part.get("text") or "" for part in content or [])


def token_count(usage: Json | None, *names: str) -> int:
    counts = usage or {}
    return sum(int(counts.get(name) or 0) for name in names)
