"""Which attempts a start of the batch has to make."""

from __future__ import annotations

import json
import math
import uuid
from collections.abc import Collection
from contextlib import suppress

from ..values import Json
from . import durable
from .store import Store


class Selection:
    """With `only`, results are replaced one by one. A file names that round of work until it is over, and each new
    result carries the name, so a round that was interrupted does not pay again for what it has replaced."""

    def __init__(self, store: Store, attempts: int, only: Collection[str], total_cost: float) -> None:
        self._total_cost = total_cost
        self._store = store
        self._attempts = attempts
        self._only = sorted(set(only))
        self._file = store.folder / ".only"
        self.round = uuid.uuid4().hex[:12]
        if only:
            with suppress(FileNotFoundError, ValueError):
                classes, name = json.loads(self._file.read_bytes())
                self.round = name if classes == self._only else self.round
            durable.replace(self._file, json.dumps([self._only, self.round]).encode())

    def due(self, id: str, done: dict[int, Json]) -> list[int]:
        missing = [number for number in range(1, self._attempts + 1) if number not in done]
        if not self._only:
            return [number for number, record in done.items() if self._was_cut_short(record)] + missing
        was_begun = any(record.get("round") == self.round for record in done.values())
        is_named = was_begun or (self._store.result(id) or {}).get("class") in self._only

        def is_due(record: Json) -> bool:
            if record.get("round") == self.round:
                return self._was_cut_short(record)
            # Trying a solved task's failed attempts again would only raise its pass@k. Our own trouble is no attempt.
            return record["class"] in self._only and (is_named or record["class"] == "infrastructure")

        again = [number for number, record in done.items() if is_due(record)]
        return again + missing if is_named else again

    def _was_cut_short(self, attempt: Json) -> bool:
        """By a shutdown, or a limit of the batch that may be gone now, so that it says nothing of the task."""
        has_more_money = attempt.get("cut_short_by_total", math.inf) < self._total_cost
        return bool(attempt.get("disk_full") or attempt.get("interrupted") or has_more_money)

    def is_complete(self, id: str, done: dict[int, Json]) -> bool:
        """Whether a task with nothing due has a result. `only` passes over those that are half done."""
        return len(done) >= self._attempts or self._store.result(id) is not None

    def finish(self) -> None:
        if self._only:
            self._file.unlink(missing_ok=True)
