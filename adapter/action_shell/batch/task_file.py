"""Reads the values of a task file one at a time, so that its size does not matter."""

from __future__ import annotations

import codecs
import json
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any, BinaryIO

from ..values import Json, StrPath

_CHUNK = 1 << 16
_SPACE = re.compile(r"[\s\ufeff]*")


def read_values(path: StrPath) -> Iterator[tuple[str, Any]]:
    """Each value of JSON Lines or of an array, with its place for a message. Either may be pretty-printed."""
    with open(path, "rb") as file:
        reader = _Reader(file)
        try:
            last_line = 0
            for number, value in enumerate(reader.values(), 1):
                which = f", task {number}" if reader.start_line == last_line else ""
                last_line = reader.start_line
                yield f"{path}, line {last_line}{which}", value
        except ValueError as error:
            raise ValueError(f"{path}, line {reader.start_line}: {error}") from None


class _Reader:
    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self._decoder: codecs.IncrementalDecoder | None = None
        self._json = json.JSONDecoder(object_pairs_hook=_without_repeats)
        self._text = ""
        self._line = self.start_line = 1

    def values(self) -> Iterator[Any]:
        while self._peek():
            if not self._take("["):
                yield self._value()
                self._take(",")
                continue
            while not self._take("]"):
                if not self._peek():
                    raise ValueError("the file ends before the array's closing `]`")
                yield self._value()
                if not self._take(",") and self._peek() not in ("]", ""):
                    raise ValueError("a comma is missing before this task")

    def _value(self) -> Any:
        while True:
            try:
                value, end = self._json.raw_decode(self._text)
            except RecursionError:
                raise ValueError("this is nested too deeply to be a task") from None
            except json.JSONDecodeError as error:
                # No token spans lines, so more text cannot mend a fault on a line that has ended.
                if "\n" in self._text[error.pos :] or not self._read_more():
                    at = f"line {self._line + error.lineno - 1}, " if error.lineno > 1 else ""
                    problem = error.msg.removesuffix(" at").removesuffix(" starting")
                    hint = _hint(self._text[: error.pos], self._text[error.pos :])
                    problem = f"{problem}, at {at}column {error.colno}"
                    raise ValueError(f"this is not valid JSON ({problem}){hint}") from None
            else:
                self._drop(end)
                return value

    def _take(self, mark: str) -> bool:
        if found := self._peek() == mark:
            self._drop(1)
        return found

    def _peek(self) -> str:
        while True:
            space = _SPACE.match(self._text)
            self._drop(space.end() if space else 0)
            self.start_line = self._line
            if self._text or not self._read_more():
                return self._text[:1]

    def _drop(self, length: int) -> None:
        self._line += self._text.count("\n", 0, length)
        self._text = self._text[length:]

    def _read_more(self) -> bool:
        chunk = self._file.read(max(_CHUNK, len(self._text)))
        self._decoder = self._decoder or codecs.getincrementaldecoder(json.detect_encoding(chunk))()
        try:
            self._text += self._decoder.decode(chunk, final=not chunk)
        except UnicodeDecodeError as error:
            self.start_line = self._line + self._text.count("\n") + error.object.count(b"\n", 0, error.start)
            raise ValueError(f"this is not {error.encoding.upper()} text; save the file as UTF-8") from None
        return bool(chunk)


def _hint(before: str, rest: str) -> str:
    if rest.startswith(("#", "//", "/*", "```")):
        return "; remove the comment or code fence"
    return "; remove the last comma" if before.rstrip().endswith(",") and rest.startswith(("}", "]")) else ""


def _without_repeats(pairs: list[tuple[str, Any]]) -> Json:
    fields = dict(pairs)
    if len(fields) < len(pairs):
        [(name, _)] = Counter(name for name, _ in pairs).most_common(1)
        raise ValueError(f"the field `{name}` is given twice")
    return fields
