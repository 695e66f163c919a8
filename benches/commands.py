"""What a command costs: a confined `true` against bubblewrap's, and a command in a large tree against `find`."""

import os
import shutil
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median

from clients import Server, shell
from figures import Target, progress
from forks import make_project
from peers import WORK

TRUE_ROUNDS, TREE_ROUNDS = 300, 30
# Lets the kernel finish tearing down one side's namespaces before the other is timed.
PAUSE_SECONDS = 0.02
EDITED = "src/m0/f0.js"


def measure(binary: Path, targets: list[Target]) -> None:
    WORK.mkdir(exist_ok=True)
    targets.append(_confined_true(binary))
    with tempfile.TemporaryDirectory(dir=WORK) as project:
        progress("Making a project with 100,000 ignored files")
        make_project(Path(project))
        os.sync()
        work = "Each command after the first, 100,000 ignored files"
        targets.append(_in_large_tree(work, binary, project))
        targets.append(_in_large_tree("The same, with `--write`", binary, project, "--write", "src/**"))


def _confined_true(binary: Path) -> Target:
    progress("A confined `true`")
    true = _program("true")
    with tempfile.TemporaryDirectory() as workspace:
        Path(workspace, ".git").mkdir()
        mounts = ["--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc", "--tmpfs", "/tmp"]
        bwrap = [_program("bwrap"), "--unshare-all", *mounts, "--bind", workspace, workspace, true]
        with shell(binary, workspace, "--sandbox", "namespaces", "--test", true) as server:
            ours, theirs = _in_turns(partial(_test, server, []), partial(_spawned, bwrap), TRUE_ROUNDS)
    return Target.within("A confined `true`", ours, "bubblewrap, with one bind of the root", theirs, 0.8)


def _in_large_tree(work: str, binary: Path, project: str, *options: str) -> Target:
    progress(work)
    find = [_program("find"), project]
    with shell(binary, project, "--sandbox", "namespaces", "--test", f"sh -c 'echo >> {EDITED}'", *options) as server:
        ours, theirs = _in_turns(partial(_test, server, [EDITED]), partial(_spawned, find), TREE_ROUNDS)
    return Target.within(work, ours, "one `find`", theirs, 0.25)


def _in_turns(ours: Callable[[], float], theirs: Callable[[], float], rounds: int) -> tuple[float, float]:
    """The median of each side's times, without its first."""
    times: tuple[list[float], list[float]] = ([], [])
    for _ in range(1 + rounds):
        for side, taken in zip((ours, theirs), times, strict=True):
            time.sleep(PAUSE_SECONDS)
            taken.append(side())
    return median(times[0][1:]), median(times[1][1:])


def _test(server: Server, changed: list[str]) -> float:
    seconds, event = server.exchange({"id": next(server.ids), "tool": "test"})
    assert event["kind"] == "ok", event
    assert (event["data"]["exit_code"], event["data"]["changed"]) == (0, changed), event
    return seconds


def _spawned(argv: list[str]) -> float:
    with Path(os.devnull).open("w") as nowhere:
        silenced = [(os.POSIX_SPAWN_DUP2, nowhere.fileno(), 1)]
        start = time.perf_counter()
        _, status = os.waitpid(os.posix_spawn(argv[0], argv, {}, file_actions=silenced), 0)
        seconds = time.perf_counter() - start
    assert status == 0, argv
    return seconds


def _program(name: str) -> str:
    return shutil.which(name) or sys.exit(f"The part `commands` needs `{name}` on the PATH.")
