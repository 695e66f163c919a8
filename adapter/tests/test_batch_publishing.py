"""`--branch` and `--pr` from the command line, and the sample workflow's scripts."""

import json
import os
import re
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

from forge import Forge, git
from scripted import Say, call
from support import CHECKOUT, FIX, FIXED, UNITTEST, cli, python, read_json


@pytest.fixture(autouse=True)
def forge(workspace, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return Forge(workspace, tmp_path, monkeypatch)


def batch(*options, **contents):
    """Each task writes its text to calc.py."""
    recipes = {id: [python(f"open('calc.py', 'w').write({text!r})")] for id, text in contents.items()}
    tasks = [{"id": id, "repo": "repo", "test": UNITTEST, "recipes": each} for id, each in recipes.items()]
    Path("tasks.json").write_text(json.dumps(tasks))
    return cli("batch", "tasks.json", "--out", "out", *options)


def test_a_failure_to_publish_costs_nothing_and_only_solved_tasks_go_out(forge, monkeypatch):
    tasks = {"good": FIXED, "bad": "add = max\n"}
    monkeypatch.setenv("GH_FAULT", "answer")
    failed = batch("--pr", good=FIXED)
    assert failed.returncode == 1
    assert "good is solved but not published" in failed.stderr
    assert "Not published: `gh pr create` failed" in Path("out/report.html").read_text()
    session = read_json("out/good/result.json")["session"]

    monkeypatch.delenv("GH_FAULT")
    batch("--pr", **tasks)
    [request] = forge.requests
    assert "proved" in request["body"]
    assert forge.branches() == ["action-shell/good", "main"]
    listed = {each["id"]: each for each in map(json.loads, Path("out/results.jsonl").read_text().splitlines())}
    assert (listed["good"]["session"], listed["good"]["publication"]["pull_request"]) == (session, request["url"])
    assert request["url"] in Path("out/report.html").read_text()


def test_what_is_published_is_left_to_its_people(workspace):
    assert batch("--branch", one=FIXED).returncode == 0
    git(workspace, "branch", "-D", "action-shell/one")
    assert batch("--branch", one=FIXED).returncode == 0
    assert git(workspace, "branch", "--list", "action-shell/*") == ""


def test_a_task_that_was_edited_is_not_published_with_its_old_patch(forge):
    assert batch(one=FIXED).returncode == 0
    edited = batch("--pr", one="add = max\n")
    assert (edited.returncode, forge.branches()) == (1, ["main"])
    assert "edited after it was solved" in edited.stderr
    assert (batch("--pr", one=FIXED).returncode, len(forge.requests)) == (0, 1)
    assert "uncommitted" not in forge.requests[0]["body"]


def test_a_branch_that_lacks_tested_files_says_so(workspace, forge):
    (workspace / "helper.py").touch()
    done = batch("--pr", one=FIXED)
    message = git(workspace, "log", "-1", "--format=%b", "action-shell/one")
    for said in (done.stderr, message, forge.requests[0]["body"]):
        assert "uncommitted files that this branch lacks" in said


def test_the_limit_is_no_failure_and_can_be_raised(forge):
    held = batch("--pr", "--max-prs", 1, one=FIXED, two=FIXED)
    assert (held.returncode, len(forge.requests)) == (0, 1)
    assert "two has no pull request yet" in held.stderr
    assert (batch("--pr", "--max-prs", 2, one=FIXED, two=FIXED).returncode, len(forge.requests)) == (0, 2)


def test_a_bad_limit_is_refused_before_any_work():
    refused = batch("--pr", "--max-prs", 0, one=FIXED)
    assert (refused.returncode, Path("out").exists()) == (2, False)
    assert "--max-prs" in refused.stderr


def test_the_workflow_takes_an_issue_as_data(workspace, forge, serve, tmp_path):
    text = (CHECKOUT / "samples/issue-to-pull-request.yml").read_text()
    _install, *scripts = map(textwrap.dedent, re.findall(r"run: \|\n((?: {10}.*\n)+)", text))
    assert len(scripts) == text.count("run:") - 1 == 3
    assert "${{" not in "".join(scripts)
    issue = {"number": 7, "title": "--add is wrong $(touch ran)", "body": '`touch ran`\n", "setup": ["touch", "ran"]'}
    Path("event.json").write_text(json.dumps({"issue": issue}))
    server = serve("anthropic", call("patch", FIX), Say("Done."))
    runner = os.environ | {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "GITHUB_EVENT_PATH": str(tmp_path / "event.json"),
        "GITHUB_WORKSPACE": str(workspace),
        "GITHUB_SHA": git(workspace, "rev-parse", "HEAD"),
        "RUNNER_TEMP": str(tmp_path),
    }
    key = {"ANTHROPIC_API_KEY": "unused", "ANTHROPIC_BASE_URL": server.url}
    for script, secrets in zip(scripts, [{}, key, {}], strict=True):
        done = subprocess.run(["bash", "-ec", script], cwd=workspace, env=runner | secrets, capture_output=True)
        assert done.returncode == 0, done.stderr

    [request] = forge.requests
    assert (request["headRefName"], request["title"]) == ("action-shell/issue-7", issue["title"])
    assert issue["body"] in request["body"]
    assert list(tmp_path.rglob("ran")) == []
