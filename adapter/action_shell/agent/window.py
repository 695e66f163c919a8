"""Keeps a conversation inside the model's context window.

Any change to the history costs the provider's cache, so it is made rarely and in bulk: nothing goes until the window
is nearly full, and then enough goes to leave room for many turns.
"""

from __future__ import annotations

import json
from collections.abc import Sequence
from typing import Any

from ..providers.images import as_counted, image_of
from ..providers.transcript import Entry, ModelTurn, Transcript, UserMessage
from ..providers.wire import WireFormat
from ..values import Json
from . import handoff
from .attempt import Attempt
from .result import MODEL_FAILED
from .routing import ModelGaveOut
from .staleness import clip, clipped, outlined, without_images, without_stale

_FULL = 0.85  # of the window; the rest is for the reply, and for error in the estimate
_KEPT = 0.2  # of the room that the first message and the tools leave: what older turns are cut down to
_MOST_KEPT = 0.4  # if their bare outline takes more than this, a brief replaces it
_AFTER_OVERFLOW = 0.75  # of a refused request: the next guess at the window
_USUAL_DENSITY = 1 / 4  # tokens for each byte
_UNCOUNTED_DENSITY = 1 / 3  # for text that the provider has not counted yet
_LEAST_CLIP = 100  # characters

_SHORTENED = "Older results above were dropped to save room. Call again for any that you still need, and go on."
_RESTARTED = "You have been working on this task, and the history was cut to save room. This is how things stand."
_TAKE_OVER = """\
The turns above were another model's, which did not finish. Its changes are still in place: check them, and go on."""
_NO_IMAGES = "The images above could not be shown, since your provider refused them. Go on without them."
_GO_ON = "Go on with the task."


def estimate_tokens(value: object) -> int:
    return int(_bytes(value) * _USUAL_DENSITY)


