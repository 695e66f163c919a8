#!/usr/bin/env python3
"""Applies ruff's upgrade rules to published Python projects with no model, and prints docs/batch-tasks.md's table.

The first run downloads the source distributions into benches/.work/migration. The evidence is left in `out` there.
"""

import argparse
import json
import shutil
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

import peers
from figures import machine, progress, table

WORK = peers.PROJECT / "benches/.work/migration"
TOOLS = "ruff==0.14.0 pytest==8.3.5"
UPGRADE = ".venv/bin/ruff check --isolated --select UP --target-version py310 --fix --unsafe-fixes --exit-zero --quiet"
# Name, version, and what its tests need besides pytest.
PROJECTS = (
    ("cachetools", "5.5.2", ""),
    ("cleo", "2.1.0", "pytest-mock"),
    ("docopt", "0.6.2", ""),
    ("inflection", "0.5.1", ""),
    ("itsdangerous", "2.2.0", "freezegun"),
    ("mypy_extensions", "1.0.0", ""),
    ("parse", "1.20.2", "pytest-cov"),
    ("pastel", "0.2.1", ""),
    ("schema", "0.7.7", "mock"),
    ("six", "1.17.0", ""),
    ("tabulate", "0.9.0", ""),
    ("toolz", "1.0.0", ""),
    ("typing_inspect", "0.9.0", ""),
)


def download(name: str, version: str) -> Path:
    """As a git repository of one commit."""
    folder = WORK / "projects" / f"{name}-{version}"
    if folder.exists():
        return folder
    progress(f"downloading {name}")
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=WORK) as scratch:
        fetch = ["download", "-q", "--no-deps", "--no-binary", name, f"{name}=={version}"]
        subprocess.run([sys.executable, "-m", "pip", *fetch], cwd=scratch, check=True)
        with tarfile.open(next(Path(scratch).glob("*.tar.gz"))) as archive:
            archive.extractall(Path(scratch, "source"), filter="data")
        [source] = Path(scratch, "source").iterdir()
        with open(source / ".gitignore", "a") as ignored:
            ignored.write("\n.venv/\n__pycache__/\n")
        git = ["git", "-c", "user.name=bench", "-c", "user.email=bench@example.invalid"]
        for words in (["init", "-q"], ["add", "-A"], ["commit", "-qm", f"{name} {version}"]):
            subprocess.run([*git, *words], cwd=source, check=True)
        source.rename(folder)
    return folder


def task(name: str, version: str, needs: str) -> dict[str, object]:
    setup = f"python3 -m venv .venv && .venv/bin/pip install -q -e . {TOOLS} {needs}"
    return {
        "id": f"{name}-{version}",
        "repo": str(download(name, version)),
        "base": "HEAD",
        "setup": ["sh", "-c", setup],
        "test": [".venv/bin/python", "-m", "pytest", "-q"],
        "recipes": [UPGRADE.split()],
    }


def row(folder: Path) -> list[str]:
    result = json.loads((folder / "result.json").read_bytes())
    lines = (folder / "patch.diff").read_bytes().splitlines()
    files = sum(line.startswith(b"diff --git ") for line in lines)
    return [folder.name, str(files), f"`{result['class']}`", result["reason"]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", help="in place of a fresh release build")
    binary = peers.action_shell(parser.parse_args().binary)
    tasks = [task(*project) for project in PROJECTS]
    sys.path.insert(0, str(peers.PROJECT / "adapter"))
    from action_shell import batch

    out = WORK / "out"
    shutil.rmtree(out, ignore_errors=True)
    batch(
        tasks, out, cache=WORK / "cache", binary=binary, on_result=lambda it, _: progress(f"{it['id']}: {it['class']}")
    )
    rows = [row(out / str(each["id"])) for each in tasks]
    print(table("Ruff's upgrade rules", ["Project", "Files changed", "Class", "Reason"], rows), machine(), sep="\n\n")


if __name__ == "__main__":
    main()
