"""A conversation in no provider's format, which can be written out in any of them."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from ..values import Event, Json
from .wire import Reply, WireFormat


@dataclass(frozen=True)
class UserMessage:
    text: str


@dataclass(frozen=True)
class ModelTurn:
    """A reply with an event for each of its calls. They are one entry, so no call can lose its result."""

    reply: Reply
    events: Sequence[Event] = ()


Entry = UserMessage | ModelTurn


class Transcript:
    """Between rewrites, entries are only added, so each request extends the one before, as providers' caches need."""

    def __init__(self) -> None:
        self._entries: list[Entry] = []
        self._call_ids: set[str] = set()
        self._written: dict[str, list[list[Json]]] = {}
        """For each format, the messages of each entry that has been written in it."""

    def add(self, entry: Entry) -> None:
        self._entries.append(entry)

    @property
    def entries(self) -> Sequence[Entry]:
        return tuple(self._entries)

    def rewrite(self, entries: Sequence[Entry]) -> None:
        """Replaces the history. Reasoning is left out: it is signed for one model, and for what came before it."""
        self._entries = [
            replace(entry, reply=replace(entry.reply, format="", native=[])) if isinstance(entry, ModelTurn) else entry
            for entry in entries
        ]
        self._written.clear()

    def messages(self, wire: WireFormat) -> list[Json]:
        written = self._written.setdefault(wire.name, [])
        for entry in self._entries[len(written) :]:
            written.append(self._write(entry, wire))
        return [message for messages in written for message in messages]

    def assign_id(self, wanted: str) -> str:
        """Some servers repeat their call ids or send none, and then refuse such a history."""
        while not wanted or wanted in self._call_ids:
            wanted = f"call{os.urandom(3).hex()[:5]}"  # nine letters and digits suit the strictest of them
        self._call_ids.add(wanted)
        return wanted

    def _write(self, entry: Entry, wire: WireFormat) -> list[Json]:
        if isinstance(entry, UserMessage):
            return [wire.user_message(entry.text)]
        reply = entry.reply
        if reply.format == wire.name:
            calls, messages = reply.calls, reply.native
        else:
            # One provider's ids, reasoning and signatures mean nothing to another.
            calls = [replace(call, id=self.assign_id(""), name=_portable_name(call.name)) for call in reply.calls]
            messages = wire.model_messages(reply.text if reply.text.strip() else "", calls)
        answered = list(zip(calls, entry.events, strict=True))
        return messages + wire.result_messages(answered) if answered else messages


def _portable_name(name: object) -> str:
    """A local model may call anything, and the hosted APIs refuse a history with such a name in it."""
    return re.sub(r"[^A-Za-z0-9_-]", "_", str(name))[:64] or "unnamed"
