"""Figures, as Markdown."""

import os
import platform
import re
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

MIB = 1 << 20


@dataclass
class Target:
    work: str
    ours: str
    peer: str
    ratio: str
    goal: str
    met: bool

    @staticmethod
    def faster(work: str, ours: float, peer_name: str, peer: float, times: float) -> "Target":
        ratio = peer / ours
        return Target(work, span(ours), f"{peer_name}: {span(peer)}", factor(ratio), factor(times), ratio >= times)

    @staticmethod
    def within(work: str, ours: float, peer_name: str, peer: float, share: float) -> "Target":
        ratio, goal = f"{ours / peer:.2f} of its time", f"at most {share}"
        return Target(work, span(ours), f"{peer_name}: {span(peer)}", ratio, goal, ours / peer <= share)

    def row(self) -> Sequence[str]:
        return (self.work, self.ours, self.peer, self.ratio, self.goal, "yes" if self.met else "**no**")


def span(seconds: float) -> str:
    scale, unit = (1, "s") if seconds >= 0.9995 else (1e3, "ms") if seconds >= 0.9995e-3 else (1e6, "µs")
    return f"{seconds * scale:.3g} {unit}"


def size(count: float) -> str:
    return f"{count / MIB:.1f} MiB" if count < 20 * MIB else f"{count / MIB:,.0f} MiB"


def factor(ratio: float) -> str:
    return f"{ratio:,.0f}x" if ratio >= 20 else f"{ratio:.3g}x"


def table(title: str, heads: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = ["| " + " | ".join(cell.replace("|", r"\|") for cell in row) + " |" for row in (heads, *rows)]
    return "\n".join([f"## {title}", "", lines[0], "|---" * len(heads) + "|", *lines[1:]])


def machine() -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") / (1 << 30)
    cores, kernel = len(os.sched_getaffinity(0)), platform.release().split("-")[0]
    return (
        f"Measured on {cores} cores of {model[1] if model else platform.machine()}, {memory:.0f} GiB, Linux {kernel}."
    )


def progress(message: str) -> None:
    print(message, file=sys.stderr, flush=True)
