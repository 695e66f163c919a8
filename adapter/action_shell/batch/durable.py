"""Writes that survive a crash, and that leave either the old content or the new."""

from __future__ import annotations

import errno
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

FULL = (errno.ENOSPC, errno.EDQUOT)
DISK_IS_FULL = "The disk of {} is full"
"""An attempt's reason when it finds no room left. The driver looks for it."""


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """One writer at a time, since the draft's name is fixed so that a kill leaves no pile of them."""
    draft = path.with_name(f".{path.name}.draft")
    try:
        with draft.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
    sync_folder(path.parent)


def replace(path: Path, content: bytes) -> None:
    with replacing(path) as file:
        file.write(content)


def append(path: Path, line: bytes) -> None:
    """A full disk leaves no half of the line."""
    with path.open("ab", buffering=0) as file:
        size = file.tell()
        try:
            while line:
                line = line[file.write(line) :]
        except BaseException:
            file.truncate(size)
            raise


def sync_folder(folder: Path) -> None:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
