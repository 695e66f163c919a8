"""`search` and `list` on the Linux source, against ripgrep."""

import os
import subprocess
import time
from collections import defaultdict
from pathlib import Path
from statistics import geometric_mean, median

import peers
from clients import shell
from figures import MIB, Target, factor, progress, size, span, table
from queries import FIRST, WITH_A_LITERAL, WITHOUT_A_LITERAL, Query

OPTIONS = ("--max-output", str(MIB), "--test", "true", "--sandbox", "none")
GLOB = "*sched*.h"
FIRST_SEARCHES = 9


class Times(defaultdict[object, list[float]]):
    def __init__(self) -> None:
        super().__init__(list)

    def of(self, key: object) -> float:
        return median(self[key])


def ripgrep(*options: str) -> tuple[float, str]:
    argv, tree = [*peers.ripgrep(), *options], peers.linux()
    start = time.perf_counter()
    done = subprocess.run(argv, cwd=tree, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, check=False)
    return time.perf_counter() - start, done.stdout.decode(errors="replace")


def places(output: str) -> set[tuple[str, ...]]:
    return {tuple(line.split(":", 2)[:2]) for line in output.split("\n") if line}


def measure(binary: Path, rounds: int, targets: list[Target], sections: list[str]) -> None:
    ours, theirs, hits = Times(), Times(), dict[Query, str]()
    ripgrep(*FIRST.ripgrep_options())
    progress("first searches")
    for _ in range(FIRST_SEARCHES):
        with shell(binary, peers.linux(), *OPTIONS) as server:
            server.act("search", **FIRST.arguments())
            ours[FIRST].append(time.perf_counter() - server.started)
        theirs[FIRST].append(ripgrep("-n", *FIRST.ripgrep_options())[0])
    for turn in range(rounds):
        progress(f"later searches, session {turn + 1} of {rounds}")
        _session(binary, ours, theirs, hits)

    version = " ".join(ripgrep("--version")[1].split()[:2])
    scan, ready, peak = theirs.of(FIRST), ours.of("ready"), max(ours["peak"])
    targets.append(Target.faster("First search, with the process's start", ours.of(FIRST), version, scan, 1.2))
    for work, queries, times in (("with", WITH_A_LITERAL, 100), ("with no", WITHOUT_A_LITERAL, 1)):
        our_mean, their_mean = (geometric_mean(map(side.of, queries)) for side in (ours, theirs))
        work = f"Later searches {work} literal text (geometric mean of {len(queries)})"
        targets.append(Target.faster(work, our_mean, version, their_mean, times))
    slowest = max(WITH_A_LITERAL, key=lambda query: ours.of(query) / theirs.of(query))
    work = f"The slowest later search with literal text, `{slowest.pattern}`"
    targets.append(Target.faster(work, ours.of(slowest), version, theirs.of(slowest), 40))
    scans = f"{ready / scan:.1f} scans"
    targets.append(Target("Index ready", span(ready), f"one scan: {span(scan)}", scans, "10 scans", ready <= 10 * scan))
    targets.append(Target("Peak memory with the index", size(peak), "", "", "200 MiB", peak <= 200 * MIB))

    rows = [
        (f"`{q.pattern}`", q.kind(), hits[q], span(ours.of(q)), span(theirs.of(q)), factor(theirs.of(q) / ours.of(q)))
        for group in (WITH_A_LITERAL, WITHOUT_A_LITERAL)
        for q in sorted(group, key=lambda q: ours.of(q) / theirs.of(q))
    ]
    sections.append(table("Each query", ("Pattern", "Kind", "Hits", "action-shell", "ripgrep", "Ratio"), rows))
    rows = [
        (f"`list` with the glob `{GLOB}`", *(span(t) for t in (ours.of("list"), ours.of("plain list")))),
        ("`test` of `true`, unconfined, with `changed`", *(span(t) for t in (ours.of("test"), ours.of("plain test")))),
        ("The same, as the first command on the tree", "", span(ours.of("first test"))),
    ]
    sections.append(table("Other uses of the index", ("Work", "With it", "Without"), rows))


def _session(binary: Path, ours: Times, theirs: Times, hits: dict[Query, str]) -> None:
    """Each query is new to the session, and ripgrep's run before it leaves the processor's caches cold."""
    with shell(binary, peers.linux(), *OPTIONS) as server:
        ours["plain list"].append(server.act("list", glob=GLOB)[0])
        ours["first test"].append(server.act("test")[0])
        ours["plain test"].append(server.act("test")[0])
        os.sync()  # The first command's copy of the tree must not slow the index.
        server.act("search", **FIRST.arguments())
        ours["ready"].append(server.wait_for_index())
        for query in WITH_A_LITERAL + WITHOUT_A_LITERAL:
            seconds, expected = ripgrep("-n", *query.ripgrep_options())
            theirs[query].append(seconds)
            seconds, output = server.act("search", **query.arguments())
            ours[query].append(seconds)
            server.wait_for_index()  # An audit must not slow the peer.
            found, expected_places = places(output), places(expected)
            assert expected_places <= found, f"{query} missed {sorted(expected_places - found)[:5]}"
            extra = len(found - expected_places)
            hits[query] = f"{len(found)} (ripgrep: {len(expected_places)})" if extra else str(len(found))
        ours["list"].append(server.act("list", glob=GLOB)[0])
        server.act("test")  # It compares every folder with the index's copy, once.
        server.wait_for_index()
        ours["test"].append(server.act("test")[0])
        ours["peak"].append(server.peak_memory())
