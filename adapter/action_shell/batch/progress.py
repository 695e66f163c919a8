"""Shows a running batch: a line for each result, and the counts, the cost and the time left."""

from __future__ import annotations

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from time import monotonic
from typing import TextIO

from ..values import Json
from .outcome import CLASSES
from .tally import BatchResult

_TERMINAL_SECONDS = 1
_LOG_SECONDS = 30
_ERASE = "\r\x1b[J"


class Progress:
    """A terminal keeps the status below the results. A log gets it as a plain line now and then."""

    def __init__(self, stream: TextIO | None) -> None:
        """With no stream, it shows nothing."""
        self._stream = stream
        self._is_terminal = stream is not None and stream.isatty() and os.environ.get("TERM") != "dumb"
        self._lock = threading.Lock()
        self._tally = BatchResult(0)
        self._due = self._done = 0
        self._started = self._last_result = 0.0

    @contextmanager
    def running(self, tally: BatchResult, due: int) -> Iterator[None]:
        """`due` is how many tasks this start has to do."""
        self._tally, self._due = tally, due
        self._started = self._last_result = monotonic()
        ended = threading.Event()
        ticker = threading.Thread(target=self._tick, args=[ended], daemon=True)
        if due:
            self._show_status()
        ticker.start()
        try:
            yield
        finally:
            ended.set()
            ticker.join()
            self._write(_ERASE * self._is_terminal)

    def add(self, result: Json) -> None:
        """After the tally has taken it in."""
        self._last_result = monotonic()
        self._done += 1
        reason = " ".join(result.get("reason", "").split())
        self.say(f"[{self._tally.finished}/{self._tally.tasks}] {result['id']}: {result['class']}. {reason}")
        if self._is_terminal or self._done == 1 < self._due:
            self._show_status()

    def say(self, line: str) -> None:
        with self._lock:
            self._write(_ERASE * self._is_terminal + plain(line).rstrip() + "\n")

    def _tick(self, ended: threading.Event) -> None:
        while not ended.wait(_TERMINAL_SECONDS if self._is_terminal else _LOG_SECONDS):
            self._show_status()

    def _show_status(self) -> None:
        with self._lock:
            status = self._status()
            if not (self._stream and self._is_terminal):
                self._write(status + "\n")
                return
            # A line that wrapped could not be erased.
            width = 80
            with suppress(OSError, ValueError):
                width = os.get_terminal_size(self._stream.fileno()).columns or width
            self._write(_ERASE + (status if len(status) < width else status[: max(width - 4, 0)] + "..."))

    def _status(self) -> str:
        """The counts come last, since a narrow terminal cuts the end."""
        now, classes = monotonic(), self._tally.classes.copy()
        parts = [f"{classes.total()}/{self._tally.tasks} in {duration(now - self._started)}"]
        if 0 < self._done < self._due:
            each = (self._last_result - self._started) / self._done
            # It counts down between results, but never below one task's time.
            left = max(each * (self._due - self._done) - (now - self._last_result), each)
            parts.append(f"about {duration(left)} left")
        if self._tally.cost:
            parts.append(f"cost {amount(self._tally.cost)}")
        if classes:
            parts.append(", ".join(f"{classes[name]} {name}" for name in CLASSES if classes[name]))
        return " | ".join(parts)

    def _write(self, text: str) -> None:
        if self._stream:
            with suppress(OSError, ValueError):  # a closed terminal does not end the batch
                self._stream.write(text)
                self._stream.flush()


def plain(text: str) -> str:
    """Tests and models wrote some of it, so it must not steer a terminal or start a line of a CI log."""
    return text if text.isprintable() else "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)


def duration(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    hours, minutes = divmod(minutes, 60)
    return f"{hours}h {minutes:02}m" if hours else f"{minutes}m {rest:02}s" if minutes else f"{rest}s"


def amount(cost: float) -> str:
    """Prices are the user's own, so there is no currency."""
    return f"{cost:,.2f}" if cost >= 1 else f"{cost:.4f}"
