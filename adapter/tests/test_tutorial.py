"""Follows docs/tutorial.md from top to bottom on a copy of the sample, with a scripted model."""

import json
import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import anyio
import pytest
from mcp import Client, StdioServerParameters

from scripted import Say, call
from support import CHECKOUT
from test_documents import SAMPLE_FIX, snippets

BLOCKS = snippets("docs/tutorial.md")


class Reader:
    """Types the tutorial's blocks, with real values for its placeholders."""

    def __init__(self, repo):
        self.repo = repo
        self.placeholders = {"/path/to/repo": str(repo)}
        self.unread = set(BLOCKS)

    def block(self, name):
        self.unread.discard(name)
        text = BLOCKS[name]
        for placeholder, value in self.placeholders.items():
            text = text.replace(placeholder, value)
        return text

    def run(self, name):
        return sh(self.block(name), self.repo)

    def sees(self, name, output):
        assert [line for line in self.block(name).splitlines() if line not in output] == [], output


def sh(script, folder, timeout=100):
    done = subprocess.run(["sh", "-ec", script], cwd=folder, input="", capture_output=True, text=True, timeout=timeout)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture
def reader(tmp_path, binary, monkeypatch):
    """Has what the first step installs on its PATH."""
    installed = tmp_path / "bin"
    installed.mkdir()
    (installed / "action-shell").symlink_to(binary)
    monkeypatch.setenv("PATH", os.pathsep.join([str(installed), str(Path(sys.executable).parent), os.environ["PATH"]]))
    return Reader(shutil.copytree(CHECKOUT / "samples/workspace", tmp_path / "repo"))


def fix_over_mcp(settings):
    """Makes the calls that a model would, and returns the last verdict."""
    entry = json.loads(settings)["mcpServers"]["action-shell"]

    async def converse():
        async with Client(StdioServerParameters(**entry, env=dict(os.environ))) as client:
            assert (await client.call_tool("test", {})).content[0].text.startswith("failed")
            assert (await client.call_tool("delete", {"path": "tests/test_rates.py"})).is_error
            await client.call_tool("patch", SAMPLE_FIX)
            return (await client.call_tool("test", {})).content[0].text

    return anyio.run(converse)


def session_with_changes(listing):
    header, *rows = (line.split() for line in listing.replace("LAST USED", "USED").splitlines())
    [name] = [row[0] for row in rows if row[header.index("CHANGES")] != "0"]
    return name


def test_the_tutorial_fixes_a_test_twice(reader, serve, monkeypatch):
    source = reader.repo / SAMPLE_FIX["path"]
    buggy = source.read_text()

    diagnosis = reader.run("doctor")
    if "sandbox    namespaces" not in diagnosis and not os.environ.get("ACTION_SHELL_NO_SKIP"):
        pytest.skip("the tutorial shows the `namespaces` sandbox, which this machine lacks")
    reader.sees("doctor-output", diagnosis)

    (reader.repo / "action-shell.toml").write_text(reader.block("config"))
    reader.sees("test-output", json.loads(reader.run("test"))["output"])
    refusal = json.loads(reader.run("refusal"))
    assert (refusal["kind"], refusal["code"]) == ("rejected", "policy_denied")
    assert "tests/**" in refusal["output"]

    reader.placeholders["/path/to/action-shell"] = reader.run("locate").strip()
    reader.sees("mcp-output", fix_over_mcp(reader.block("mcp")))

    reader.placeholders["NAME"] = session_with_changes(reader.run("sessions"))
    reader.run("report")
    assert "999" in (reader.repo / "../report.html").read_text()
    reader.run("undo")
    assert source.read_text() == buggy

    server = serve("anthropic", call("test"), call("patch", SAMPLE_FIX), Say("Done."))
    monkeypatch.setenv("ANTHROPIC_BASE_URL", server.url)
    monkeypatch.setenv("ANTHROPIC_API_KEY", "unused")
    (reader.repo / "../fix.py").write_text(reader.block("script"))
    printed = reader.run("python")
    reader.sees("python-output", printed)
    assert SAMPLE_FIX["new"] in source.read_text()
    sh(printed.split("To take it back:")[1], reader.repo)
    assert source.read_text() == buggy

    assert reader.unread == {"install"}


@pytest.mark.skipif(not os.environ.get("ACTION_SHELL_NO_SKIP"), reason="makes a release build; .ci/run runs it")
def test_the_tutorial_installs(tmp_path, monkeypatch):
    monkeypatch.delenv("PYTHONPATH")
    script = BLOCKS["install"].replace("~", shlex.quote(str(tmp_path)))
    script += "python -c 'import action_shell, anthropic'\ncommand -v action-shell\n"
    assert Path(sh(script, CHECKOUT, timeout=1800).splitlines()[-1]).is_relative_to(tmp_path)


def test_every_block_of_the_tutorial_is_tested():
    assert (CHECKOUT / "docs/tutorial.md").read_text().count("```") == 2 * len(BLOCKS)
