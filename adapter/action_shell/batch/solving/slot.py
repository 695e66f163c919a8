"""The place where one attempt works. The next attempt resets its forks, which is quicker than making them again."""

from __future__ import annotations

import fcntl
import itertools
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from ...agent.workspace_copy import fork
from ...values import ShellError, StrPath
from .cache import Cache, locked, remove


class Slot:
    def __init__(self, folder: Path, lock: int, binary: StrPath | None) -> None:
        self.folder = folder
        self.lock = lock
        self.state = folder / "state"
        self._binary = binary

    def fork(self, tree: Path, use: str) -> Path:
        """An exact copy of `tree`. Each use has a folder of its own."""
        parent = self.folder / use
        copy = parent / tree.name
        if copy.exists():
            with suppress(ValueError, ShellError):  # it is another tree's fork, or cannot be brought back
                return fork(tree, copy, reset=True, state_dir=self.state, binary=self._binary)
        remove(parent)
        remove(self.state / "baselines")
        parent.mkdir()
        return fork(tree, copy, state_dir=self.state, binary=self._binary)


@contextmanager
def free_slot(cache: Cache, binary: StrPath | None) -> Iterator[Slot]:
    slots = cache.root / "slots"
    slots.mkdir(exist_ok=True)
    with ExitStack() as stack:
        for number in itertools.count():
            with suppress(BlockingIOError):
                lock = stack.enter_context(locked(slots / f"{number}.lock", fcntl.LOCK_EX | fcntl.LOCK_NB))
                break
        slot = Slot(slots / str(number), lock, binary)
        tidy = slot.folder / "tidy"
        # After a kill, the last attempt's commands may still be ending, so its folders are not used again.
        if not tidy.exists():
            remove(slot.folder)
            slot.folder.mkdir()
        tidy.unlink(missing_ok=True)
        yield slot
        with suppress(OSError):
            remove(slot.state / "sessions")
            tidy.touch()
