"""The child process. A thread serves each pipe, so no size of input or output can block the caller."""

from __future__ import annotations

import json
import logging
import signal
import subprocess
import threading
import weakref
from collections.abc import Callable
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import IO

from ..values import Event, ShellError
from .launch import Launch

_POLL_SECONDS = 0.05
_EXIT_SECONDS = 5
_STDERR_BYTES = 4096


class Process:
    def __init__(self, launch: Launch) -> None:
        pipe = subprocess.PIPE
        try:
            # In a session of its own, Ctrl-C reaches only us, and we can still cancel and collect the diff.
            child = subprocess.Popen(launch.serve_argv(), stdin=pipe, stdout=pipe, stderr=pipe, start_new_session=True)
        except OSError as error:
            raise ShellError(f"cannot start {launch.binary}: {error.strerror}") from error
        self._child = child
        self._failure: ShellError | None = None
        self._stderr = bytearray()
        self._input: SimpleQueue[bytes | None] = SimpleQueue()
        self._output: SimpleQueue[bytes | None] = SimpleQueue()
        _start_thread(_write_chunks, child.stdin, self._input)
        self._reader = _start_thread(_read_lines, child.stdout, self._output, child)
        self._stderr_reader = _start_thread(_keep_tail, child.stderr, self._stderr)
        # The threads do not refer to `self`, so a shell that is dropped unclosed ends its process too.
        self.end_input = weakref.finalize(self, self._input.put, None)

    def write(self, data: bytes) -> None:
        if self._failure:
            raise self._failure
        self._input.put(data)

    def read(self, timeout: float, while_waiting: Callable[[], None] = lambda: None) -> Event | None:
        """The next event, or None once the process has ended. After `timeout` seconds of silence, it is stopped."""
        # Counted in polls, not by the clock, which also runs while this process is suspended.
        silence = 0.0
        while True:
            try:
                line = self._output.get(timeout=_POLL_SECONDS)
            except Empty:
                silence += _POLL_SECONDS
                while_waiting()
                if self._child.poll() is not None:
                    # Its last lines may be on their way, or something that it started may hold the pipe open.
                    self._reader.join(1)
                    self._output.put(None)
                elif silence > timeout:
                    self.kill()
                    raise self.fail(
                        f"gave no answer in {timeout:g} s and was stopped (reply_timeout sets that wait)"
                    ) from None
                continue
            if line is None:
                self._output.put(None)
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

    def close(self) -> int:
        """Ends the input and waits for the exit, forcing it if need be. Returns the exit status."""
        self.end_input()
        try:
            self._reader.join(_EXIT_SECONDS if self._child.poll() is None else 0)
        finally:
            self.kill()
        self._stderr_reader.join(1)
        return self._child.returncode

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
            self._failure = exit_error(self.close(), bytes(self._stderr), what)
        return self._failure

    def log_warnings(self) -> None:
        """Passes on what a healthy process wrote to stderr, such as where its state went."""
        if self._stderr and self._failure is None:
            logging.getLogger("action_shell").warning("%s", self._stderr.decode(errors="replace").strip())
            self._stderr.clear()


def exit_error(status: int, stderr: bytes, what: str | None = None) -> ShellError:
    if what is None and status < 0:
        what = f"was ended by signal {-status} ({signal.strsignal(-status)})"
    elif what is None:
        what = "refused its workspace or options" if status == 2 else f"ended early, with exit status {status}"
    tail = stderr[-_STDERR_BYTES:].decode(errors="replace").strip()
    return ShellError(f"action-shell {what}" + (f":\n{tail}" if tail else ""), status, tail)


def _start_thread(work: Callable[..., None], *arguments: object) -> threading.Thread:
    thread = threading.Thread(target=work, args=arguments, name="action-shell", daemon=True)
    thread.start()
    return thread


def _write_chunks(stdin: IO[bytes], chunks: SimpleQueue[bytes | None]) -> None:
    # A broken pipe means that the process has ended, which the reader reports.
    with suppress(OSError), stdin:
        while (chunk := chunks.get()) is not None:
            stdin.write(chunk)
            stdin.flush()


def _read_lines(stdout: IO[bytes], lines: SimpleQueue[bytes | None], child: subprocess.Popen[bytes]) -> None:
    with stdout:
        for line in stdout:
            if line.endswith(b"\n"):  # otherwise it died while writing
                lines.put(line)
    lines.put(None)
    child.wait()


def _keep_tail(stderr: IO[bytes], tail: bytearray) -> None:
    with stderr:
        while chunk := stderr.readline(_STDERR_BYTES):
            tail += chunk
            del tail[:-_STDERR_BYTES]
