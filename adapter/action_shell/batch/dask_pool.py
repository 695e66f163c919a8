"""Runs jobs on a Dask cluster, whose scheduler places them and runs a lost worker's jobs again."""

from __future__ import annotations

import logging
import os
import pickle
import time
import uuid
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from queue import Empty, SimpleQueue
from typing import Any

from ..values import Json, ShellError
from .job import Job
from .outcome import Outcome
from .sent_commit import SentCommit, commit_to_send, packed, run_on
from .solving.verdict import TaskEnded
from .worker import Workers

_RECOUNT_SECONDS = 5
_KEPT_COMMITS = 8
_WORKERS = Workers()
"""On each machine of the cluster. They end with the Dask worker's process."""


@dataclass(frozen=True, repr=False)
class _Sealed:
    """A pickled job. Dask's logs do not show it, and the scheduler need not be able to import its model."""

    content: bytes
    folder: str | None
    """The repository, if the driver has it as a folder."""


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
        self._commits: dict[tuple[str, str | None], str] = {}
        self._sent: dict[str, Any] = {}
        if not self._client.nthreads():
            logging.getLogger("action_shell").warning("The cluster has no workers yet, so the tasks will wait.")

    def slots(self) -> int:
        """A few more than the cluster's threads, so that none waits for the driver. A cluster may grow."""
        if not self._size and time.monotonic() > self._recount_at:
            self._check_connection()
            with suppress(OSError):
                self._threads = sum(self._client.nthreads().values())
            self._recount_at = time.monotonic() + _RECOUNT_SECONDS
        return self._size or self._threads + self._threads // 4 + 1

    def submit(self, job: Job, sent: Any = None) -> None:
        self._check_connection()
        key = f"action-shell-{uuid.uuid4().hex}"
        sealed = _Sealed(pickle.dumps(job), job.task.repo if os.path.isdir(job.task.repo) else None)
        # The key goes as bytes, since Dask would take the text for a reference to the task itself.
        future = self._client.submit(_run, sealed, key.encode(), sent, key=key)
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
            result = future.result()
        except Exception as error:
            if future.status != "error":
                raise _disconnected() from error
            return job.lost(f"The cluster could not run the task: {type(error).__name__}.", str(error))
        finally:
            future.release()
        return Outcome.from_dict(result) if result else self._submit_with_commit(job)

    def _submit_with_commit(self, job: Job) -> Outcome | None:
        """A commit is the result of a task of its own, which the scheduler can repeat if its worker is lost."""
        source = (job.task.repo, job.task.base)
        try:
            commit = self._commits[source] = self._commits.get(source) or commit_to_send(job)
            sent = self._sent.pop(commit, None) or self._client.submit(_same, packed(job, commit), pure=False)
        except TaskEnded as ended:
            return replace(job.lost(ended.verdict.reason, ended.verdict.evidence), class_=ended.verdict.class_)
        self._sent[commit] = sent
        if len(self._sent) > _KEPT_COMMITS:
            del self._sent[next(iter(self._sent))]
        self.submit(job, sent)
        return None

    def _check_connection(self) -> None:
        if self._client.status != "running":
            raise _disconnected()

    def close(self) -> None:
        self._client.close()


def _disconnected() -> ShellError:
    return ShellError("the Dask scheduler was lost or cancelled the tasks; the same command carries on from here")


def _same(sent: SentCommit) -> SentCommit:
    return sent


def _run(sealed: _Sealed, key: bytes, sent: SentCommit | None) -> Json | None:
    """On a worker. None asks for the repository."""
    import distributed

    if sealed.folder and not sent and not os.path.isdir(sealed.folder):
        return None
    tasks = distributed.get_worker().state.tasks

    def is_cancelled() -> bool:  # Dask cannot stop a thread, and only marks its task
        return getattr(tasks.get(key.decode()), "state", "cancelled") == "cancelled"

    job, run = pickle.loads(sealed.content), partial(_WORKERS.run, is_cancelled=is_cancelled)
    return (run_on(sent, job, run) if sent else run(job)).to_dict()
