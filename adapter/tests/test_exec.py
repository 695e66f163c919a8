"""The `exec` option."""

import sys
from pathlib import Path

import pytest

from action_shell import Shell


@pytest.mark.parametrize("programs", [["cat", Path(sys.executable)], "cat"])
def test_it_takes_a_list_or_one_program(workspace, programs):
    with Shell(workspace, exec=programs) as shell:
        assert "hello" in shell.call("exec", {"argv": ["cat"], "stdin": "hello"}).output
        assert shell.call("exec", {"argv": ["ls"]}).code == "policy_denied"


def test_an_empty_list_leaves_it_off(workspace):
    with Shell(workspace, exec=[]) as shell:
        assert shell.call("exec", {"argv": ["cat"]}).code == "unknown_tool"
