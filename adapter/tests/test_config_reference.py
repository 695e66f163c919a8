"""docs/config.md lists exactly the keys and options that the binary takes.

A table of the config is a section headed "## `[table]`", and its keys stand in the first column. The binary's own keys
are read from the errors that it gives for an unknown one, so a new key or table needs no change here.
"""

import re
import subprocess

import pytest

from support import CHECKOUT

PAGE = (CHECKOUT / "docs/config.md").read_text()
UNKNOWN_KEY = re.compile(r"unknown (?:field|tool|action) `no_such_key`.*?expected (?:one of )?(.*)")


@pytest.fixture
def start(binary, workspace, config):
    """Starts a shell with this config, and gives it no request."""

    def start(text):
        argv = [binary, workspace, "--config", config(text)]
        return subprocess.run(argv, input="", capture_output=True, text=True, timeout=100)

    return start


def accepted_keys(start, path=()):
    """The dotted names of all keys at or under `path`. `NAME` stands for a name that the user chooses."""
    for table, brackets in [(path, "[{}]"), (path, "[[{}]]"), ((*path, "NAME"), "[{}]")]:
        header = brackets.format(".".join(table)) if table else ""
        if listed := UNKNOWN_KEY.search(start(f'{header}\nno_such_key = "ask"').stderr):
            names = re.findall(r"[\w-]+", listed[1].replace("` or `", "`, `"))
            return {key for name in names for key in accepted_keys(start, (*table, name))}
    return {".".join(path)}


def documented_keys():
    top_level = PAGE.split("## Top level\n")[1].split("\n## ")[0]
    keys = set(re.findall(r"^\| `(\w+)` \|", top_level, re.MULTILINE))
    for table, section in re.findall(r"^## `\[+(.+?)\]+`\n(.*?)(?=^## |\Z)", PAGE, re.DOTALL | re.MULTILINE):
        for first_cell in re.findall(r"^\| (`.*?) \|", section, re.MULTILINE):
            keys |= {f"{table}.{name}" for name in re.findall(r"`(.+?)`", first_cell)}
    # A table of the user's own names has no keys that the binary could list.
    return {key.removesuffix(".NAME") for key in keys}


def test_the_page_lists_the_keys_that_the_binary_accepts(start):
    assert documented_keys() == accepted_keys(start)


def test_the_page_lists_the_options_that_the_binary_accepts(binary):
    usage = subprocess.run([binary, "--help"], capture_output=True, text=True, check=True).stdout
    accepted = set(re.findall(r"^ +(?:-\w, )?(--[\w-]+)", usage, re.MULTILINE)) - {"--help", "--version"}
    assert set(re.findall(r"\| `(--[\w-]+)[^`]*` \|", PAGE)) == accepted


@pytest.mark.parametrize("page", ["config.md", "commands.md", "exec.md", "policy.md", "tutorial.md"])
def test_the_example_configs_load(start, page):
    examples = re.findall(r"^```toml\n(.*?)^```", (CHECKOUT / "docs" / page).read_text(), re.DOTALL | re.MULTILINE)
    assert examples
    for example in examples:
        done = start(example)
        assert done.returncode == 0, done.stderr
