"""All the tasks of a batch, checked before any work and then kept on disk, so that memory holds only their ids."""

from __future__ import annotations

import hashlib
import json
import os
import pickle
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..values import Json, StrPath
from .task import BatchTask
from .task_fields import folder_key, known_fields, make_task
from .task_file import read_values


@dataclass(frozen=True)
class Entry:
    task: BatchTask
    digest: str
    """Of the task as it was written, to tell later whether it has been edited."""
    configs: dict[str, bytes]


class TaskList:
    """Later edits to the file do not reach it. Only one loop may go over it at a time."""

    def __init__(self, tasks: StrPath | Iterable[Json]) -> None:
        self._spool = tempfile.TemporaryFile()  # noqa: SIM115
        self._count = 0
        try:
            if isinstance(tasks, str | os.PathLike):
                # A pipe has no folder of its own.
                is_file = os.path.isfile(tasks) and not os.fspath(tasks).startswith("/dev/")
                self._fill(read_values(tasks), os.path.dirname(os.path.abspath(tasks)) if is_file else os.getcwd())
            else:
                self._fill(((f"task {number}", task) for number, task in enumerate(tasks, 1)), os.getcwd())
            if not self._count:
                raise ValueError(f"there are no tasks in {tasks}")
        except BaseException:
            self.close()
            raise

    def _fill(self, values: Iterable[tuple[str, Any]], folder: str) -> None:
        seen: set[str] = set()
        for place, value in values:
            try:
                fields = known_fields(value)
                task = make_task(fields, folder)
                if folder_key(task.id) in seen:
                    raise ValueError(f"an earlier task has the id {task.id!r} too, if case is ignored")
                configs = {task.config: Path(task.config).read_bytes()} if task.config else {}
            except OSError as error:
                raise ValueError(f"{place}: cannot read the config {error.filename}: {error.strerror}") from None
            except ValueError as error:
                raise ValueError(f"{place}: {error}") from None
            seen.add(folder_key(task.id))
            digest = hashlib.sha256(json.dumps(fields, sort_keys=True).encode()).hexdigest()[:16]
            pickle.dump(Entry(task, digest, configs), self._spool)
            self._count += 1

    def __len__(self) -> int:
        return self._count

    def __iter__(self) -> Iterator[Entry]:
        self._spool.seek(0)
        for _ in range(self._count):
            yield pickle.load(self._spool)

    def close(self) -> None:
        self._spool.close()
