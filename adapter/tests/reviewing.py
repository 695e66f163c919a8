"""A change with one bug, and reviewers that play a script."""

import json
import re
import subprocess

from scripted import Say

ADDED = "\n\ndef double(n):\n    return n * 3\n"
LINE = 6
FINDING = {
    "file": "calc.py",
    "line": LINE,
    "quote": "n * 3",
    "rule": "wrong-factor",
    "severity": "high",
    "confidence": 0.9,
    "message": "double triples.",
}


def unit_test(*statements, imports="from calc import double"):
    body = "".join(f"        {statement}\n" for statement in statements)
    content = f"import unittest\n{imports}\n\nclass DoubleTest(unittest.TestCase):\n    def test_double(self):\n{body}"
    return {"path": "test_double.py", "content": content}


PROVABLE = FINDING | {"test": unit_test("self.assertEqual(double(2), 4)"), "fix": {"old": "n * 3", "new": "n * 2"}}


def git(folder, *words):
    identity = ["-c", "user.name=t", "-c", "user.email=t@example.org"]
    return subprocess.run(["git", *identity, *words], cwd=folder, check=True, capture_output=True).stdout


def commit(folder):
    git(folder, "add", "--all")
    git(folder, "commit", "--message=change")


def snapshot(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def found(*findings):
    return Say(json.dumps({"findings": findings}))


def reviewers(**scripts):
    """Plays each lens's script, or `author` for a coding task. After its script, a reviewer finds nothing."""
    replies = {lens: iter(script) for lens, script in scripts.items()}

    def model(messages, tools):
        named = re.search(r"Your lens is ([\w-]+)", messages[0]["content"])
        lens = named[1] if named else "author"
        model.seen.setdefault(lens, []).append(messages)
        model.tools[lens] = {tool["function"]["name"] for tool in tools}
        reply = next(replies.get(lens, iter(())), found())
        if isinstance(reply, BaseException):
            raise reply
        return reply.render("openai")

    model.seen, model.tools = {}, {}
    return model


def last_told(model, lens, turn=-1):
    return model.seen[lens][turn][-1]["content"]
