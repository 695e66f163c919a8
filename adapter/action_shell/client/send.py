"""A whole file of requests, piped through one process."""

from __future__ import annotations

import json
import os
import tempfile
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from ..values import Event, Json, ShellError, StrPath, abridged
from .channel import Channel, encode
from .launch import Launch
from .options import Options
from .process import Process
from .request_file import as_json_lines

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
    """Sends a file of requests, its bytes, or request objects, and returns the events.

    The file may be JSON Lines, a JSON array, or pretty-printed objects.

    The requests are the host's own: they go as they are, control lines and `quit` included. If the process dies or
    hangs, the `ShellError` holds the `events` so far and the ids left `unanswered`.
    """
    if isinstance(requests, str | os.PathLike):
        requests = as_json_lines(Path(requests).read_bytes())
    elif isinstance(requests, bytes):
        requests = as_json_lines(requests)
    else:
        requests = b"".join(map(encode, requests))
    events: list[Event] = []
    launch = Launch(workspace, options)
    reply_timeout = launch.reply_timeout(_ask_about_config(workspace, options))
    process = Process(launch)
    try:
        process.write(requests)
        process.end_input()
        while event := process.read(reply_timeout):
            events.append(event)
            if on_event:
                on_event(event)
        if process.close() != 0 or _ended_early(requests, events):
            raise process.fail()
    except ShellError as error:
        error.events, error.unanswered = events, unanswered_ids(requests, events)
        if error.unanswered:
            error.args = (f"{error}\n{describe_unanswered(error.unanswered)}",)
        raise
    finally:
        process.abandon(reply_timeout)
    process.log_warnings()
    return events


def _ask_about_config(workspace: StrPath, options: Options) -> Json | None:
    """The `help` event's data, if a config file might give a command more time than the options say.

    It comes from a throwaway shell, since a request of ours would show in the caller's session and shift its `seq`.
    """
    config = options.get("config")
    if options.get("reply_timeout") or not (config and os.path.isfile(config)):  # a pipe can be read only once
        return None
    # Whatever is wrong with the options, the real process reports it.
    with suppress(ShellError, OSError), tempfile.TemporaryDirectory() as state_dir:
        throwaway = options.copy()
        throwaway.update({"state_dir": state_dir, "session": None, "no_index": True})
        channel = Channel(Launch(workspace, throwaway))
        try:
            return channel.greet()
        finally:
            channel.close(log_warnings=False)
    return None


def _ended_early(requests: bytes, events: list[Event]) -> bool:
    if events:
        last = events[-1]
        # After `quit`, or a line whose id could not be read, ids may rightly be missing.
        if (last.terminal and last.ok) or last.request_id is None:
            return False
    return bool(unanswered_ids(requests, events))


def unanswered_ids(requests: bytes, events: list[Event]) -> list[str | int]:
    """Requests are answered in order, so these are the ids after the last one answered."""
    ids = _request_ids(requests)
    answered = 0
    for event in events:
        if event.request_id is not None:
            with suppress(ValueError):
                answered = ids.index(event.request_id, answered) + 1
    return ids[answered:]


def describe_unanswered(ids: list[str | int]) -> str:
    return f"Unanswered: {abridged(ids, _IDS_NAMED)}"


def _request_ids(requests: bytes) -> list[str | int]:
    ids = []
    for line in requests.decode(json.detect_encoding(requests), errors="replace").split("\n"):
        with suppress(ValueError, RecursionError, LookupError, TypeError):
            fields = json.loads(line)
            request_id = fields["id"]
            is_cancel = [key for key in _KINDS_OF_LINE if fields.get(key) is not None] == ["cancel"]
            if type(request_id) in (str, int) and request_id != "" and not is_cancel:
                ids.append(request_id)
    return ids
