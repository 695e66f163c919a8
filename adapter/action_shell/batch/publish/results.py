"""Publishes a batch's solved tasks, and notes in each result how far that got."""

from __future__ import annotations

import logging
from collections.abc import Callable, Iterable
from dataclasses import asdict

from ...values import Json
from ..progress import plain
from ..store import Store
from ..task_list import Entry
from .description import UNCOMMITTED
from .publisher import Publication, Publisher

_EDITED = "the task was edited after it was solved; undo the edit, or remove the task's folder to run it again"
_log = logging.getLogger("action_shell")


def publish_solved(
    results: Iterable[tuple[Entry, Json]], store: Store, publisher: Publisher, show: Callable[[str], None]
) -> int:
    """Returns how many failed. What is published already is passed over, since a person may have changed it since."""
    failed = waiting = 0
    goal = "pull_request" if publisher.pr else "branch"
    for entry, result in results:
        id = entry.task.id
        if result["class"] != "solved" or result.get("publication", {}).get(goal):
            continue
        if result.get("digest") == entry.digest:
            done = publisher.publish(entry.task, store.outcome(id))
        else:
            done = Publication(**result.get("publication", {}) | {"error": _EDITED, "over_limit": False})
        store.annotate(id, {"publication": asdict(done)})
        if not done.error:
            show(f"{id}: {done.pull_request or f'branch {done.branch} in {done.repository}'}")
            if result.get("has_uncommitted"):
                _log.warning("%s: %s", id, UNCOMMITTED)
        elif done.over_limit:
            waiting += 1
            if waiting == 1:
                _log.warning("%s", plain(f"{id} has no pull request yet: {done.error}"))
        else:
            failed += 1
            _log.warning("%s", plain(f"{id} is solved but not published: {done.error}"))
    if waiting > 1:
        _log.warning("In all, %d tasks wait for the daily limit.", waiting)
    return failed
