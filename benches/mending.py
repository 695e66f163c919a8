#!/usr/bin/env python3
"""Breaks one function in each of some published projects, and says whether the `test` event shows the broken line.

The projects are those of projects.py, and each is forked before it is changed.
"""

import argparse
import json
import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

import peers
from figures import table
from projects_list import PROJECTS
from projects_setup import Workshop


class Break(NamedTuple):
    project: str
    kind: str
    path: str
    old: str
    new: str


BREAKS = [
    Break(
        "cachetools", "exception", "src/cachetools/__init__.py", "self.__order[key] = None", "self.__order[key] += 1"
    ),
    Break("toolz", "wrong value", "toolz/itertoolz.py", "d[item] += 1", "d[item] += 2"),
    Break(
        "strsim",
        "wrong value",
        "src/lib.rs",
        "(None, None) => return Ok(count)",
        "(None, None) => return Ok(count + 1)",
    ),
    Break("golang-github-google-uuid", "panic", "uuid.go", "dst[23] = '-'", "dst[43] = '-'"),
    Break(
        "safe-regex", "exception", "lib/heuristic-analyzer.js", "this._measureRepetitions(", "this._measureRepetition("
    ),
    Break("itsdangerous", "wrong value", "src/itsdangerous/encoding.py", "(-len(string) % 4)", "(-len(string) % 2)"),
]


def trial(workshop: Workshop, binary: Path, fault: Break) -> tuple[str, int]:
    """What a model is shown of the event, and the size of the whole event."""
    project = next(project for project in PROJECTS if project.name == fault.project)
    with tempfile.TemporaryDirectory() as scratch:
        copy = Path(scratch) / fault.project
        subprocess.run(
            [binary, "fork", workshop.prepare(project), copy], env=workshop.env, check=True, capture_output=True
        )
        source = copy / fault.path
        source.write_text(source.read_text().replace(fault.old, fault.new, 1))
        argv = [str(binary), str(copy), "--state-dir", f"{scratch}/state", "--timeout", "600"]
        printed = subprocess.check_output(argv, input=b'{"id": 1, "tool": "test"}\n', env=workshop.env)
    event = json.loads(printed)
    return f"{event['output']}\n{event.get('note', '')}", len(printed)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", action="append", metavar="NAME", help="only this project; repeatable")
    parser.add_argument("--binary", help="use this binary, in place of a new release build")
    parser.add_argument("--work", type=Path, default=peers.WORK / "projects", help="keep the projects in this folder")
    parser.add_argument("--show", action="store_true", help="print each event's text")
    options = parser.parse_args()
    workshop, binary = Workshop(options.work.resolve()), peers.action_shell(options.binary)
    workshop.install_tools()
    rows = []
    for fault in (fault for fault in BREAKS if fault.project in (options.only or [fault.project])):
        text, event_bytes = trial(workshop, binary, fault)
        if options.show:
            print(text, end="\n\n", flush=True)
        shown = "yes" if fault.new in text else "no"
        rows.append((fault.project, fault.kind, shown, str(len(text.encode())), str(event_bytes)))
    heads = ("Project", "Fault", "Broken line shown", "Text (bytes)", "With `data`")
    print(table("One broken function", heads, rows))


if __name__ == "__main__":
    main()
