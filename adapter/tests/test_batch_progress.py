"""What a running batch shows, in a log and on a terminal."""

import io
import os
import termios

import pytest

from action_shell.batch import progress
from action_shell.batch.progress import Progress
from action_shell.batch.tally import BatchResult
from support import wait_for


@pytest.fixture
def clock(monkeypatch):
    now = [0]
    monkeypatch.setattr(progress, "monotonic", lambda: now[0])
    return now


def finish(tally, shown, class_="solved", reason=""):
    result = {"id": f"t{tally.finished}", "class": class_, "attempts": [class_], "reason": reason}
    tally.add(result)
    if shown:
        shown.add(result)


def test_a_log_gets_plain_lines_and_the_time_left_ignores_earlier_starts(clock):
    log, tally = io.StringIO(), BatchResult(6, cost=1.5)
    finish(tally, None)
    with (shown := Progress(log)).running(tally, due=5):
        clock[0] = 20
        finish(tally, shown, "flaky", "\x1b[2J one\n::error::two")
    assert log.getvalue().splitlines() == [
        "1/6 in 0s | cost 1.50 | 1 solved",
        r"[2/6] t1: flaky. \x1b[2J one ::error::two",
        "2/6 in 20s | about 1m 20s left | cost 1.50 | 1 solved, 1 flaky",
    ]


def test_a_long_task_is_not_silent(clock, monkeypatch):
    monkeypatch.setattr(progress, "_LOG_SECONDS", 0.01)
    log = io.StringIO()
    with Progress(log).running(BatchResult(1), due=1):
        clock[0] = 3700
        wait_for(lambda: "0/1 in 1h 01m\n" in log.getvalue())


def test_a_terminal_keeps_one_status_line_that_fits_and_is_erased(clock, monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    reader, writer = os.openpty()
    termios.tcsetwinsize(writer, (24, 30))
    tally = BatchResult(2)
    with open(writer, "w") as terminal:
        with (shown := Progress(terminal)).running(tally, due=2):
            finish(tally, shown)
        print("end", file=terminal, flush=True)
        seen = ""
        while not seen.endswith("end\r\n"):
            seen += os.read(reader, 4096).decode()
    os.close(reader)
    frames = list(dict.fromkeys(seen.split("\r\x1b[J")))
    assert frames[:3] == ["", "0/2 in 0s", "[1/2] t0: solved.\r\n"]
    assert frames[-2:] == ["1/2 in 0s | about 0s left ...", "end\r\n"]


def test_a_closed_stream_does_not_end_the_batch():
    log, tally = io.StringIO(), BatchResult(2)
    with (shown := Progress(log)).running(tally, due=2):
        log.close()
        finish(tally, shown)
    assert tally.finished == 1
