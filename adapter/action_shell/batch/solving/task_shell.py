"""A shell that remembers what an attempt is classed by."""

from __future__ import annotations

import threading
from collections.abc import Mapping
from typing import TYPE_CHECKING

from ...client.options import Options
from ...client.shell import Shell
from ...values import Event, ShellError, StrPath, ToolCall
from .verdict import TaskEnded, first_line

if TYPE_CHECKING:
    from typing_extensions import Unpack

_REFUSED = 2


class TaskShell(Shell):
    def __init__(self, workspace: StrPath, **options: Unpack[Options]) -> None:
        self.last_proof: Event | None = None
        self.command_seconds = 0.0
        try:
            super().__init__(workspace, **options)
        except ShellError as error:
            if error.returncode != _REFUSED:
                raise
            reason = f"The task's options or config were refused: {first_line(error.stderr)}"
            raise TaskEnded("setup_failed", reason, error.stderr) from error

    def call(self, tool: str | ToolCall, arguments: object = None, *, stop: threading.Event | None = None) -> Event:
        return self._timed(super().call(tool, arguments, stop=stop))

    def host(
        self, tool: str, arguments: Mapping[str, object] | None = None, *, stop: threading.Event | None = None
    ) -> Event:
        event = self._timed(super().host(tool, arguments, stop=stop))
        if tool == "verify":
            self.last_proof = event
        return event

    def _timed(self, event: Event) -> Event:
        self.command_seconds += (event.data.get("command_ms") or event.data.get("duration_ms") or 0) / 1000
        return event
