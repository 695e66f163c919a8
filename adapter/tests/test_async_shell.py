import asyncio

import pytest

from action_shell import AsyncShell, ShellError
from scripted import call
from support import BUGGY, FIX, FIXED, SLOW, UNITTEST, wait_for

pytestmark = pytest.mark.anyio


@pytest.fixture
def anyio_backend():
    return "asyncio"


async def test_it_does_what_shell_does(workspace):
    async with AsyncShell(workspace, test=UNITTEST) as shell:
        assert "patch" in [tool["name"] for tool in await shell.tools("anthropic")]
        [message] = await shell.answer("openai", call("patch", FIX).openai())
        assert "+    return a + b" in message["content"]
        assert (await shell.host("test")).data["status"] == "passed"
        assert (shell.workspace, shell.gates) == (workspace, ("test",))
    with pytest.raises(ShellError, match="closed"):
        await shell.call("list")


async def test_concurrent_calls_run_in_order(workspace):
    async with AsyncShell(workspace) as shell:
        read = ("read", {"path": "calc.py"})
        before, _, after = await asyncio.gather(shell.call(*read), shell.call("patch", FIX), shell.call(*read))
    assert (before.output, after.output) == (BUGGY, FIXED)


async def test_cancelling_a_task_cancels_its_action_running_or_waiting(workspace):
    async with AsyncShell(workspace, test=SLOW, reply_timeout=30) as shell:
        running = asyncio.create_task(shell.call("test"))
        waiting = asyncio.create_task(shell.call("patch", FIX))
        await asyncio.to_thread(wait_for, (workspace / "started").exists)
        for task in (waiting, running):
            task.cancel()
            with pytest.raises(asyncio.CancelledError):
                await task
        assert (await shell.call("read", {"path": "calc.py"})).output == BUGGY


@pytest.mark.parametrize(("decision", "content"), [(True, FIXED), (False, BUGGY)])
async def test_the_callback_may_be_async_and_use_the_shell(workspace, config, decision, content):
    async def approve(held):
        assert (await shell.call("read", {"path": "calc.py"})).output == BUGGY
        return decision

    async with AsyncShell(workspace, config=config('[tools]\npatch = "ask"'), approve=approve) as shell:
        assert (await shell.call("patch", FIX)).ok == decision
    assert (workspace / "calc.py").read_text() == content


async def test_a_bad_workspace_raises_on_entry():
    with pytest.raises(ShellError, match="no-such-folder"):
        await AsyncShell("no-such-folder").__aenter__()
