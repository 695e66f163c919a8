"""One request and its event at a time, under ids of our own, with cancellation."""

from __future__ import annotations

import json
import os
import threading
from collections.abc import Mapping
from contextlib import suppress

from ..values import Event, Json, ShellError, rejection
from .launch import Launch
from .process import Process, inherited_error

# Beyond the gates: the starting tests on two trees, and the making of those trees.
_EXTRA_RUNS_IN_VERIFY = 4


class Channel:
    def __init__(self, launch: Launch) -> None:
        self._launch = launch
        self.reply_timeout = launch.reply_timeout()
        self._gates = 0
        self._process = Process(launch)
        self._lock = threading.Lock()
        # Random, since a resumed session remembers the ids of earlier processes.
        self._prefix = os.urandom(6).hex()
        self._sent = 0
        self._running: str | None = None
        self._closed = False

    def greet(self) -> Json:
        """Returns the `help` event's data, and learns from it how long a reply may take."""
        data = self.exchange(host_request("help")).data
        self.reply_timeout = self._launch.reply_timeout(data)
        self._gates = len(data.get("gates", ()))
        return data

    def exchange(self, request: Json, stop: threading.Event | None = None) -> Event:
        if self._process.is_inherited:  # before the lock, which another thread may have held at the fork
            raise inherited_error()
        with self._lock:
            if self._closed:
                raise ShellError("the shell is closed")
            if stop and stop.is_set():
                return Event("error", "Cancelled before it began.", "cancelled")
            request_id = f"{self._prefix}-{self._sent + 1}"
            try:
                line = encode({"id": request_id, **request})
            except RecursionError:
                return rejection("invalid_arguments", "The arguments are nested too deeply. Send a plain object.")
            self._sent += 1
            try:
                self._process.write(line)
                self._running = request_id
                return self._await_event(request_id, self._longest_silence(request), stop)
            except ShellError:
                raise
            except BaseException:  # Ctrl-C: end the action; the next exchange skips its event
                self.cancel()
                raise
            finally:
                self._running = None

    def _longest_silence(self, request: Json) -> float:
        """`verify` answers once, after several commands."""
        is_verify = request.get("host", {}).get("tool") == "verify"
        return self.reply_timeout * (2 * self._gates + _EXTRA_RUNS_IN_VERIFY if is_verify else 1)

    def _await_event(self, request_id: str, timeout: float, stop: threading.Event | None) -> Event:
        def cancel_if_stopped() -> None:
            if self._closed or (stop and stop.is_set()):
                self.cancel()

        while event := self._process.read(timeout, cancel_if_stopped):
            # A line that could not be parsed is answered without its id, but still in its turn.
            if event.request_id == request_id or (event.request_id is None and event.seq >= self._sent):
                return event
        raise self._process.fail()

    def cancel(self) -> None:
        if (running := self._running) is not None:
            self._running = None
            with suppress(ShellError):  # the caller who waits for it is told
                self._process.write(encode({"cancel": running}))

    def close(self, *, log_warnings: bool = True) -> None:
        self._closed = True
        if self._process.is_inherited:
            return
        self.cancel()
        self._process.close(self._sent, self.reply_timeout)
        if log_warnings:
            self._process.log_warnings()


def host_request(tool: str, arguments: Mapping[str, object] | None = None) -> Json:
    return {"host": {"tool": tool, "arguments": arguments or {}}}


def encode(message: Mapping[str, object]) -> bytes:
    text = json.dumps(message, ensure_ascii=False, separators=(",", ":"), default=_as_json)
    # Half a surrogate pair becomes a JSON escape, for the binary to refuse.
    return text.encode(errors="backslashreplace") + b"\n"


def _as_json(value: object) -> object:
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, Mapping):
        return dict(value)
    raise TypeError(f"a request cannot hold a value of type {type(value).__name__}")
