"""Runs jobs on a Dask cluster, whose scheduler places them and runs a lost worker's jobs again."""

from __future__ import annotations

import logging
import pickle
import time
import uuid
from queue import Empty, SimpleQueue
from typing import Any

from ..values import ShellError
from .job import Job
from .outcome import Outcome
from .worker import Workers

_RECOUNT_SECONDS = 5
_WORKERS = Workers()
"""On each machine of the cluster. They end with the Dask worker's process."""


class DaskPool:
    def __init__(self, address: str, size: int | None) -> None:
        try:
            import distributed
        except ModuleNotFoundError as error:
            raise ImportError("a scheduler needs Dask: pip install 'action-shell[dask]'") from error
        dask: Any = distributed
        try:
            self._client = dask.Client(address, set_as_default=False)
        except (OSError, ValueError) as error:
            raise ValueError(f"cannot reach a Dask scheduler at {address}: {error}") from None
        self._size = size
        self._threads = 0
        self._recount_at = 0.0
        self._jobs: dict[Any, Job] = {}
        self._ended: SimpleQueue[Any] = SimpleQueue()
        if not self._client.nthreads():
            logging.getLogger("action_shell").warning("The cluster has no workers yet, so the tasks will wait.")

    def slots(self) -> int:
        """A few more than the cluster's threads, so that none waits for the driver. A cluster may grow."""
        if not self._size and time.monotonic() > self._recount_at:
            self._check_connection()
            self._threads = sum(self._client.nthreads().values())
            self._recount_at = time.monotonic() + _RECOUNT_SECONDS
        return self._size or self._threads + self._threads // 4 + 1

    def submit(self, job: Job) -> None:
        self._check_connection()
        # As bytes, so that only the job's own process loads the model's code.
        key = f"action-shell-{uuid.uuid4().hex}"
        future = self._client.submit(_run, _Opaque(pickle.dumps(job)), key, key=key)
        self._jobs[future] = job
        future.add_done_callback(self._ended.put)

    def next_outcome(self, timeout: float) -> Outcome | None:
        try:
            future = self._ended.get(timeout=timeout)
        except Empty:
            self._check_connection()
            return None
        job = self._jobs.pop(future)
        try:
            return Outcome.from_dict(future.result())
        except Exception as error:
            if future.status != "error":
                raise _disconnected() from error
            return job.lost(f"The cluster could not run the task: {type(error).__name__}.", str(error))
        finally:
            future.release()

    def _check_connection(self) -> None:
        if self._client.status != "running":
            raise _disconnected()

    def close(self) -> None:
        self._client.close()


class _Opaque:
    """Dask's logs show a task's arguments."""

    def __init__(self, content: bytes) -> None:
        self.content = content


def _disconnected() -> ShellError:
    return ShellError("the Dask scheduler was lost or cancelled the tasks; the same command carries on from here")


def _run(job: _Opaque, key: str) -> dict[str, Any]:
    import distributed

    tasks = distributed.get_worker().state.tasks

    def is_cancelled() -> bool:  # Dask cannot stop a thread, and only marks its task
        return getattr(tasks.get(key), "state", "cancelled") == "cancelled"

    return _WORKERS.run(pickle.loads(job.content), is_cancelled).to_dict()
