"""Which parts of a history can go, and what is left in their place. A call always keeps a result.

The entries that come back are for `Transcript.rewrite`, which writes each reply afresh from its text and calls.
"""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ..providers.images import image_of, without_pixels
from ..providers.transcript import Entry, ModelTurn, UserMessage
from ..providers.wire import arguments_object
from ..values import Event, ToolCall

DROPPED = "[dropped to save room]"
_SHORT = 200  # characters; dropping less than this saves nothing


def call_key(call: ToolCall) -> tuple[str, str]:
    """Equal for calls that ask the same."""
    return str(call.name), json.dumps(arguments_object(call.arguments), sort_keys=True)


def without_stale(entries: Sequence[Entry]) -> list[Entry]:
    """Drops each result that a later one supersedes: the same call again, or a change to the file that was read."""
    later_calls: set[tuple[str, str]] = set()
    later_changes: set[str] = set()
    kept: list[Entry] = []
    for entry in reversed(entries):
        if isinstance(entry, ModelTurn):
            events = []
            for call, event in reversed(list(zip(entry.reply.calls, entry.events, strict=True))):
                key = call_key(call)
                is_outdated = call.name == "read" and str(json.loads(key[1]).get("path")) in later_changes
                events.append(_dropped(event) if is_outdated or key in later_calls else event)
                if event.kind != "rejected":
                    later_calls.add(key)
                later_changes.update(event.data.get("changed", ()))
                if "change" in event.data:
                    later_changes.update(event.data.get("files", ()))
            entry = ModelTurn(entry.reply, events[::-1])
        kept.append(entry)
    return kept[::-1]


def without_images(entry: Entry) -> Entry:
    if isinstance(entry, UserMessage):
        return entry
    return ModelTurn(entry.reply, [without_pixels(event) for event in entry.events])


def outlined(entry: Entry) -> Entry:
    """What was done and said, without its bulk: results, long arguments and the gates' reports."""
    if isinstance(entry, UserMessage):
        return UserMessage(clip(entry.text, _SHORT))
    return _with_short_calls(ModelTurn(entry.reply, [_dropped(event) for event in entry.events]), _SHORT)


def clipped(entry: Entry, most: int) -> Entry:
    """The entry with no text in it much longer than `most` characters."""
    if isinstance(entry, UserMessage):
        return UserMessage(clip(entry.text, most))
    events = [replace(event, output=clip(event.output, most)) for event in entry.events]
    turn = _with_short_calls(ModelTurn(entry.reply, events), most)
    return ModelTurn(replace(turn.reply, text=clip(turn.reply.text, most)), events)


def clip(text: str, most: int) -> str:
    """Keeps both ends, since a log's verdict comes last."""
    if len(text) <= most + _SHORT:
        return text
    half = most // 2
    return f"{text[:half]}\n[{len(text) - 2 * half} characters dropped to save room]\n{text[len(text) - half :]}"


def _dropped(event: Event) -> Event:
    if image_of(event):
        return replace(without_pixels(event), note=f"The image was {DROPPED}")
    if len(event.text) <= _SHORT:
        return event
    status = event.data.get("status")
    return replace(event, output=f"{status} {DROPPED}" if status else DROPPED, note="")


def _with_short_calls(turn: ModelTurn, most: int) -> ModelTurn:
    given = [arguments_object(call.arguments) for call in turn.reply.calls]
    short = _clip_strings(given, most)
    calls = [replace(call, arguments=arguments) for call, arguments in zip(turn.reply.calls, short, strict=True)]
    return ModelTurn(replace(turn.reply, calls=calls), turn.events)


def _clip_strings(value: Any, most: int) -> Any:
    if isinstance(value, dict):
        return {key: _clip_strings(item, most) for key, item in value.items()}
    if isinstance(value, list):
        return [_clip_strings(item, most) for item in value]
    return clip(value, most) if isinstance(value, str) else value
