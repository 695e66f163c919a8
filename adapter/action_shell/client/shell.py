"""A session with the binary."""

from __future__ import annotations

import inspect
import json
import subprocess
import threading
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from ..providers.convert import tool_calls, tool_results
from ..providers.table import tool_format
from ..providers.wire import Format
from ..values import Event, ShellError, StrPath, ToolCall
from . import calls
from .channel import Channel, host_request
from .launch import Launch
from .options import Options
from .process import exit_error

if TYPE_CHECKING:
    from typing_extensions import Self, Unpack


class Shell:
    """A running `action-shell` on one workspace. Threads may share it; their calls take turns.

    `approve` is given each event that is held as `approval_required`, and says whether to go ahead.
    """

    def __init__(
        self, workspace: StrPath = ".", *, approve: Callable[[Event], bool] | None = None, **options: Unpack[Options]
    ) -> None:
        self._approve = approve
        self._launch = Launch(workspace, options)
        self._schemas: dict[str, bytes] = {}
        self._channel = Channel(self._launch)
        try:
            help_data = self._channel.greet()
            self.workspace = Path(help_data["workspace"])
            self.session: str = help_data["session"]
            """The name that `undo`, `report` and `session=` take."""
            self.gates: tuple[str, ...] = tuple(help_data["gates"])
            """The commands that must pass before a task is done."""
        except BaseException:
            self.close()
            raise

    def tools(self, format: Format | Literal["json-schema"] = "json-schema") -> list[Any]:
        """Definitions of the tools that the policy allows, ready for the provider's SDK."""
        if format not in self._schemas:
            self._schemas[format] = self._fetch_schema(tool_format(format))
        return list(json.loads(self._schemas[format]))

    def call(self, tool: str | ToolCall, arguments: object = None, *, stop: threading.Event | None = None) -> Event:
        """Runs one action for a model. `arguments` is a mapping or raw JSON text. Setting `stop` cancels it."""
        call = tool if isinstance(tool, ToolCall) else ToolCall("", tool, arguments)
        event = calls.perform(call, lambda request: self._channel.exchange(request, stop))
        return self._ask_if_held(event, stop)

    def answer(self, format: Format, response: object) -> list[Any]:
        """Runs a response's tool calls in order. Returns the messages to append: none if it made no call."""
        return tool_results(format, [(call, self.call(call)) for call in tool_calls(format, response)])

    def host(
        self, tool: str, arguments: Mapping[str, object] | None = None, *, stop: threading.Event | None = None
    ) -> Event:
        """Runs any tool that edits no file for you, outside the model's budget and tool permissions."""
        event = self._channel.exchange(host_request(tool, arguments), stop)
        return self._ask_if_held(event, stop)

    def approve(self, held: Event, *, stop: threading.Event | None = None) -> Event:
        """Runs a request that was held as `approval_required`, once, as it was previewed."""
        return self._channel.exchange({"approve": held.request_id}, stop)

    def cancel(self) -> None:
        """From another thread: ends the running action, whose call then returns the code `cancelled`."""
        self._channel.cancel()

    def close(self) -> None:
        self._channel.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _fetch_schema(self, format: str) -> bytes:
        argv = self._launch.schema_argv(format)
        timeout = self._channel.reply_timeout
        try:
            done = subprocess.run(argv, input=b"", capture_output=True, cwd=self._launch.cwd, timeout=timeout)
        except (OSError, subprocess.TimeoutExpired) as error:
            raise ShellError(f"action-shell gave no tool definitions: {error}") from error
        if done.returncode:
            raise exit_error(done.returncode, done.stderr)
        return done.stdout

    def _ask_if_held(self, event: Event, stop: threading.Event | None) -> Event:
        if event.code != "approval_required" or self._approve is None:
            return event
        decision = self._approve(event)
        if inspect.iscoroutine(decision):  # it is truthy, and would approve everything
            decision.close()
            raise TypeError("an async `approve` needs AsyncShell")
        return self.approve(event, stop=stop) if decision else declined(event)


def declined(held: Event) -> Event:
    return replace(held, note="The operator declined this, so it was not done. Do not repeat it; find another way.")
