"""`fork` against `cp -a`, and `--reset` against removing the copy and making it again."""

import os
import random
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from figures import Target, progress
from peers import WORK

PACKAGES, FOLDERS, FILES = 1000, 10, 10
SOURCES = 500
ROUNDS = 3


def measure(binary: Path, targets: list[Target]) -> None:
    WORK.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(dir=WORK) as name:
        root = Path(name)
        project, ours, theirs = root / "project", root / "fork", root / "copy"
        progress("Making a project with 100,000 ignored files")
        make_project(project)
        fork = [binary, "fork", project, ours, "--state-dir", root / "state"]
        copy = ["cp", "-a", project, theirs]

        forks, copies, resets, renewals = [], [], [], []
        for number in range(ROUNDS):
            progress(f"Forks: round {number + 1} of {ROUNDS}")
            forks.append(_seconds(fork))
            copies.append(_seconds(copy))
            _attempt(ours)
            _attempt(theirs)
            resets.append(_seconds([*fork, "--reset"]))
            renewals.append(_seconds(["rm", "-rf", theirs], copy))
            subprocess.run(["diff", "-rq", project, ours], check=True)
            # Set aside, since ext4 is slow to reuse the inodes of files that were just removed.
            ours.rename(root / f"fork-{number}")
            theirs.rename(root / f"copy-{number}")

    median = statistics.median
    targets.append(Target.faster("`fork`, 100,000 ignored files", median(forks), "`cp -a`", median(copies), 1))
    targets.append(Target.faster("`fork --reset`", median(resets), "`rm -rf` and `cp -a`", median(renewals), 10))


def make_project(project: Path) -> None:
    sizes = random.Random(0)
    folders = [f"node_modules/p{package}/d{folder}" for package in range(PACKAGES) for folder in range(FOLDERS)]
    for folder in folders + [f"src/m{module}" for module in range(SOURCES // FILES)]:
        (project / folder).mkdir(parents=True)
        for file in range(FILES):
            (project / folder / f"f{file}.js").write_bytes(b"x" * int(sizes.expovariate(1 / 3000)))
    (project / ".gitignore").write_text("node_modules/\nbuild/\n")


def _attempt(copy: Path) -> None:
    """Edits ten files, removes one, and leaves 200 files of build output and a cache among the dependencies."""
    for file in (copy / "src/m0").iterdir():
        file.write_text("edited\n")
    (copy / "src/m1/f0.js").unlink()
    for folder in (copy / "build", copy / "node_modules/.cache"):
        folder.mkdir()
        for number in range(100):
            (folder / f"{number}.js").write_text("built\n")


def _seconds(*commands: list[str | Path]) -> float:
    os.sync()  # or one side would pay for the other's writes
    start = time.perf_counter()
    for command in commands:
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - start
