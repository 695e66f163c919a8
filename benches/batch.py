#!/usr/bin/env python3
"""`batch` with a scripted model: how time and the driver's memory grow, and the overhead over the tests' own time.

It prints the tables of docs/batch.md, and needs only git and the binary.
"""

import argparse
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from figures import machine, progress, size, span, table

HERE = Path(__file__).resolve().parent
TEST = [sys.executable, "-S", "-m", "unittest", "test_calc"]
MODULES = 100
SUITE = """\
import time, unittest
from calc import add

class AddTest(unittest.TestCase):
    def test_add(self):
        time.sleep({seconds})
        self.assertEqual(add(2, 3), 5)
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", default=[100, 1000], help="the numbers of tasks")
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--suite-seconds", type=float, default=3, help="the length of the slow suite")
    parser.add_argument("--suite-tasks", type=int, default=5, help="how many tasks run the slow suite")
    parser.add_argument("--binary", help="measure this binary, in place of the newest build")
    options = parser.parse_args()
    os.environ["PYTHONPATH"] = os.pathsep.join([str(HERE), str(HERE.parent / "adapter")])
    if options.binary:
        os.environ["ACTION_SHELL"] = os.path.abspath(options.binary)
    with tempfile.TemporaryDirectory() as name:
        sections = [_growth(Path(name), options.sizes, options.workers)]
        sections.append(_overhead(Path(name), options.suite_seconds, options.suite_tasks))
    print(machine(), *sections, sep="\n\n")


def _growth(root: Path, sizes: list[int], workers: int) -> str:
    repo = _make_repo(root / "quick", 0)
    rows = []
    for tasks in sizes:
        run = _measure(root / f"{tasks}-tasks", repo, tasks, workers)
        each = [span(run[name] / tasks) for name in ("seconds", "all_cpu", "cpu")]
        rows.append(
            [f"{tasks:,}", span(run["seconds"]), *each, size(run["peak"]), f"{run['bytes'] / tasks / 1024:.0f} KiB"]
        )
    heads = (
        "Tasks",
        "Time",
        "For each task",
        "CPU for each",
        "The driver's part",
        "Driver's peak memory",
        "Stored for each",
    )
    return table(f"Growth, with {workers} workers", heads, rows)


def _overhead(root: Path, seconds: float, tasks: int) -> str:
    repo = _make_repo(root / "slow", seconds)
    bare = statistics.median(_bare_suite(repo) for _ in range(3))
    run = _measure(root / "overhead", repo, tasks, 1)
    # The count of runs comes from the results, but their time from the bare suite, so the sandbox counts as ours.
    runs = round(run["test_seconds"] / tasks / bare)
    each, tests = run["seconds"] / tasks, runs * bare
    heads = ("The suite alone", "Runs for each task", "Time for each task", "Overhead", "Of the tests' time")
    return table(
        "Overhead", heads, [[span(bare), str(runs), span(each), span(each - tests), f"{each / tests - 1:.1%}"]]
    )


def _make_repo(repo: Path, seconds: float) -> Path:
    (repo / "package").mkdir(parents=True)
    for number in range(MODULES):
        (repo / f"package/module_{number}.py").write_text(f"def value():\n    return {number}\n" * 50)
    (repo / "calc.py").write_text("def add(a, b):\n    return a - b\n")
    (repo / "test_calc.py").write_text(SUITE.format(seconds=seconds))
    (repo / ".gitignore").write_text("__pycache__/\n")
    for words in (["init", "-q"], ["add", "."], ["commit", "-qm", "Start"]):
        git = ["git", "-c", "user.name=Bench", "-c", "user.email=bench@example.invalid"]
        subprocess.run([*git, *words], cwd=repo, check=True)
    return repo


def _bare_suite(repo: Path) -> float:
    started = time.monotonic()
    subprocess.run(TEST, cwd=repo, capture_output=True)
    return time.monotonic() - started


def _measure(folder: Path, repo: Path, tasks: int, workers: int) -> dict[str, float]:
    """In a new process, with an empty cache."""
    progress(f"{tasks:,} tasks in the {repo.name} repository")
    folder.mkdir()
    task = {"repo": str(repo), "base": "HEAD", "test": TEST, "task": "Fix add. " * 500}
    (folder / "tasks.jsonl").write_text("".join(json.dumps({"id": n, **task}) + "\n" for n in range(tasks)))
    started, cpu = time.monotonic(), _children_cpu()
    printed = subprocess.check_output([sys.executable, "-c", f"import batch; batch.drive({workers})"], cwd=folder)
    seconds, cpu = time.monotonic() - started, _children_cpu() - cpu
    with (folder / "out/results.jsonl").open() as results:
        test_seconds = sum(json.loads(line)["test_seconds"] for line in results)
    stored = sum(path.stat().st_size for path in (folder / "out").rglob("*") if path.is_file())
    return {"seconds": seconds, "all_cpu": cpu, "test_seconds": test_seconds, "bytes": stored, **json.loads(printed)}


def _children_cpu() -> float:
    times = os.times()
    return times.children_user + times.children_system


def drive(workers: int) -> None:
    from action_shell import batch

    before = time.process_time()
    result = batch("tasks.jsonl", "out", model=scripted_model, workers=workers, cache="cache")
    if not result.all_solved:
        sys.exit(f"not every task was solved: {dict(result.classes)}\n{Path('out/0/result.json').read_text()}")
    [peak] = re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())
    print(json.dumps({"cpu": time.process_time() - before, "peak": int(peak) * 1024}))


def scripted_model(messages: list[dict[str, Any]], tools: object) -> dict[str, Any]:
    """Makes one patch and says that it is done, in OpenAI's format."""
    message: dict[str, Any] = {"role": "assistant", "content": "Done."}
    if not any(earlier["role"] == "assistant" for earlier in messages):
        function = {"name": "patch", "arguments": json.dumps({"path": "calc.py", "old": "a - b", "new": "a + b"})}
        message |= {"content": None, "tool_calls": [{"id": "1", "type": "function", "function": function}]}
    return {"choices": [{"message": message, "finish_reason": "tool_calls" if "tool_calls" in message else "stop"}]}


if __name__ == "__main__":
    main()
