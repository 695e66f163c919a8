"""A workspace with one bug, and small helpers that the tests share."""

import json
import subprocess
import sys
import time
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[2]

BUGGY = "def add(a, b):\n    return a - b\n"
FIXED = "def add(a, b):\n    return a + b\n"
FIX = {"path": "calc.py", "old": "a - b", "new": "a + b"}
TEST_FILE = """\
import unittest

from calc import add


class AddTest(unittest.TestCase):
    def test_add(self):
        self.assertEqual(add(2, 3), 5)
"""

UNITTEST = [sys.executable, "-m", "unittest"]
# Runs for longer than any test waits, and shows that it has begun.
SLOW = [sys.executable, "-c", "import time; open('started', 'w').close(); time.sleep(100)"]


def wait_for(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, f"still not so after {seconds} s"
        time.sleep(0.01)


def cli_argv(*words):
    return [sys.executable, "-m", "action_shell", *map(str, words)]


def cli(*words, input=""):
    return subprocess.run(cli_argv(*words), input=input, capture_output=True, text=True, timeout=100)


def read_json(path):
    return json.loads(Path(path).read_bytes())


def command(name, argv, **settings):
    """A `[commands.NAME]` table."""
    lines = [f"{key} = {json.dumps(value)}" for key, value in {"argv": argv, **settings}.items()]
    return "\n".join([f"[commands.{name}]", *lines, ""])


def python(code):
    return [sys.executable, "-c", code]
