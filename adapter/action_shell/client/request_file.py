"""Requests saved as a JSON array or pretty-printed, turned into the JSON Lines that the binary reads."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator

_SPACE = re.compile(r"[\s\ufeff]*")
# No file of JSON Lines starts so: a bracket that opens objects, or an object whose next key is on another line.
# Comments and a code fence may stand before it.
_COMMENTS = r"\s*(?:(?:#|//|/\*|```).*\n\s*)*"
_DOCUMENT_START = re.compile(rf'{_COMMENTS}(\[{_COMMENTS}\{{|\{{(?:.*,)?[ \t]*[\r\n]{_COMMENTS}")')
_LINE_END = re.compile(r"[\r\n]+")
# Only the extent of each value is wanted. Its text goes on as it was written.
_DECODER = json.JSONDecoder(parse_int=str, parse_float=str)


def as_json_lines(saved: bytes) -> bytes:
    """Anything else goes as it is, so that each faulty line still gets its own event.

    Raises `ValueError` for a broken array or pretty-printed file, since to send its lines could run some of them.
    """
    text = saved.decode(json.detect_encoding(saved), errors="replace")
    try:
        values = list(_values(saved.decode(json.detect_encoding(saved))))
    except (ValueError, RecursionError) as error:
        if _DOCUMENT_START.match(text) and not _starts_with_a_whole_line(text):
            raise ValueError(f"the requests are not valid JSON ({error}), so none was sent") from None
        return saved
    is_one_array = len(values) == 1 and values[0].startswith("[")
    if not is_one_array and not any(_LINE_END.search(value) for value in values):
        return saved
    requests = (item for value in values for item in (_values(value[1:-1]) if value.startswith("[") else [value]))
    return "".join(_LINE_END.sub(" ", request) + "\n" for request in requests).encode()


def _values(text: str) -> Iterator[str]:
    """The text of each JSON value. A comma may follow each."""
    at = _after_space(text, 0)
    while at < len(text):
        end = _DECODER.raw_decode(text, at)[1]
        yield text[at:end]
        at = _after_space(text, end)
        at = _after_space(text, at + text.startswith(",", at))


def _after_space(text: str, at: int) -> int:
    space = _SPACE.match(text, at)
    return space.end() if space else at


def _starts_with_a_whole_line(text: str) -> bool:
    try:
        _DECODER.decode(_LINE_END.split(text[_after_space(text, 0) :], maxsplit=1)[0])
    except (ValueError, RecursionError):
        return False
    return True
