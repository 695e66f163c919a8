"""Anthropic's built-in text editor tool, mapped onto actions. Arguments that it does not know pass through."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping

from ..values import Event, Json, rejection

NAMES = ("str_replace_based_edit_tool", "str_replace_editor")

Act = Callable[[str, Json], Event]


def perform(given: object, act: Act) -> Event:
    if not isinstance(given, Mapping):
        return _invalid("The arguments must be a JSON object with `command` and `path`.")
    arguments = {name: value for name, value in given.items() if value is not None}
    match arguments.pop("command", None):
        case "view":
            return _view(arguments, act)
        case "str_replace":
            return act("patch", arguments)
        case "create":
            if "file_text" not in arguments:
                return _invalid("`create` needs `file_text`, the whole content of the file.")
            return act("write", {"content": arguments.pop("file_text"), **arguments})
        case "insert":
            return _insert(arguments, act)
    return _invalid("`command` must be view, str_replace, create or insert.")


def _view(arguments: Json, act: Act) -> Event:
    span = {}
    if (view_range := arguments.pop("view_range", None)) is not None:
        ends = [_integer(end) for end in view_range] if isinstance(view_range, list | tuple) else []
        match ends:
            case [int(first), -1] if first >= 1:
                span = {"line": first}
            case [int(first), int(last)] if 1 <= first <= last:
                span = {"line": first, "lines": last - first + 1}
            case _:
                return _invalid("`view_range` must be [first, last], counted from 1; -1 as last means the end.")
    event = act("read", {"numbers": True, **span, **arguments})
    return act("list", {"depth": 2, **arguments}) if event.code == "not_a_file" else event


def _insert(arguments: Json, act: Act) -> Event:
    path = arguments.pop("path", None)
    after = _integer(arguments.pop("insert_line", None))
    text = arguments.pop("insert_text" if "insert_text" in arguments else "new_str", None)
    if not isinstance(path, str) or not isinstance(text, str) or after is None or after < 0:
        return _invalid(
            "`insert` needs `path`, `insert_text` and `insert_line`, the line to insert after (0: the top)."
        )
    # A hunk at line 0 would also make a missing file, and so hide a wrong path.
    if after == 0 and (probe := act("list", {"path": path})).code == "not_found":
        return probe
    return act("patch", {**arguments, "diff": _insertion_diff(path, after, text)})


def _insertion_diff(path: str, after: int, text: str) -> str:
    without_last_newline = re.sub(r"\r?\n\Z", "", text)
    lines = re.split(r"\r?\n", without_last_newline)
    names = f"--- {_quoted('a/', path)}\n+++ {_quoted('b/', path)}\n"
    hunk_header = f"@@ -{after},0 +{after + 1},{len(lines)} @@\n"
    return names + hunk_header + "".join(f"+{line}\n" for line in lines)


def _quoted(side: str, path: str) -> str:
    """Git's quoting, so that no name can add lines to the diff."""
    prefix = "" if path.startswith("/") else side
    escaped = re.sub(r'[\x00-\x1f"\\\x7f]', lambda found: f"\\{ord(found[0]):03o}", path)
    return f'"{prefix}{escaped}"'


def _integer(value: object) -> int | None:
    if isinstance(value, int | str) and re.fullmatch(r"-?[0-9]{1,18}", str(value)):
        return int(value)
    return None


def _invalid(message: str) -> Event:
    return rejection("invalid_arguments", message)
