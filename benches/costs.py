"""Work whose cost could explode, each at two sizes. Run alone, it takes a binary and the rows to measure."""

import json
import os
import shlex
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from clients import Server
from figures import MIB, factor, progress, size, span, table
from peers import WORK


@dataclass
class Trial:
    binary: Path
    workspace: Path
    state: Path

    def serve(self, *options: str) -> Server:
        limits = ["--limit", "none", "--repeats", "none"]
        return Server([self.binary, self.workspace, "--state-dir", self.state, *limits, *options])


@dataclass
class Cost:
    work: str
    sizes: tuple[int, int]
    measure: Callable[[Trial, int], float]
    show: Callable[[float], str] = span


def _send_tiny_values(server: Server, mebibytes: int) -> None:
    values = b"[[[[0]]]]," * (mebibytes * MIB // 10 - 10)
    os.write(server.input, b'{"id":0,"tool":"read","arguments":{"junk":[' + values + b"0]}}\n")
    assert json.loads(os.read(server.output, 1 << 16))["kind"] == "rejected"


def tiny_values(trial: Trial, mebibytes: int) -> float:
    with trial.serve("--session", "s") as server:
        _send_tiny_values(server, mebibytes)
        return server.peak_memory()


def resume(trial: Trial, mebibytes: int) -> float:
    tiny_values(trial, mebibytes)
    with trial.serve("--session", "s") as server:
        server.act("pwd")
        return server.peak_memory()


def _lines(count: int, word: str = "value") -> str:
    return "".join(f"{word}_{number:07d} = compute({number:07d})  # a line of code\n" for number in range(count))


def _rename(line: int) -> dict[str, str]:
    return {"old": f"value_{line:07d}", "new": f"other_{line:07d}"}


def edits(trial: Trial, count: int) -> float:
    (trial.workspace / "f").write_text(_lines(10 * count))
    with trial.serve() as server:
        return server.act("patch", path="f", edits=[_rename(10 * number) for number in range(count)])[0]


def _all_pages(server: Server, tool: str) -> float:
    total = 0.0
    arguments: dict[str, Any] | None = {}
    while arguments is not None:
        seconds, event = server.exchange({"id": next(server.ids), "tool": tool, "arguments": arguments})
        assert event["kind"] == "ok", event
        total, arguments = total + seconds, event.get("data", {}).get("next")
    return total


def list_pages(trial: Trial, entries: int) -> float:
    for number in range(entries):
        (trial.workspace / f"entry_{number:07d}.txt").touch()
    with trial.serve() as server:
        return _all_pages(server, "list")


def diff_pages(trial: Trial, lines: int) -> float:
    (trial.workspace / "f").write_text(_lines(lines))
    with trial.serve() as server:
        server.act("write", path="f", content=_lines(lines, "other"), overwrite=True)
        return _all_pages(server, "diff")


def deep_delete(trial: Trial, levels: int) -> float:
    folder = trial.workspace
    for _ in range(levels):
        folder /= "d"
        folder.mkdir()
        (folder / "f").write_text("x\n")
    with trial.serve() as server:
        return server.act("delete", path="d", recursive=True)[0]


def state_size(trial: Trial, count: int) -> float:
    (trial.workspace / "f").write_text(_lines(5_000_000 // len(_lines(1))))
    with trial.serve() as server:
        for number in range(count):
            server.act("patch", path="f", **_rename(900 * number))
    return sum(path.stat().st_size for path in trial.state.rglob("*") if path.is_file())


def _flood(line: str) -> Callable[[Trial, int], float]:
    def flood(trial: Trial, mebibytes: int) -> float:
        script = f"yes {shlex.quote(line)} | head -c {mebibytes * MIB}"
        with trial.serve("--test", shlex.join(["sh", "-c", script])) as server:
            return server.act("test")[0]

    return flood


def exit_while_pruning(trial: Trial, sessions: int) -> float:
    """The sessions are old, and together over the cap, so nearly all are due to go."""
    config = trial.state.with_name("config.toml")
    config.write_text("[state]\nmax_mb = 1\n")
    for number in range(sessions):
        journal = trial.state / "sessions" / f"old-{number}" / "journal.jsonl"
        journal.parent.mkdir(parents=True)
        journal.write_text('{"version":1}\n')
        os.utime(journal, (0, 0))
    with trial.serve("--config", str(config)) as server:
        server.act("pwd")
        start = time.perf_counter()
    return time.perf_counter() - start


COSTS = {
    "values": Cost("Memory for a request of N MiB of tiny values", (2, 16), tiny_values, size),
    "resume": Cost("Memory to resume after that request", (2, 16), resume, size),
    "edits": Cost("N edits in one file", (1_000, 10_000), edits),
    "list": Cost("All pages of a folder of N entries", (10_000, 100_000), list_pages),
    "diff": Cost("All pages of a `diff` of N changed lines", (10_000, 100_000), diff_pages),
    "delete": Cost("Deleting a folder N levels deep", (40, 400), deep_delete),
    "state": Cost("State after N one-line edits of a 5 MB file", (10, 100), state_size, size),
    "newlines": Cost("A test that prints N MiB of bare newlines", (50, 500), _flood("")),
    "text": Cost("A test that prints N MiB of ordinary lines", (50, 500), _flood("an ordinary line of a test's log")),
    "prune": Cost("Exit while N sessions are pruned", (1_200, 12_000), exit_while_pruning),
}


@contextmanager
def _trial(binary: Path) -> Iterator[Trial]:
    WORK.mkdir(exist_ok=True)
    # Pruning may go on after the shell has ended.
    with tempfile.TemporaryDirectory(dir=WORK, ignore_cleanup_errors=True) as folder:
        trial = Trial(binary, Path(folder, "workspace"), Path(folder, "state"))
        trial.workspace.mkdir()
        trial.state.mkdir(mode=0o700)
        yield trial


def _row(binary: Path, cost: Cost) -> list[str]:
    progress(cost.work)
    results = []
    for amount in cost.sizes:
        with _trial(binary) as trial:
            results.append(cost.measure(trial, amount))
    sizes = " and ".join(f"{amount:,}" for amount in cost.sizes)
    return [cost.work, sizes, *map(cost.show, results), factor(results[1] / results[0])]


def measure(binary: Path, sections: list[str], names: Sequence[str] = ()) -> None:
    rows = [_row(binary, COSTS[name]) for name in names or COSTS]
    sections.append(table("Costs at two sizes", ("Work", "N", "Smaller", "Larger", "Growth"), rows))


if __name__ == "__main__":
    if len(sys.argv) < 2 or not set(sys.argv[2:]) <= set(COSTS):
        sys.exit(f"usage: costs.py BINARY [{' | '.join(COSTS)}]...")
    found: list[str] = []
    measure(Path(sys.argv[1]).resolve(), found, sys.argv[2:])
    print(*found)