class Window:
    """One model's view of the transcript, whose first entry is the task and is never changed."""

    def __init__(
        self, attempt: Attempt, transcript: Transcript, wire: WireFormat, tools: list[Any], tokens: int | None
    ) -> None:
        self._attempt = attempt
        self._transcript = transcript
        self._wire = wire
        self._tokens = tokens
        self._tool_bytes = _bytes(tools)
        self._density = _USUAL_DENSITY
        self._counted_bytes = 0
        self._sent_bytes = 0
        self._overflow = ""
        self._brief: UserMessage | None = None
        self._closing: UserMessage | None = None
        """What the last compaction put at the end. Its plan is out of date by the next."""

    def messages(self) -> list[Json]:
        """The next request's messages, after compaction if they need it."""
        messages = self._transcript.messages(self._wire)
        if self._tokens is not None and self._request_tokens(messages) > self._tokens * _FULL:
            self._compact(self._request_tokens(messages), self._tokens)
            messages = self._transcript.messages(self._wire)
        self._sent_bytes = self._tool_bytes + _bytes(messages)
        return messages

    def counted(self, input_tokens: int) -> None:
        """Learns from the provider's count of the last request. A low one is not believed: Ollama cuts in silence."""
        self._density = max(_USUAL_DENSITY, input_tokens / self._sent_bytes)
        self._counted_bytes = self._sent_bytes

    def overflowed(self, error: str) -> None:
        """The provider refused the last request as too long, so its window is smaller than was thought."""
        self._tokens = int(self._sent_bytes * self._density * _AFTER_OVERFLOW)
        self._overflow = error

    def drop_images(self) -> bool:
        """For a model that takes none, or an image that its provider cannot read. False if there were none."""
        entries = self._transcript.entries
        if not any(image_of(event) for entry in entries if isinstance(entry, ModelTurn) for event in entry.events):
            return False
        self._transcript.rewrite([*map(without_images, entries), UserMessage(_NO_IMAGES)])
        return True

    def hand_over(self) -> None:
        """Readies another model's history for this one."""
        entries = self._transcript.entries
        if any(isinstance(entry, ModelTurn) for entry in entries):
            self._transcript.rewrite([*entries, UserMessage(_TAKE_OVER)])

    def _request_tokens(self, messages: list[Json]) -> int:
        size = self._tool_bytes + _bytes(messages)
        counted = min(size, self._counted_bytes)
        return int(counted * self._density + (size - counted) * max(self._density, _UNCOUNTED_DENSITY))

    def _compact(self, before: int, window: int) -> None:
        first, *history = (entry for entry in self._transcript.entries if entry is not self._closing)
        density = max(self._density, _UNCOUNTED_DENSITY)
        fixed = self._tool_bytes + self._size([first])
        room = int(window * _FULL / density) - fixed
        if room <= 0:
            raise self._too_small(f"the task, its instructions and the tools take about {fixed * density:.0f}")
        self._attempt.hooks.call("before_compaction", before)

        # The model has not seen the results of its last turn, so they are the last to go.
        last = max((at for at, entry in enumerate(history) if isinstance(entry, ModelTurn)), default=None)
        plan = handoff.current_plan(self._attempt)
        unseen = [entry for entry in history[last:] if entry is not self._brief]
        closing = self._closing = _message(_SHORTENED, plan)
        kept = self._shortened(without_stale(history)[:last], room)
        if last is not None and kept is not None and self._size([*kept, *unseen, closing]) <= room:
            entries, how = [*kept, *unseen, closing], "Dropped older results"
        else:
            entries, how = self._restarted(unseen, plan, room), "Restarted from a brief"
        # A closing message also begins a new turn, for which no provider needs the earlier reasoning.
        self._transcript.rewrite([first, *entries])
        self._counted_bytes = 0
        after = self._request_tokens(self._transcript.messages(self._wire))
        self._attempt.result.usage.compactions += 1
        self._attempt.note(f"{how} to stay in the window: about {before} tokens became {after}.")

    def _shortened(self, entries: list[Entry], room: int) -> list[Entry] | None:
        """Outlines the oldest entries until all fit in their share of `room` bytes. None if that is not enough."""
        size = self._size(entries)
        for at, entry in enumerate(entries):
            if size <= room * _KEPT:
                break
            entries[at] = entry if entry is self._brief else outlined(entry)
            size -= self._size([entry]) - self._size([entries[at]])
        return entries if size <= room * _MOST_KEPT else None

    def _restarted(self, unseen: list[Entry], plan: str, room: int) -> list[Entry]:
        brief = handoff.brief(self._attempt)
        closing = self._closing = _message(plan, _GO_ON)
        most = room
        while most >= _LEAST_CLIP:
            opening = self._brief = _message(_RESTARTED, clip(brief, min(most, int(room * _MOST_KEPT))))
            entries = [opening, *(clipped(entry, most) for entry in unseen), closing]
            if self._size(entries) <= room:
                return entries
            most = most * 3 // 4
        # The last turn had so many calls that even their stubs do not fit.
        lost = "The results of your last calls did not fit. Make fewer calls at a time."
        entries = [_message(_RESTARTED, clip(brief, room // 4), plan, lost)]
        if self._size(entries) > room:
            raise self._too_small("the task, its instructions, the tools and the plan leave no room to work")
        return entries

    def _too_small(self, why: str) -> ModelGaveOut:
        if self._overflow:
            return ModelGaveOut(f"{MODEL_FAILED}, though the history cannot be made shorter: {self._overflow}")
        return ModelGaveOut(f"A window of {self._tokens} tokens is too small: {why}. Raise context_tokens.")

    def _size(self, entries: Sequence[Entry]) -> int:
        """In bytes, as they would be after a rewrite."""
        draft = Transcript()
        draft.rewrite(entries)
        return _bytes(draft.messages(self._wire))


def _message(*paragraphs: str) -> UserMessage:
    return UserMessage("\n\n".join(filter(None, paragraphs)))


def _bytes(value: object) -> int:
    return len(as_counted(json.dumps(value, ensure_ascii=False, default=str)).encode(errors="replace"))
