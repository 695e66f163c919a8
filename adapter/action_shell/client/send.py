"""A whole file of requests, piped through one process."""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from ..values import Event, ShellError, StrPath
from .channel import encode
from .launch import Launch, Options
from .process import Process

if TYPE_CHECKING:
    from typing_extensions import Unpack

_KINDS_OF_LINE = ("tool", "action", "name", "approve", "host", "cancel")
_IDS_NAMED = 20


def send(
    workspace: StrPath,
    requests: StrPath | bytes | Iterable[Mapping[str, object]],
    *,
    on_event: Callable[[Event], object] | None = None,
    **options: Unpack[Options],
) -> list[Event]:
    """Sends a JSON Lines file, its bytes, or request objects, and returns the events.

    The requests are the host's own: they go as they are, control lines and `quit` included. If the process dies or
    hangs, the `ShellError` holds the `events` so far and the ids left `unanswered`.
    """
    if isinstance(requests, str | os.PathLike):
        requests = Path(requests).read_bytes()
    elif not isinstance(requests, bytes):
        requests = b"".join(map(encode, requests))
    events: list[Event] = []
    process = Process(Launch(workspace, options))
    try:
        process.write(requests)
        process.end_input()
        while event := process.read():
            events.append(event)
            if on_event:
                on_event(event)
        # After `quit`, or a line whose id could not be read, ids may rightly be missing.
        excused = bool(events) and ((events[-1].terminal and events[-1].ok) or events[-1].request_id is None)
        if process.close() != 0 or (not excused and unanswered(requests, events)):
            raise process.fail()
    except ShellError as error:
        error.events, error.unanswered = events, unanswered(requests, events)
        if error.unanswered:
            error.args = (f"{error}\n{name_unanswered(error.unanswered)}",)
        raise
    finally:
        process.kill()
    process.log_warnings()
    return events


def unanswered(requests: bytes, events: list[Event]) -> list[str | int]:
    """Requests are answered in order, so these are the ids after the last one answered."""
    ids = _ids(requests)
    answered = 0
    for event in events:
        if event.request_id is not None:
            with suppress(ValueError):
                answered = ids.index(event.request_id, answered) + 1
    return ids[answered:]


def name_unanswered(ids: list[str | int]) -> str:
    more = f" and {len(ids) - _IDS_NAMED} more" if len(ids) > _IDS_NAMED else ""
    return f"Unanswered: {', '.join(map(str, ids[:_IDS_NAMED]))}{more}"


def _ids(requests: bytes) -> list[str | int]:
    ids = []
    for line in requests.decode(json.detect_encoding(requests), errors="replace").split("\n"):
        with suppress(ValueError, RecursionError, LookupError, TypeError):
            fields = json.loads(line)
            request_id = fields["id"]
            is_cancel = [key for key in _KINDS_OF_LINE if fields.get(key) is not None] == ["cancel"]
            if type(request_id) in (str, int) and request_id != "" and not is_cancel:
                ids.append(request_id)
    return ids
