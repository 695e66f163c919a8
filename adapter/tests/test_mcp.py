"""`action-shell mcp`, driven by the official client, with and without a handshake."""

import os
import shlex

import anyio
import pytest
from mcp import Client, MCPError, StdioServerParameters
from mcp.types import ElicitResult

from action_shell import Shell
from support import BUGGY, FIX, FIXED, SLOW, UNITTEST, python, wait_for

pytestmark = pytest.mark.anyio


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture(params=["legacy", "auto"])
def era(request):
    return request.param


@pytest.fixture
def connect(binary, workspace, era):
    def client(*options, test=UNITTEST, **callbacks):
        words = ["mcp", str(workspace), "--test", shlex.join(test), *map(str, options)]
        server = StdioServerParameters(command=binary, args=words, env=dict(os.environ))
        return Client(server, mode=era, read_timeout_seconds=60, **callbacks)

    return client


@pytest.fixture
def asking(config):
    return "--config", config('[files]\nask = ["calc.py"]')


def text(result):
    [block] = result.content
    assert result.structured_content is None
    return block.text


def agreeing(params):
    """Accepts, and ticks whatever boxes the form has."""
    return ElicitResult(action="accept", content=dict.fromkeys(params.requested_schema["properties"], True))


async def test_the_tools_are_those_of_schema_with_every_annotation(connect, era, shell):
    async with connect() as client:
        assert client.protocol_version == {"legacy": "2025-11-25", "auto": "2026-07-28"}[era]
        assert client.server_info.name == "action-shell"
        tools = (await client.list_tools()).tools
    listed = [{"name": tool.name, "description": tool.description, "parameters": tool.input_schema} for tool in tools]
    assert listed == shell.tools("json-schema")
    hints = {tool.name: tool.annotations for tool in tools}
    for hint in hints.values():
        assert None not in (hint.read_only_hint, hint.destructive_hint, hint.idempotent_hint, hint.open_world_hint)
    assert {name for name, hint in hints.items() if hint.read_only_hint} == {"read", "list", "search", "diff"}


async def test_a_fix(connect, workspace):
    async with connect() as client:
        assert "-1 != 5" in text(await client.call_tool("test"))
        assert not (await client.call_tool("patch", FIX)).is_error
        assert "passed" in text(await client.call_tool("test")).lower()
    assert (workspace / "calc.py").read_text() == FIXED


async def test_the_text_is_that_of_the_pipe(connect, workspace):
    (workspace / "long.txt").write_text("line\n" * 5000)
    calls = [
        ("read", {"path": "long.txt"}),
        ("read", {"path": "../outside"}),
        ("read", {"colour": 1}),
        ("patch", {**FIX, "old": "a  - b"}),
    ]
    async with connect() as client:
        results = [await client.call_tool(*call) for call in calls]
    with Shell(workspace) as shell:
        events = [shell.call(*call) for call in calls]
    assert [(text(result), not result.is_error) for result in results] == [(event.text, event.ok) for event in events]


async def test_an_unknown_tool_is_a_protocol_error_and_the_server_goes_on(connect):
    async with connect() as client:
        for name in ("nope", "quit"):
            with pytest.raises(MCPError) as caught:
                await client.call_tool(name)
            assert caught.value.code == -32602
        for _ in range(60):  # there is no action or repeat limit
            assert text(await client.call_tool("read", {"path": "calc.py"})) == BUGGY


async def test_read_only_offers_and_allows_no_change(connect, workspace):
    async with connect("--read-only") as client:
        assert "patch" not in [tool.name for tool in (await client.list_tools()).tools]
        assert (await client.call_tool("patch", FIX)).is_error
    assert (workspace / "calc.py").read_text() == BUGGY


async def test_cancelling_ends_the_command(connect, workspace):
    async with connect(test=SLOW) as client:
        async with anyio.create_task_group() as group:
            group.start_soon(client.call_tool, "test")
            await anyio.to_thread.run_sync(wait_for, (workspace / "started").exists)
            group.cancel_scope.cancel()
        assert text(await client.call_tool("read", {"path": "calc.py"})) == BUGGY


async def test_a_long_command_reports_progress(connect, workspace):
    reports = []

    async def report(progress, total, message):
        reports.append(progress)
        if len(reports) == 2:
            (workspace / "go").touch()

    until_told = python("import os, time\nwhile not os.path.exists('go'): time.sleep(0.02)")
    async with connect(test=until_told) as client:
        assert not (await client.call_tool("test", progress_callback=report)).is_error
    assert reports[0] < reports[1]


@pytest.mark.parametrize(("action", "content"), [("accept", FIXED), ("decline", BUGGY), ("cancel", BUGGY)])
async def test_approval_is_elicited_with_the_diff(connect, asking, workspace, action, content):
    questions = []

    async def answer(_, params):
        questions.append(params.message)
        return agreeing(params) if action == "accept" else ElicitResult(action=action)

    async with connect(*asking, elicitation_callback=answer) as client:
        assert (await client.call_tool("patch", FIX)).is_error == (action != "accept")
        assert text(await client.call_tool("read", {"path": "calc.py"})) == content
    [question] = questions
    assert "+    return a + b" in question


async def test_an_approval_of_an_outdated_preview_changes_nothing(connect, asking, workspace):
    async def answer(_, params):
        (workspace / "calc.py").write_text(BUGGY + "# mine\n")
        return agreeing(params)

    async with connect(*asking, elicitation_callback=answer) as client:
        assert (await client.call_tool("patch", FIX)).is_error
    assert (workspace / "calc.py").read_text() == BUGGY + "# mine\n"


async def test_a_client_that_cannot_ask_gets_a_clear_refusal(connect, asking, workspace):
    async with connect(*asking) as client:
        result = await client.call_tool("patch", FIX)
    assert result.is_error
    assert "approv" in text(result)
    assert (workspace / "calc.py").read_text() == BUGGY
