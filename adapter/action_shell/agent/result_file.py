"""The file that holds a run's result."""

from __future__ import annotations

import errno
import json
import os
from contextlib import suppress

from ..values import Json, StrPath

STDOUT = "/dev/stdout"


class ResultFile:
    """Says `failed` from the start, so that a bad path shows at once and a kill leaves no older verdict standing.

    The file may lie in the workspace, where a command could put a symlink in its place. So its folder is held
    open, and the file is replaced, never written through.
    """

    def __init__(self, path: StrPath, initial: Json) -> None:
        self._path = path
        self._folder: int | None = None
        if os.path.isdir(path):
            raise IsADirectoryError(errno.EISDIR, os.strerror(errno.EISDIR), os.fspath(path))
        is_stream = os.fspath(path) == STDOUT or (os.path.exists(path) and not os.path.isfile(path))
        if not is_stream:
            folder, self._name = os.path.split(os.path.realpath(path))
            os.makedirs(folder, exist_ok=True)
            self._folder = os.open(folder, os.O_RDONLY)
            try:
                self._replace(initial)
            except OSError as error:
                os.close(self._folder)
                raise OSError(error.errno, error.strerror, os.fspath(path)) from None

    def finish(self, content: Json) -> None:
        if self._folder is None:  # a pipe or a device
            with open(self._path, "ab") as stream:
                stream.write(_encode(content))
            return
        try:
            self._replace(content)
        finally:
            os.close(self._folder)

    def _replace(self, content: Json) -> None:
        draft = f".result-{os.urandom(6).hex()}"
        descriptor = os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o666, dir_fd=self._folder)
        try:
            with open(descriptor, "wb") as file:
                file.write(_encode(content))
            os.replace(draft, self._name, src_dir_fd=self._folder, dst_dir_fd=self._folder)
        finally:
            with suppress(FileNotFoundError):
                os.unlink(draft, dir_fd=self._folder)


def _encode(content: Json) -> bytes:
    return json.dumps(content, indent=2, ensure_ascii=False, default=str).encode(errors="backslashreplace") + b"\n"
