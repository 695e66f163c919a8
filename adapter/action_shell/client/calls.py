"""From what a model said to requests. Nothing that it says becomes a control line or ends the process."""

from __future__ import annotations

import json
import re
from collections.abc import Callable

from ..values import Event, Json, ToolCall, rejection
from . import editor

_NAME_KEYS = ("tool", "action", "name")
_CONTROL_KEYS = {"host", "approve", "cancel"}


def perform(call: ToolCall, exchange: Callable[[Json], Event]) -> Event:
    if call.cut_off:
        return rejection(
            "invalid_arguments",
            "Your reply reached its length limit inside this call, so it was not run. Send it again in smaller parts.",
        )
    arguments = call.arguments
    if call.name in editor.NAMES:

        def act(tool: str, tool_arguments: Json) -> Event:
            return exchange({"tool": tool, "arguments": tool_arguments})

        return editor.perform(_parsed(arguments), act)

    is_whole_request = arguments is None and isinstance(call.name, str) and call.name.lstrip().startswith("{")
    if is_whole_request:
        request = _parsed(call.name)
        if not isinstance(request, dict) or _CONTROL_KEYS & request.keys():
            return rejection("invalid_request", 'Send one JSON object: {"tool": NAME, "arguments": {...}}.')
        request.pop("id", None)
    else:
        blank = arguments is None or (isinstance(arguments, str) and not arguments.strip())
        request = {"tool": call.name, "arguments": {} if blank else arguments}

    if any(re.search(r"\bquit\b", str(request.get(key)), re.IGNORECASE) for key in _NAME_KEYS):
        return rejection("unknown_tool", "There is no such tool. When you have finished, reply without a tool call.")
    return exchange(request)


def _parsed(value: object) -> object:
    try:
        return json.loads(value) if isinstance(value, str) else value
    except (ValueError, RecursionError):
        return None
