"""The samples, and the snippets that the README and the docs mark with `<!-- tested: NAME -->`."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import anyio
import pytest
from mcp import Client, StdioServerParameters

import action_shell
from scripted import Say, call
from support import CHECKOUT, cli, read_json

[PROPOSAL] = read_json(CHECKOUT / "samples/proposals.json")
SAMPLE_FIX = {key: PROPOSAL[key] for key in ("path", "old", "new")}


@pytest.fixture(autouse=True)
def _scratch_samples(tmp_path):
    shutil.copytree(CHECKOUT / "samples", tmp_path / "samples")


def snippets(page):
    text = (CHECKOUT / page).read_text()
    return dict(re.findall(r"<!-- tested: (\S+) -->\s*```\w*\n(.*?)^```", text, re.DOTALL | re.MULTILINE))


def execute(*argv):
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    done = subprocess.run(argv, input="", capture_output=True, text=True, env=environment, timeout=100)
    assert done.returncode == 0, done.stderr
    return done.stdout


def sample_sources():
    return {path: path.read_bytes() for path in Path("samples").rglob("*.py")}


def assert_red_then_green(stdout):
    events = [json.loads(line) for line in stdout.splitlines()]
    assert [event["data"]["status"] for event in events if "status" in event.get("data", {})] == ["failed", "passed"]
    assert [event["code"] for event in events if event["kind"] != "ok"] == ["path_escape"]


@pytest.fixture
def fixing_model(serve, monkeypatch):
    """Points a provider's SDK at a server that fixes the sample."""

    def point(format):
        server = serve(format, call("patch", SAMPLE_FIX), Say("Done."))
        monkeypatch.setenv(f"{format.upper()}_BASE_URL", server.url)
        monkeypatch.setenv(f"{format.upper()}_API_KEY", "unused")
        return server

    return point


def test_the_sample_can_be_sent_twice():
    before = sample_sources()
    for _ in range(2):
        assert_red_then_green(cli("send", "samples/workspace", "samples/requests.jsonl").stdout)
    assert sample_sources() == before


def test_the_readmes_pipe(binary):
    script, count = re.subn(r"cargo run( -[\w-]+)*? --(?= )", shlex.quote(binary), snippets("README.md")["pipe"])
    assert count == 1
    assert_red_then_green(execute("sh", "-ec", script))


def test_the_readmes_python(fixing_model):
    fixing_model("openai")
    fixing_model("anthropic")
    assert execute(sys.executable, "-c", snippets("README.md")["python"])


def test_the_readmes_mcp_config(binary):
    entry = json.loads(snippets("README.md")["mcp"])["mcpServers"]["action-shell"]
    assert entry["command"] == "action-shell"
    words = [word.replace("/path/to/repo", "samples/workspace") for word in entry["args"]]

    async def listing():
        async with Client(StdioServerParameters(command=binary, args=words, env=dict(os.environ))) as client:
            return await client.call_tool("list", {"glob": "*.py"})

    assert SAMPLE_FIX["path"] in anyio.run(listing).content[0].text


PRINTED = {
    ("docs/python.md", "shell"): "failed",
    ("docs/python.md", "own-loop"): "Done.",
    ("docs/python.md", "editor"): "Done.",
    ("docs/python.md", "async"): "failed",
    ("docs/python.md", "send"): '"passed"',
    ("docs/agent.md", "run"): "completed",
    ("docs/agent.md", "command"): "completed",
    ("docs/agent.md", "callable"): "completed",
    ("docs/agent.md", "repair"): "completed",
    ("docs/agent.md", "hooks"): "completed",
}


@pytest.mark.parametrize(("page", "name"), PRINTED)
def test_the_docs(fixing_model, page, name):
    fixing_model("openai")
    fixing_model("anthropic")
    code = snippets(page)[name]
    assert PRINTED[page, name] in execute(
        *(["sh", "-ec"] if code.startswith("python ") else [sys.executable, "-c"]), code
    )


def test_the_docs_have_no_untested_snippet_and_no_unnamed_export():
    pages = {page for page, _ in PRINTED}
    assert {(page, name) for page in pages for name in snippets(page)} == PRINTED.keys()
    text = "".join(page.read_text() for page in CHECKOUT.glob("docs/*.md"))
    assert [name for name in action_shell.__all__ if f"`{name}" not in text] == []
