"""What a run leaves behind, and the file that holds it."""

from __future__ import annotations

import errno
import json
import os
import reprlib
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Literal

from ..values import Event, Json, StrPath

State = Literal["completed", "failed", "budget_exhausted"]

STDOUT = "/dev/stdout"


@dataclass(frozen=True)
class Step:
    """A model's `reply`, an `action` that it or a proposal asked for, or a `gate` that the loop ran itself."""

    kind: Literal["reply", "action", "gate"]
    seconds: float
    """Since the run began."""
    text: str = ""
    tool: str | None = None
    arguments: Any = None
    event: Event | None = None
    proposal: str | int | None = None

    def to_dict(self) -> Json:
        fields = vars(self) | {"arguments": _storable(self.arguments), "event": self.event and self.event.to_dict()}
        return {name: value for name, value in fields.items() if value not in (None, "")}


@dataclass
class Usage:
    turns: int = 0
    actions: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    estimated: bool = False
    """A reply came without token counts, so they were worked out from its size."""
    cost: float | None = None
    seconds: float = 0.0


@dataclass
class Result:
    state: State = "failed"
    summary: str = "The run did not finish."
    """How the run ended, in the loop's words."""
    answer: str = ""
    """The model's last words, unchecked."""
    tests_pass: bool = False
    """Every gate was seen to pass after the last change."""
    changed_files: list[str] = field(default_factory=list)
    changed_by_commands: list[str] = field(default_factory=list)
    changed_test_files: list[str] = field(default_factory=list)
    diff: str = ""
    workspace: str = ""
    session: str = ""
    usage: Usage = field(default_factory=Usage)
    trace: list[Step] = field(default_factory=list)

    def to_dict(self) -> Json:
        return vars(self) | {"usage": dict(vars(self.usage)), "trace": [step.to_dict() for step in self.trace]}


class ResultFile:
    """Says `failed` from the start, so that a bad path shows at once and a kill leaves no older verdict standing.

    The file may lie in the workspace, where a command could put a symlink in its place. So its folder is held
    open, and the file is replaced, never written through.
    """

    def __init__(self, path: StrPath, at_first: Json) -> None:
        self._path = path
        self._folder: int | None = None
        if os.path.isdir(path):
            raise IsADirectoryError(errno.EISDIR, os.strerror(errno.EISDIR), os.fspath(path))
        if os.fspath(path) != STDOUT and (os.path.isfile(path) or not os.path.exists(path)):
            folder, self._name = os.path.split(os.path.realpath(path))
            os.makedirs(folder, exist_ok=True)
            self._folder = os.open(folder, os.O_RDONLY)
            try:
                self._replace(at_first)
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


def _storable(arguments: object) -> object:
    """A model's NaN or endless nesting must not spoil the file."""
    try:
        json.dumps(arguments, allow_nan=False, indent=0, default=str)
    except (ValueError, RecursionError):
        return reprlib.repr(arguments)
    return arguments


def _encode(content: Json) -> bytes:
    return json.dumps(content, indent=2, ensure_ascii=False, default=str).encode(errors="backslashreplace") + b"\n"
