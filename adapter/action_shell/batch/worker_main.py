"""Inside a worker. One process does the jobs. Its parent only watches, and ends all that it started when the driver
hangs up or dies, which a process that has hung could not do for itself."""

from __future__ import annotations

import ctypes
import faulthandler
import os
import select
import signal
import sys
import time
import traceback
from contextlib import suppress
from multiprocessing.connection import Connection
from multiprocessing.reduction import send_handle
from pathlib import Path

from .solve import solve
from .solving.checkpoint import Checkpoint

_POLL_MILLISECONDS = 50
_CLEAN_UP_SECONDS = 3
_PR_SET_PDEATHSIG = 1
_PR_SET_CHILD_SUBREAPER = 36


def main(descriptor: int) -> None:
    os.set_inheritable(descriptor, False)
    _prctl(_PR_SET_CHILD_SUBREAPER, 1)  # orphans become our children, where we can find them
    signal.signal(signal.SIGINT, signal.default_int_handler)
    if child := os.fork():
        os._exit(_watch(child, descriptor))
    _prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    faulthandler.enable()
    try:
        _serve(Connection(descriptor))
    except BaseException:
        traceback.print_exc()
        os._exit(1)
    os._exit(0)


def _serve(connection: Connection) -> None:
    def send(checkpoint: Checkpoint, lock: int) -> None:
        with suppress(OSError):  # the driver has hung up, and the watcher is about to end us
            connection.send(checkpoint)
            send_handle(connection, lock, os.getppid())

    with suppress(EOFError, ConnectionError):
        while True:
            job = connection.recv()
            connection.send(solve(job.task, job.settings, job.attempt, on_checkpoint=send))


def _watch(child: int, descriptor: int) -> int:
    """Returns the child's exit status, in a shell's form."""
    asked_to_end: list[int] = []
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda number, _: asked_to_end.append(number))
    driver = select.poll()
    driver.register(descriptor, select.POLLHUP)
    status = None
    while status is None and not asked_to_end and not driver.poll(_POLL_MILLISECONDS):
        status = _reap(child)
    if status is None:
        os.kill(child, signal.SIGINT)  # so that it removes its forks
        deadline = time.monotonic() + _CLEAN_UP_SECONDS
        while (status := _reap(child)) is None and time.monotonic() < deadline:
            time.sleep(0.01)
    # As each dies, its own children become ours.
    left = _children() or ([child] if status is None else [])
    while left:
        for pid in left:
            with suppress(OSError):
                os.kill(pid, signal.SIGKILL)
                os.waitpid(pid, 0)
        left = _children()
    status = -signal.SIGKILL if status is None else status
    return 128 - status if status < 0 else status


def _reap(child: int) -> int | None:
    """Collects the orphans that have ended, and gives the child's status if it has."""
    while (ended := os.waitpid(-1, os.WNOHANG))[0]:
        if ended[0] == child:
            return os.waitstatus_to_exitcode(ended[1])
    return None


def _children() -> list[int]:
    found = []
    for stat in Path("/proc").glob("[0-9]*"):
        with suppress(OSError, IndexError):
            if int((stat / "stat").read_bytes().rpartition(b")")[2].split()[1]) == os.getpid():
                os.kill(int(stat.name), 0)  # one that we may not signal is passed over
                found.append(int(stat.name))
    return found


def _prctl(option: int, value: int) -> None:
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(option, *map(ctypes.c_ulong, (value, 0, 0, 0)))
