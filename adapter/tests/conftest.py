import os
import sys
import textwrap
import threading
from collections.abc import Callable

import pytest

from action_shell import Event, Shell
from action_shell.agent import deadline
from action_shell.client.binary import find_binary
from action_shell.client.process import Process
from reviewing import ADDED, commit, git
from scripted import Server
from support import BUGGY, CHECKOUT, FIXED, TEST_FILE, UNITTEST, wait_for

BINARY = find_binary()


@pytest.fixture(autouse=True)
def _isolated(tmp_path, monkeypatch):
    for name in list(os.environ):
        if name.startswith(("OPENAI_", "ANTHROPIC_")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setenv("ACTION_SHELL", BINARY)
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    monkeypatch.setenv("PYTHONPATH", str(CHECKOUT / "adapter"))
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def binary():
    return BINARY


@pytest.fixture
def workspace(tmp_path):
    root = tmp_path / "repo"
    root.mkdir()
    (root / "calc.py").write_text(BUGGY)
    (root / "test_calc.py").write_text(TEST_FILE)
    return root


@pytest.fixture
def changed(workspace):
    """A repository whose tests pass, and whose last commit adds a function with a bug."""
    git(workspace, "init")
    for source in (FIXED, FIXED + ADDED):
        (workspace / "calc.py").write_text(source)
        commit(workspace)
    return workspace


@pytest.fixture
def config(tmp_path):
    def write(*tables):
        path = tmp_path / "config.toml"
        path.write_text("\n".join(tables))
        return path

    return write


@pytest.fixture
def shell(workspace):
    with Shell(workspace, test=UNITTEST) as opened:
        yield opened


@pytest.fixture
def faulty_binary(tmp_path):
    """Makes a stand-in for the binary that answers some requests, and then runs `fault`."""

    def make(answers, fault, **more_data):
        path = tmp_path / "faulty"
        script = f"""\
            import json, os, sys, time
            for seq in range(1, {answers} + 1):
                request = json.loads(sys.stdin.readline())
                data = dict(workspace=sys.argv[1], session="s", gates=["test"], pid=os.getpid(), **{more_data!r})
                event = dict(schema_version=1, seq=seq, request_id=request["id"], kind="ok", output="", data=data)
                print(json.dumps(event), flush=True)
            {fault}
        """
        (tmp_path / "faulty.py").write_text(textwrap.dedent(script))
        path.write_text(f'#!/bin/sh\nexec "{sys.executable}" "$0.py" "$@"\n')
        path.chmod(0o755)
        return path

    return make


@pytest.fixture
def patient_for(monkeypatch):
    """Exempts the first replies from `reply_timeout`, so that a slow start is never taken for the hang under test."""
    read = Process.read

    def exempt(replies: int) -> None:
        timeouts = iter([100] * replies)
        monkeypatch.setattr(Process, "read", lambda self, timeout, *more: read(self, next(timeouts, timeout), *more))

    return exempt


@pytest.fixture
def reply_timeouts(monkeypatch):
    """How long each wait for a reply was allowed to take."""
    read = Process.read
    seen = []

    def recording(self: Process, timeout: float, *more: Callable[[], None]) -> Event | None:
        seen.append(timeout)
        return read(self, timeout, *more)

    monkeypatch.setattr(Process, "read", recording)
    return seen


@pytest.fixture
def time_runs_out_when(monkeypatch):
    """Makes a run's time cap expire on a condition, not by the clock."""

    def arrange(condition: Callable[[], object]) -> None:
        def timer(_seconds: float, expire: Callable[[], None]) -> threading.Timer:
            def wait_and_expire() -> None:
                wait_for(condition)
                expire()

            return threading.Timer(0, wait_and_expire)

        monkeypatch.setattr(deadline, "Timer", timer)

    return arrange


@pytest.fixture
def serve():
    servers = []

    def start(format, *script):
        servers.append(Server(format, script))
        return servers[-1]

    yield start
    for server in servers:
        server.stop()
    assert [fault for server in servers for fault in server.faults] == []
