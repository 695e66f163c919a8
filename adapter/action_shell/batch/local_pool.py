"""Runs jobs on this machine."""

from __future__ import annotations

import os
import threading
from concurrent.futures import Future, ThreadPoolExecutor
from queue import Empty, SimpleQueue

from .job import Job
from .outcome import Outcome
from .worker import Workers


class LocalPool:
    """Each thread only waits for a worker process."""

    def __init__(self, size: int | None) -> None:
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
        self._size = size or cores or 1
        self._threads = ThreadPoolExecutor(self._size)
        self._workers = Workers()
        self._ended: SimpleQueue[Future[Outcome]] = SimpleQueue()
        self._closing = threading.Event()

    def slots(self) -> int:
        return self._size

    def submit(self, job: Job) -> None:
        self._threads.submit(self._workers.run, job, self._closing.is_set).add_done_callback(self._ended.put)

    def next_outcome(self, timeout: float) -> Outcome | None:
        try:
            return self._ended.get(timeout=timeout).result()
        except Empty:
            return None

    def close(self) -> None:
        self._closing.set()
        self._threads.shutdown(cancel_futures=True)
        self._workers.close()
