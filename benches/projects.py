#!/usr/bin/env python3
"""Runs published projects' suites directly and through `test` with no config, and prints docs/commands.md's table.

The first run downloads and sets up the projects in benches/.work/projects. That needs Debian, npm and cargo. The exit
status is 1 if a project could not be set up, or its counts differ and no note names the cause.
"""

import argparse
import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any, NamedTuple

import peers
from figures import table
from projects_list import PROJECTS, Project
from projects_setup import SetupError, Workshop, version_of

TIMEOUT_SECONDS = 600
# How the shell's notes begin when they own up to a failure.
CAUSE = re.compile(r"(?:The sandbox|The user's environment|Commands run with|Poetry found|\S+ is hidden).*")
COLOUR = re.compile(r"\x1b\[[0-9;]*m")


class Counts(NamedTuple):
    passed: int
    failed: int
    skipped: int

    def __str__(self) -> str:
        return " / ".join(map(str, self))


def count(runner: str, log: str) -> Counts:
    """Reads a runner's own summary. It shares nothing with the shell's parsers, so that each checks the other."""

    def lines(pattern: str) -> str:
        return "\n".join(re.findall(pattern, log, re.MULTILINE))

    def total(text: str, pattern: str) -> int:
        return sum(map(int, re.findall(pattern, text)))

    def tally(text: str, *words: str) -> Counts:
        return Counts(*(total(text, rf"(\d+) (?:{word})") for word in words))

    def occurrences(*patterns: str) -> Counts:
        return Counts(*(len(re.findall(pattern, log, re.MULTILINE)) for pattern in patterns))

    if runner == "pytest":
        return tally(lines(r"^.* in [\d.]+s.*$"), "passed|xpassed", "failed|error", "skipped|xfailed")
    if runner == "mocha":
        return tally(lines(r"^ +\d+ (?:passing|failing|pending).*$"), "passing", "failing", "pending")
    if runner == "jest":
        return tally(lines(r"^Tests:.*$"), "passed", "failed", "skipped|todo")
    if runner == "cargo":
        return tally(lines(r"^test result:.*$"), "passed", "failed", "ignored")
    if runner == "go":
        return occurrences("--- PASS", "--- FAIL", "--- SKIP")
    if runner == "ctest":
        return occurrences(r"Test +#.* Passed", r"Test +#.*\*\*\*(?!Skipped)", r"Test +#.*\*\*\*Skipped")
    summary = lines(r"Tests run:.*Skipped: \d+$")
    failed, skipped = total(summary, r"(?:Failures|Errors): (\d+)"), total(summary, r"Skipped: (\d+)")
    return Counts(total(summary, r"run: (\d+)") - failed - skipped, failed, skipped)


def run_directly(workshop: Workshop, project: Project, folder: Path) -> Counts:
    done = subprocess.run(
        f"({project.direct}) 2>&1",
        shell=True,
        cwd=folder,
        env=workshop.env,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        timeout=TIMEOUT_SECONDS,
        check=False,
    )
    (workshop.folder / f"{project.name}.direct.log").write_bytes(done.stdout)
    return count(project.runner, COLOUR.sub("", done.stdout.decode(errors="replace")))


def run_in_shell(workshop: Workshop, binary: Path, folder: Path) -> Any:
    with tempfile.TemporaryDirectory(dir=workshop.folder) as state:
        argv = [str(binary), str(folder), "--state-dir", state, "--timeout", str(TIMEOUT_SECONDS)]
        printed = subprocess.check_output(argv, input=b'{"id": 1, "tool": "test"}\n', env=workshop.env)
    (workshop.folder / f"{folder.name}.event.json").write_bytes(printed)
    return json.loads(printed)


def compare(workshop: Workshop, binary: Path, project: Project, folder: Path) -> tuple[bool, tuple[str, ...]]:
    """Whether the result is acceptable, and its row."""
    direct, event = run_directly(workshop, project, folder), run_in_shell(workshop, binary, folder)
    data = event.get("data", {})
    inside = Counts(*(data["counts"][name] for name in Counts._fields)) if "counts" in data else None
    # A suite that ran nothing either way shows nothing.
    agrees = inside == direct and direct.passed > 0 and (data["status"] == "passed") == (direct.failed == 0)
    cause = CAUSE.search(event.get("note") or "")
    outcome = "yes" if agrees else f"no: {cause[0].strip() if cause else 'no cause is named'}"
    name = f"{project.name} {version_of(project, folder)}"
    return agrees or bool(cause), (name, project.kind, str(direct), str(inside or "no counts"), outcome)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    names = [project.name for project in PROJECTS]
    parser.add_argument("--only", choices=names, action="append", metavar="NAME", help="only this project; repeatable")
    parser.add_argument("--binary", help="use this binary, in place of a new release build")
    parser.add_argument("--work", type=Path, default=peers.WORK / "projects", help="keep the projects in this folder")
    parser.add_argument("--setup-only", action="store_true", help="download and set up, but run no suite")
    options = parser.parse_args()
    workshop = Workshop(options.work.resolve())
    try:
        workshop.install_tools()
    except SetupError as error:
        parser.exit(1, f"{error}\n")
    binary = None if options.setup_only else peers.action_shell(options.binary)

    rows, all_acceptable = [], True
    for project in (project for project in PROJECTS if project.name in (options.only or names)):
        try:
            folder = workshop.prepare(project)
        except SetupError as error:
            print(f"{project.name}: {error}", file=sys.stderr)
            all_acceptable = False
            continue
        if binary:
            acceptable, row = compare(workshop, binary, project, folder)
            print(*row, sep=" | ", file=sys.stderr)
            rows.append(row)
            all_acceptable &= acceptable
    if rows:
        heads = ("Project", "Kind", "Directly", "Through `test`", "Agree")
        print(table("Tests passed / failed / skipped", heads, rows))
    return 0 if all_acceptable else 1


if __name__ == "__main__":
    sys.exit(main())
