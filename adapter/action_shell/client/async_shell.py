"""`Shell` for asyncio."""

from __future__ import annotations

import asyncio
import inspect
import os
import threading
from collections.abc import Awaitable, Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TypeVar

from ..providers.convert import tool_calls, tool_results
from ..providers.wire import Format
from ..values import Event, ShellError, StrPath, ToolCall
from .options import Options
from .process import inherited_error
from .shell import Shell, declined

if TYPE_CHECKING:
    from typing_extensions import Self, Unpack

T = TypeVar("T")


class AsyncShell:
    """`Shell`, awaited, for use in `async with`. Cancelling a task cancels its action. `approve` may be async."""

    workspace: Path
    session: str
    gates: tuple[str, ...]

    def __init__(
        self,
        workspace: StrPath = ".",
        *,
        approve: Callable[[Event], bool | Awaitable[bool]] | None = None,
        **options: Unpack[Options],
    ) -> None:
        self._approve = approve
        self._closed = False
        self._owner = os.getpid()
        # A thread of its own keeps calls in order, and long tests out of the loop's shared pool.
        self._worker = ThreadPoolExecutor(1, "action-shell")
        self._shell = self._worker.submit(lambda: Shell(workspace, **options))

    async def tools(self, format: Format | Literal["json-schema"] = "json-schema") -> list[Any]:
        return await self._run(lambda shell, _: shell.tools(format))

    async def call(self, tool: str | ToolCall, arguments: object = None) -> Event:
        event = await self._run(lambda shell, stop: shell.call(tool, arguments, stop=stop))
        return await self._ask_if_held(event)

    async def answer(self, format: Format, response: object) -> list[Any]:
        return tool_results(format, [(call, await self.call(call)) for call in tool_calls(format, response)])

    async def host(self, tool: str, arguments: Mapping[str, object] | None = None) -> Event:
        event = await self._run(lambda shell, stop: shell.host(tool, arguments, stop=stop))
        return await self._ask_if_held(event)

    async def approve(self, held: Event) -> Event:
        return await self._run(lambda shell, stop: shell.approve(held, stop=stop))

    async def close(self) -> None:
        self._closed = True
        if os.getpid() != self._owner:
            return
        self._worker.shutdown(wait=False)
        # Not on the worker, which may be busy with the very action that closing ends.
        await asyncio.shield(asyncio.to_thread(self._close_if_started))

    def _close_if_started(self) -> None:
        if self._shell.exception() is None:
            self._shell.result().close()

    async def __aenter__(self) -> Self:
        try:
            shell = await self._run(lambda shell, _: shell)
        except BaseException:
            await self.close()
            raise
        self.workspace, self.session, self.gates = shell.workspace, shell.session, shell.gates
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def _run(self, work: Callable[[Shell, threading.Event], T]) -> T:
        if os.getpid() != self._owner:  # a fork has no worker thread, and would wait for ever
            raise inherited_error()
        if self._closed:
            raise ShellError("the shell is closed")
        stop = threading.Event()
        job = self._worker.submit(lambda: work(self._shell.result(), stop))
        try:
            return await asyncio.wrap_future(job)
        except asyncio.CancelledError:
            stop.set()
            if not job.cancel():  # it has begun: let the task end only once the action has
                await asyncio.gather(asyncio.wrap_future(job), return_exceptions=True)
            raise

    async def _ask_if_held(self, event: Event) -> Event:
        if event.code != "approval_required" or self._approve is None:
            return event
        decision = self._approve(event)
        if inspect.isawaitable(decision):
            decision = await decision
        return await self.approve(event) if decision else declined(event)
