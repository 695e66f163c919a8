"""How a shell ends, and what a fork inherits."""

import asyncio
import multiprocessing
import os

import pytest

from action_shell import AsyncShell, Shell, ShellError, send
from action_shell.client import process
from support import BUGGY, SLOW, command, wait_for

pytestmark = pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
FORK = multiprocessing.get_context("fork")

# Like a commit, it ignores the cancel and the end of its input, and ends only when its work is done.
SLOW_COMMIT = (
    "sys.stdin.readline(); open(sys.argv[1] + '/began', 'w').close(); sys.stdin.read(); "
    "sum(range(10_000_000)); open(sys.argv[1] + '/done', 'w').close()"
)


def test_closing_waits_for_a_change_that_is_being_written(workspace, faulty_binary, monkeypatch):
    monkeypatch.setattr(process, "_EXIT_SECONDS", 0)

    async def close_meanwhile():
        async with AsyncShell(workspace, binary=faulty_binary(1, SLOW_COMMIT)) as shell:
            call = asyncio.ensure_future(shell.call("write", {"path": "a", "content": ""}))
            await asyncio.to_thread(wait_for, (workspace / "began").exists)
        await asyncio.gather(call, return_exceptions=True)

    asyncio.run(close_meanwhile())
    assert (workspace / "done").exists()


def test_an_interrupted_send_lets_its_request_end_and_drops_the_rest(workspace, tmp_path):
    def interrupt(_):
        wait_for((workspace / "started").exists)
        raise KeyboardInterrupt

    requests = [{"id": 1, "tool": "pwd"}, {"id": 2, "tool": "test"}, {"id": 3, "tool": "delete", "path": "calc.py"}]
    with pytest.raises(KeyboardInterrupt):
        send(workspace, requests, on_event=interrupt, test=SLOW, state_dir=tmp_path / "own", session="s")
    assert '"cancelled"' in (tmp_path / "own/sessions/s/journal.jsonl").read_text()
    assert (workspace / "calc.py").exists()


def test_a_fork_does_not_keep_the_process_alive(workspace, faulty_binary):
    fault = "sys.stdin.read(); open(sys.argv[1] + '/saw-the-end', 'w').close()"
    shell = Shell(workspace, binary=faulty_binary(1, fault))
    with FORK.Pool(1):
        shell.close()
        assert (workspace / "saw-the-end").exists()


def test_a_fork_is_told_to_open_its_own_shell_and_harms_no_other(shell, workspace):
    def in_child():
        with pytest.raises(ShellError, match="forked child"):
            shell.call("list")
        shell.close()
        with Shell(workspace) as own:
            os._exit(0 if own.call("list").ok else 1)

    child = FORK.Process(target=in_child)
    child.start()
    child.join()
    assert child.exitcode == 0
    assert shell.call("read", {"path": "calc.py"}).output == BUGGY


def test_a_timeout_given_as_text_is_waited_for(workspace, config, reply_timeouts):
    with Shell(workspace, config=config(command("build", ["make"], timeout_seconds="600"))) as shell:
        shell.call("list")
    assert reply_timeouts[-1] == 660
