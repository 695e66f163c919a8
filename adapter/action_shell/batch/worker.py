"""A process that does one job after another, so that a crash or a hang costs only the job in hand."""

from __future__ import annotations

import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from multiprocessing import Pipe
from multiprocessing.reduction import recv_handle
from pathlib import Path

from .job import Job
from .outcome import Outcome
from .solving.checkpoint import Checkpoint

_POLL_SECONDS = 0.2
_EXIT_SECONDS = 30
_EVIDENCE_BYTES = 8192
_START = (
    "import sys; sys.path[:] = sys.argv[2:]; from action_shell.batch.worker_main import main; main(int(sys.argv[1]))"
)


class Worker:
    """It lasts for many jobs, since importing a provider's SDK can take longer than a task."""

    def __init__(self) -> None:
        self._connection, theirs = Pipe()
        self._output = tempfile.TemporaryFile("a+b", buffering=0)  # noqa: SIM115
        # Without the current folder, unless we came from there: it may be a repository that the tasks are about.
        home = str(Path(__file__).parents[2])
        paths = [path for path in sys.path if path] + [home]
        with theirs:
            # In a session of its own, Ctrl-C reaches only the driver, and git cannot ask for a password.
            self._process = subprocess.Popen(
                [sys.executable, "-c", _START, str(theirs.fileno()), *paths],
                stdin=subprocess.DEVNULL,
                stdout=self._output,
                stderr=self._output,
                pass_fds=[theirs.fileno()],
                start_new_session=True,
            )

    @property
    def is_alive(self) -> bool:
        return self._process.poll() is None

    def run(self, job: Job, is_cancelled: Callable[[], bool]) -> Outcome:
        self._output.truncate(0)
        started = time.monotonic()
        checkpoint, what, waited = None, "", 0.0
        with ExitStack() as slot_locks:
            with suppress(EOFError, OSError):
                self._connection.send(job)
                while not (is_cancelled() or waited > job.hang_seconds) or self._connection.poll():
                    if not self._connection.poll(_POLL_SECONDS):
                        # Counted in polls, not by the clock, which also runs while the machine sleeps.
                        waited += _POLL_SECONDS
                        continue
                    message: Outcome | Checkpoint = self._connection.recv()
                    if isinstance(message, Outcome):
                        return message
                    checkpoint, lock = message, recv_handle(self._connection)
                    slot_locks.close()
                    slot_locks.callback(os.close, lock)
                what = f"gave no result in {waited:.0f} s, and was stopped"
            printed = self.close()
            remark = checkpoint.recover() if checkpoint and not is_cancelled() else ""
        reason = f"The task's process {what or _ending(self._process.returncode)}. {remark}"
        outcome = job.lost(reason, printed, checkpoint.outcome if checkpoint else None)
        outcome.seconds = round(time.monotonic() - started, 3)
        return outcome

    def hang_up(self) -> None:
        """The process takes this as it would the driver's death."""
        self._connection.close()

    def close(self) -> str:
        """Returns the end of what the process printed during its last job."""
        if self._output.closed:
            return ""
        self.hang_up()
        try:
            self._process.wait(_EXIT_SECONDS)
        except subprocess.TimeoutExpired:
            with suppress(ProcessLookupError):
                os.killpg(self._process.pid, signal.SIGKILL)
            self._process.wait()
        with self._output as output:
            if output.seek(max(0, output.seek(0, os.SEEK_END) - _EVIDENCE_BYTES)):
                output.readline()  # half of a key would not be recognised
            return output.read().decode(errors="replace")


def _ending(status: int) -> str:
    if 0 <= status <= 128:
        return f"crashed with exit status {status}"
    number = abs(status) % 128
    return f"was ended by signal {number}" + ", as happens when memory runs out" * (number == signal.SIGKILL)


class Workers:
    """Starts one whenever none is idle. Any thread may use it."""

    def __init__(self) -> None:
        self._idle: list[Worker] = []

    def run(self, job: Job, is_cancelled: Callable[[], bool]) -> Outcome:
        try:
            worker = self._take()
        except OSError as error:
            return job.lost(f"The task's process could not start: {error}")
        outcome = worker.run(job, is_cancelled)
        if worker.is_alive:
            self._idle.append(worker)
        return outcome

    def _take(self) -> Worker:
        with suppress(IndexError):
            while not (worker := self._idle.pop()).is_alive:
                worker.close()
            return worker
        return Worker()

    def close(self) -> None:
        for worker in self._idle:
            worker.hang_up()
        while self._idle:
            self._idle.pop().close()
