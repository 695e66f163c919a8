"""The caller's code at fixed points of a run."""

from __future__ import annotations

import inspect
from collections.abc import Mapping
from typing import Literal, get_args

from ..values import ToolCall

HookName = Literal[
    "before_run",
    "after_run",
    "before_turn",
    "after_turn",
    "before_action",
    "after_action",
    "before_compaction",
    "on_failure",
]


class Hooks:
    """Calls whichever of the hooks the caller's object has."""

    def __init__(self, target: object = None) -> None:
        self._target = target
        # A guard that is never called, or never awaited, would let everything through in silence.
        is_misplaced = isinstance(target, Mapping | list | tuple) or inspect.isroutine(target)
        if is_misplaced and not any(map(self.has, get_args(HookName))):
            raise TypeError(f"hooks must be an object with any of these methods: {', '.join(get_args(HookName))}")
        for name in filter(self.has, get_args(HookName)):
            if inspect.iscoroutinefunction(getattr(target, name)):
                raise TypeError(f"the hook {name} is async, but a run calls its hooks synchronously")

    def has(self, name: HookName) -> bool:
        return getattr(self._target, name, None) is not None

    def call(self, name: HookName, *arguments: object) -> object:
        return getattr(self._target, name)(*arguments) if self.has(name) else None

    def refusal(self, call: ToolCall) -> str | None:
        """What to tell the model, if `before_action` refuses this call."""
        reason = self.call("before_action", call)
        if not reason:
            return None
        refused = "The operator refused this call, so it was not run"
        return f"{refused}: {reason}" if isinstance(reason, str) else f"{refused}."
