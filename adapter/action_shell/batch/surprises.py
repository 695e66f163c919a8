"""What a start of a batch finds that its user may not expect, and would otherwise learn late or never."""

from __future__ import annotations

import logging
import os

from ..values import Json, abridged
from .task_list import Entry
from .urls import is_url

_SHOWN = 5
_log = logging.getLogger("action_shell")


class Surprises:
    def __init__(self, model: str | None, *, is_local: bool) -> None:
        self._model = model
        self._is_local = is_local
        self._earlier_models: set[str] = set()
        self._needing_a_model: list[str] = []
        self._ids: dict[str, list[str]] = {}
        """By the warning that is about them."""

    def look_at(self, entry: Entry, done: dict[int, Json], due: list[int]) -> None:
        task = entry.task
        self._earlier_models.update(filter(None, (record.get("model") for record in done.values())))
        kept = [record for number, record in done.items() if number not in due]
        warnings = []
        if any(record.get("digest") != entry.digest for record in kept):
            warnings.append("These tasks were edited after they ran, and only --only CLASS runs them again")
        if self._model and task.task:
            others = {each.get("model") for each in kept if each.get("solved_by") != "recipes"} - {self._model}
            warnings += [
                f"These tasks keep results that were made with {other or 'no model'}, not {self._model}. "
                "Use --only CLASS, or another --out"
                for other in others
            ]
        if due and self._is_local and not is_url(task.repo) and not os.path.isdir(task.repo):
            warnings.append("These tasks will fail, since their `repo` is neither a folder nor a git URL")
        for warning in warnings:
            self._ids.setdefault(warning, []).append(task.id)
        was_asked = any(record.get("turns") for record in done.values())
        if due and task.task and not self._model and (was_asked or not task.recipes):
            self._needing_a_model.append(task.id)

    def tell(self) -> None:
        # They would end as `no_change`, in place of results that were paid for or are still to come.
        if self._needing_a_model and self._earlier_models:
            raise ValueError(
                f"this batch was begun with {min(self._earlier_models)}, so give --model again; "
                f"these tasks need it: {abridged(self._needing_a_model, _SHOWN)}"
            )
        for warning, ids in self._ids.items():
            _log.warning("%s: %s", warning, abridged(ids, _SHOWN))
