"""The pipes to a child process. A thread serves each, so no size of input or output can block the caller."""

from __future__ import annotations

import os
import select
import subprocess
import threading
import weakref
from collections.abc import Callable
from contextlib import suppress
from queue import SimpleQueue
from typing import IO

STDERR_BYTES = 4096
_CHUNK_BYTES = 1 << 16
_HANG_UP_MILLISECONDS = 250

_streams: weakref.WeakSet[IO[bytes]] = weakref.WeakSet()


class Pipes:
    """`child` must have unbuffered pipes: a buffer has a lock, which a fork could leave held for ever."""

    def __init__(self, child: subprocess.Popen[bytes]) -> None:
        _streams.update(stream for stream in (child.stdin, child.stdout, child.stderr) if stream)
        self.input: SimpleQueue[bytes | None] = SimpleQueue()
        """None ends the input."""
        self.lines: SimpleQueue[bytes | None] = SimpleQueue()
        """None follows the last line."""
        self.line_count = 0
        self.stderr = bytearray()
        self._is_listening = True
        _start_thread(self._write_chunks, child.stdin)
        self.reader = _start_thread(self._read_lines, child.stdout, child)
        self.stderr_reader = _start_thread(self._keep_tail, child.stderr)

    def hang_up(self) -> None:
        """Closes the child's stdout, which it takes as a request to stop."""
        self._is_listening = False

    def _write_chunks(self, stdin: IO[bytes]) -> None:
        # A broken pipe means that the process has ended, which the reader reports.
        with suppress(OSError), stdin:
            while (chunk := self.input.get()) is not None:
                rest = memoryview(chunk)
                while rest:
                    rest = rest[stdin.write(rest) :]

    def _read_lines(self, stdout: IO[bytes], child: subprocess.Popen[bytes]) -> None:
        readiness = select.poll()
        readiness.register(stdout, select.POLLIN)
        unfinished: list[bytes] = []  # dropped if the process dies while writing
        with stdout:
            while self._is_listening:
                if not readiness.poll(_HANG_UP_MILLISECONDS):
                    continue
                if not (chunk := stdout.read(_CHUNK_BYTES)):
                    break
                *ends, start = chunk.split(b"\n")
                for end in ends:
                    self.line_count += 1
                    self.lines.put(b"".join([*unfinished, end]))
                    unfinished.clear()
                unfinished.append(start)
        self.lines.put(None)
        child.wait()

    def _keep_tail(self, stderr: IO[bytes]) -> None:
        with stderr:
            while chunk := stderr.read(STDERR_BYTES):
                self.stderr += chunk
                del self.stderr[:-STDERR_BYTES]


def _start_thread(work: Callable[..., None], *arguments: object) -> threading.Thread:
    thread = threading.Thread(target=work, args=arguments, name="action-shell", daemon=True)
    thread.start()
    return thread


def _close_inherited() -> None:
    """While a fork holds a copy of a shell's stdin, that shell never sees the end of its input."""
    for stream in list(_streams):
        with suppress(OSError):
            stream.close()


os.register_at_fork(after_in_child=_close_inherited)
