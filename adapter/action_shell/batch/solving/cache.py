"""The folder that the tasks on one machine share. Its locks end with their process, so a kill leaves none behind."""

from __future__ import annotations

import fcntl
import hashlib
import os
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_KEPT_SECONDS = 7 * 24 * 3600
_ROOM_BYTES = 2 << 30


class Cache:
    def __init__(self, folder: str | None, run: str) -> None:
        base = os.environ.get("XDG_CACHE_HOME", "")
        usual = Path(base if os.path.isabs(base) else os.path.expanduser("~/.cache"), "action-shell", "batch")
        self.root = Path(folder or usual).resolve()
        self.root.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._run = run

    @contextmanager
    def entry(self, kind: str, *key: object) -> Iterator[Path]:
        """A folder for this key, which is not pruned while it is in use."""
        folder = self.root / kind / digest(*key)
        folder.parent.mkdir(exist_ok=True)
        with locked(folder.with_suffix(".lock"), fcntl.LOCK_SH):
            folder.mkdir(exist_ok=True)
            os.utime(folder)
            yield folder

    def once_a_run(self, key: object, find: Callable[[], str]) -> str:
        """What `find` gave when a process of this run first asked."""
        if not self._run:
            return find()
        with self.entry("runs", self._run) as folder, locked(folder / f"{digest(key)}.lock"):
            answer = folder / digest(key)
            if not answer.exists():
                write_whole(answer, find())
            return answer.read_text(encoding="utf-8", errors="surrogateescape")

    def prune(self) -> None:
        """Removes what has been unused for a week, and then the least recently used while the disk is nearly full."""
        dated = []
        for kind in ("trees", "mirrors", "runs"):
            for lock in (self.root / kind).glob("*.lock"):
                with suppress(FileNotFoundError):
                    dated.append((lock.with_suffix("").stat().st_mtime, lock))
        for used, lock in sorted(dated):
            if time.time() - used < _KEPT_SECONDS:
                if shutil.disk_usage(self.root).free > _ROOM_BYTES:
                    return
                if lock.parent.name == "runs":
                    continue
            with suppress(BlockingIOError), locked(lock, fcntl.LOCK_EX | fcntl.LOCK_NB):
                remove(lock.with_suffix(""))


@contextmanager
def locked(path: Path, how: int = fcntl.LOCK_EX) -> Iterator[int]:
    with open(path, "ab") as file:
        fcntl.flock(file, how)
        yield file.fileno()


def digest(*parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:24]


def write_whole(path: Path, text: str) -> None:
    """The caller holds a lock that covers `path`."""
    draft = path.with_suffix(".new")
    draft.write_text(text, encoding="utf-8", errors="surrogateescape")
    draft.replace(path)


def remove(path: Path) -> None:
    """Also with read-only folders in it. It is renamed first, so that a kill never leaves a part under its name."""
    if path.is_symlink() or not path.is_dir():
        path.unlink(missing_ok=True)
        return
    doomed = path.with_name(f".{path.name}.removed")
    _remove_tree(doomed)
    path.rename(doomed)
    _remove_tree(doomed)


def _remove_tree(path: Path) -> None:
    shutil.rmtree(path, ignore_errors=True)
    if not path.exists():
        return
    path.chmod(0o700)
    for parent, folders, _ in os.walk(path):
        for folder in (Path(parent, name) for name in folders):
            if not folder.is_symlink():
                folder.chmod(0o700)
    shutil.rmtree(path)
