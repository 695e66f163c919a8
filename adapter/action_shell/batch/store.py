"""A batch's folder of results.

`ID/attempt-N/` appears whole or not at all, and is the record. `ID/result.json`, `ID/patch.diff` and the two lists
follow from the attempts, and are made again if a crash left them behind.
"""

from __future__ import annotations

import fcntl
import json
import os
import re
import shutil
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

from ..values import Json, StrPath
from . import durable
from .outcome import CLASSES, Outcome
from .task import BatchTask

RESULTS = "results.jsonl"
PREDICTIONS = "predictions.jsonl"
PAGE = "report.html"
SUMMARY = "summary.json"
OWN_FILES = (RESULTS, PREDICTIONS, PAGE, SUMMARY)
"""Beside the tasks' folders. Our other files there start with a dot."""
RESULT = "result.json"
PATCH = "patch.diff"

_ATTEMPT = re.compile(r"attempt-([1-9][0-9]*)")
_LOCK = ".lock"
_RESERVE_BYTES = 16 << 20
_LONG_FIELDS = ("evidence", "proof", "files")


class Store:
    """One driver at a time has it open."""

    def __init__(self, folder: StrPath) -> None:
        self.folder = Path(folder).absolute()
        self.folder.mkdir(parents=True, exist_ok=True)
        self._lock = (self.folder / _LOCK).open("ab")
        try:
            fcntl.flock(self._lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            self._lock.close()
            raise ValueError(f"another batch is running in {folder}; wait for it, or name another folder") from None

    def close(self) -> None:
        self.release_reserve()
        self._lock.close()

    def hold_reserve(self) -> None:
        """Sets space aside, so that work which is already paid for can be saved when the disk fills."""
        with suppress(OSError):
            room = min(_RESERVE_BYTES, shutil.disk_usage(self.folder).free // 4)
            with (self.folder / ".reserve").open("wb") as file:
                file.writelines([bytes(1 << 16)] * (room >> 16))

    def release_reserve(self) -> None:
        (self.folder / ".reserve").unlink(missing_ok=True)

    def check_free(self, task: BatchTask) -> None:
        """Refuses a task whose folder is somebody else's."""
        if os.path.realpath(self.folder) == task.repo:
            raise ValueError(
                f"{self.folder} is the repository of the task {task.id!r}; name a new folder for the results"
            )
        path = self.folder / task.id
        if os.path.lexists(path):
            names = os.listdir(path) if path.is_dir() else None
            if names is None or (names and not any(_ATTEMPT.search(name) for name in names)):
                raise ValueError(f"{path} is in the way of the task {task.id!r}; name a new folder for the results")

    def attempts(self, id: str) -> dict[int, Json]:
        """The finished ones, in order."""
        try:
            numbers = [int(found[1]) for name in os.listdir(self.folder / id) if (found := _ATTEMPT.fullmatch(name))]
        except FileNotFoundError:
            return {}
        return {n: record for n in sorted(numbers) if (record := _read(self.folder / id / f"attempt-{n}" / RESULT))}

    def save(self, outcome: Outcome, notes: Json) -> None:
        """Replaces any earlier attempt of the same number, whose cost still counts as spent."""
        place = self.folder / outcome.id / f"attempt-{outcome.attempt}"
        draft, old = (place.with_name(f".{place.name}.{kind}") for kind in ("draft", "old"))
        record = outcome.to_dict(files=False) | notes | {"files": sorted(outcome.files)}
        del record["patch"]
        if earlier := _read(place / RESULT):
            is_same = earlier.get("round") == record.get("round")  # Ctrl-C came as it was being saved
            record["earlier_cost"] = earlier.get("earlier_cost", 0) if is_same else spent_on(earlier)
        files = outcome.files | {PATCH: outcome.patch.encode(errors="surrogateescape"), RESULT: _document(record)}
        for stale in (draft, old):
            shutil.rmtree(stale, ignore_errors=True)
        for name, content in files.items():
            if os.path.isabs(name) or ".." in Path(name).parts:
                raise ValueError(f"the task {outcome.id!r} returned a file outside its folder: {name!r}")
            (draft / name).parent.mkdir(parents=True, exist_ok=True)
            durable.replace(draft / name, content)
        with suppress(FileNotFoundError):
            place.rename(old)
        draft.rename(place)
        durable.sync_folder(place.parent)
        durable.sync_folder(self.folder)
        shutil.rmtree(old, ignore_errors=True)

    def settle(self, id: str) -> Json:
        """Makes a task's result from its attempts, and returns it. Files that are right already are not touched."""
        attempts = self.attempts(id)
        number = min(attempts, key=lambda n: _rank(attempts[n]["class"]))
        costs = [record["cost"] for record in attempts.values() if record.get("cost") is not None]
        result: Json = attempts[number] | {
            "folder": f"{id}/attempt-{number}",
            "attempts": [record["class"] for record in attempts.values()],
            "cost": sum(costs) if costs else None,
            "seconds": sum(record.get("seconds", 0) for record in attempts.values()),
            "test_seconds": sum(record.get("test_seconds", 0) for record in attempts.values()),
        }
        stored = self.result(id)
        if stored and stored | result == stored and (self.folder / id / PATCH).exists():
            return stored
        durable.replace(self.folder / id / PATCH, (self.folder / result["folder"] / PATCH).read_bytes())
        durable.replace(self.folder / id / RESULT, _document(result))
        return result

    def annotate(self, id: str, notes: Json) -> Json:
        """Adds fields of its own to a task's result, such as its branch. They last until the task is done again."""
        stored = self.result(id) or {}
        if (result := stored | notes) != stored:
            durable.replace(self.folder / id / RESULT, _document(result))
        return result

    def result(self, id: str) -> Json | None:
        """The chosen attempt's fields but its patch. `files` names what lies in `folder`."""
        return _read(self.folder / id / RESULT)

    def patch(self, id: str) -> str:
        return (self.folder / id / PATCH).read_bytes().decode(errors="surrogateescape")

    def outcome(self, id: str) -> Outcome:
        """A finished task's, without the contents of its files."""
        return Outcome.from_dict((self.result(id) or {}) | {"patch": self.patch(id)})

    def ids(self) -> list[str]:
        """A folder that we may not enter, such as a volume's `lost+found`, is no task's."""
        folders = (entry for entry in os.scandir(self.folder) if entry.is_dir() and os.access(entry, os.X_OK))
        return sorted(entry.name for entry in folders if entry.name[0] != ".")

    def results(self) -> Iterator[Json]:
        """Of every finished task in the folder, one at a time."""
        for id in self.ids():
            if (result := self.result(id)) and result.get("id") == id and (self.folder / id / PATCH).exists():
                yield result

    def add_to_lists(self, result: Json) -> None:
        for name, line in self._lines(result).items():
            durable.append(self.folder / name, line)

    def rewrite_lists(self, leave_out: Callable[[str], bool] = lambda _: False) -> None:
        with durable.replacing(self.folder / RESULTS) as one, durable.replacing(self.folder / PREDICTIONS) as other:
            for result in self.results():
                if not leave_out(result["id"]):
                    lines = self._lines(result)
                    one.write(lines[RESULTS])
                    other.write(lines[PREDICTIONS])

    def _lines(self, result: Json) -> dict[str, bytes]:
        prediction = {
            "instance_id": result["id"],
            "model_name_or_path": result.get("model") or "action-shell",
            "model_patch": self.patch(result["id"]),
        }
        brief = {name: value for name, value in result.items() if name not in _LONG_FIELDS}
        return {RESULTS: json.dumps(brief).encode() + b"\n", PREDICTIONS: json.dumps(prediction).encode() + b"\n"}


def holds_a_batch(folder: Path) -> bool:
    """An archive of the results may have left out the lock."""
    return (folder / _LOCK).exists() or any(folder.glob(f"*/attempt-*/{RESULT}"))


def spent_on(attempt: Json) -> float:
    return float((attempt.get("cost") or 0) + attempt.get("earlier_cost", 0))


def _rank(class_: str) -> int:
    """A solved attempt speaks for its task, and our own trouble does only if there was nothing else."""
    return {"solved": 0, "infrastructure": 2}.get(class_, 1)


def _document(record: Json) -> bytes:
    return json.dumps(record, indent=2).encode() + b"\n"


def _read(path: Path) -> Json | None:
    try:
        record = json.loads(path.read_bytes())
    except (FileNotFoundError, NotADirectoryError, ValueError):
        return None
    return record if isinstance(record, dict) and record.get("class") in CLASSES else None
