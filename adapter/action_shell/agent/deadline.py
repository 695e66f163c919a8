"""A run's clock, and its cap on time."""

from __future__ import annotations

import contextvars
import threading
import time
from collections.abc import Callable
from concurrent import futures
from threading import Timer
from typing import Any, TypeVar

from .result import RunEnded

T = TypeVar("T")


class Deadline:
    def __init__(self, seconds: float | None) -> None:
        self.expired = threading.Event()
        """Pass this as a call's `stop`, to cancel it when time runs out."""
        self._seconds = seconds
        self._began = time.monotonic()
        self._alarm: futures.Future[None] = futures.Future()  # an Event cannot be awaited together with a future
        self._timer = Timer(min(seconds or 0, threading.TIMEOUT_MAX), self._expire)

    def start(self) -> None:
        if self._seconds is not None:
            self._timer.start()

    def cancel(self) -> None:
        self._timer.cancel()

    def elapsed(self) -> float:
        return time.monotonic() - self._began

    def check(self) -> None:
        """Ends the run if time has run out."""
        if self._seconds is not None and (self.expired.is_set() or self.elapsed() >= self._seconds):
            raise RunEnded("budget_exhausted", f"Reached the cap of {self._seconds:g} seconds.")

    def pause(self, seconds: float) -> None:
        """Waits, though not past the cap."""
        self.expired.wait(seconds)
        self.check()

    def call(self, function: Callable[[], T]) -> T:
        """A callable cannot be interrupted, so under a time cap it gets a thread that can be left behind."""
        if self._seconds is None:
            return function()
        self.check()
        outcome: futures.Future[T] = futures.Future()

        def work() -> None:
            try:
                outcome.set_result(function())
            except BaseException as error:
                outcome.set_exception(error)

        threading.Thread(target=contextvars.copy_context().run, args=[work], daemon=True).start()
        either: list[futures.Future[Any]] = [outcome, self._alarm]
        futures.wait(either, return_when=futures.FIRST_COMPLETED)
        if not outcome.done():
            self.check()
        return outcome.result()

    def _expire(self) -> None:
        self.expired.set()
        self._alarm.set_result(None)
