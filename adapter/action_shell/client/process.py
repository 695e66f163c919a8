"""The child process: its events, its end, and the errors for an early one."""

from __future__ import annotations

import json
import logging
import os
import signal
import subprocess
import weakref
from collections.abc import Callable
from contextlib import suppress
from queue import Empty

from ..values import Event, ShellError
from .launch import Launch
from .pipes import STDERR_BYTES, Pipes

_POLL_SECONDS = 0.05
_EXIT_SECONDS = 5


class Process:
    def __init__(self, launch: Launch) -> None:
        pipe = subprocess.PIPE
        try:
            # In a session of its own, Ctrl-C reaches only us, and we can still cancel and collect the diff.
            child = subprocess.Popen(
                launch.serve_argv(), bufsize=0, stdin=pipe, stdout=pipe, stderr=pipe, start_new_session=True
            )
        except OSError as error:
            raise ShellError(f"cannot start {launch.binary}: {error.strerror}") from error
        self._child = child
        self._failure: ShellError | None = None
        self._pipes = Pipes(child)
        self._owner = os.getpid()
        # The threads do not refer to `self`, so a shell that is dropped unclosed ends its process too.
        self.end_input = weakref.finalize(self, self._pipes.input.put, None)

    @property
    def is_inherited(self) -> bool:
        """True in a forked child, which has neither the pipes nor the threads."""
        return os.getpid() != self._owner

    def write(self, data: bytes) -> None:
        if self._failure:
            raise self._failure
        self._pipes.input.put(data)

    def read(self, timeout: float, while_waiting: Callable[[], None] = lambda: None) -> Event | None:
        """The next event, or None once the process has ended. After `timeout` seconds of silence, it is stopped."""
        # Counted in polls, not by the clock, which also runs while this process is suspended.
        silence = 0.0
        while True:
            try:
                line = self._pipes.lines.get(timeout=_POLL_SECONDS)
            except Empty:
                silence += _POLL_SECONDS
                while_waiting()
                if self._child.poll() is not None:
                    # Its last lines may be on their way, or something that it started may hold the pipe open.
                    self._pipes.reader.join(1)
                    self._pipes.lines.put(None)
                elif silence > timeout:
                    self.kill()
                    raise self.fail(
                        f"gave no answer in {timeout:g} s and was stopped (reply_timeout sets that wait)"
                    ) from None
                continue
            if line is None:
                self._pipes.lines.put(None)
                return None
            return self._decode(line)

    def _decode(self, line: bytes) -> Event:
        with suppress(ValueError, KeyError, TypeError):
            fields = json.loads(line)
            if fields["schema_version"] == 1:
                known = {name: fields[name] for name in Event.__dataclass_fields__ if name in fields}
                return Event(**known)
        self.kill()
        raise self.fail(f"wrote a line that is not an event of protocol version 1: {line[:200]!r}")

    def close(self, events_due: int = 0, timeout: float = 0) -> int:
        """Ends the input and waits for the exit, forcing it if need be. Returns the exit status.

        A change that is being written cannot be cancelled. So until the process has written `events_due` events in
        all, it has `timeout` seconds more.
        """
        self.end_input()
        try:
            self._wait_while(lambda: self._pipes.line_count < events_due, timeout)
            self._pipes.reader.join(_EXIT_SECONDS if self._child.poll() is None else 0)
        finally:
            self.kill()
        self._pipes.stderr_reader.join(1)
        return self._child.returncode

    def abandon(self, timeout: float) -> None:
        """Drops the requests that are queued, and gives the one in hand `timeout` seconds to end cleanly."""
        self._pipes.hang_up()
        self.end_input()
        try:
            self._wait_while(lambda: True, timeout)
        finally:
            self.kill()

    def _wait_while(self, is_busy: Callable[[], bool], timeout: float) -> None:
        waited = 0.0
        while is_busy() and waited < timeout:
            waited += _POLL_SECONDS
            with suppress(subprocess.TimeoutExpired):
                self._child.wait(_POLL_SECONDS)
                return

    def kill(self) -> None:
        self.end_input()
        self._child.terminate()
        with suppress(subprocess.TimeoutExpired):
            self._child.wait(1)
        self._child.kill()
        self._child.wait()

    def fail(self, what: str | None = None) -> ShellError:
        """The error for a process that can serve no more. Later writes raise it again."""
        if self._failure is None:
            self._failure = exit_error(self.close(), bytes(self._pipes.stderr), what)
        return self._failure

    def log_warnings(self) -> None:
        """Passes on what a healthy process wrote to stderr, such as where its state went."""
        if self._pipes.stderr and self._failure is None:
            logging.getLogger("action_shell").warning("%s", self._pipes.stderr.decode(errors="replace").strip())
            self._pipes.stderr.clear()


def inherited_error() -> ShellError:
    return ShellError("this shell belongs to the process that opened it, not to a forked child; open another one here")


def exit_error(status: int, stderr: bytes, what: str | None = None) -> ShellError:
    if what is None and status < 0:
        what = f"was ended by signal {-status} ({signal.strsignal(-status)})"
    elif what is None:
        what = "refused its workspace or options" if status == 2 else f"ended early, with exit status {status}"
    tail = stderr[-STDERR_BYTES:].decode(errors="replace").strip()
    return ShellError(f"action-shell {what}" + (f":\n{tail}" if tail else ""), status, tail)
