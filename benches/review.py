#!/usr/bin/env python3
"""What the detectors find between releases of published packages, and how fast `review` is.

    benches/review.py [--binary PATH] [--only tuning|fresh|speed]

It needs git, pip, npm and cargo, and keeps the diffs in benches/.work. Nothing that it fetches is run.
"""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
import zipfile
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import peers
from figures import factor, machine, progress, span, table


class Releases(NamedTuple):
    registry: str
    name: str
    old: str
    new: str


SAMPLES = {
    # The detectors were changed after reading these findings.
    "tuning": [
        Releases("pypi", "tornado", "6.2", "6.5.1"),
        Releases("pypi", "celery", "5.2.0", "5.4.0"),
        Releases("pypi", "ipython", "7.16.1", "8.26.0"),
        Releases("pypi", "sympy", "1.11.1", "1.12"),
        Releases("npm", "pm2", "4.5.6", "5.4.2"),
        Releases("npm", "fastify", "4.0.0", "4.28.1"),
        Releases("npm", "node-gyp", "7.1.2", "10.2.0"),
        Releases("crates", "reqwest", "0.10.10", "0.12.5"),
        Releases("crates", "tokio", "1.20.0", "1.38.0"),
        Releases("crates", "openssl", "0.10.30", "0.10.66"),
    ],
    "fresh": [
        Releases("pypi", "scrapy", "1.8.0", "2.11.2"),
        Releases("pypi", "psutil", "5.9.4", "7.0.0"),
        Releases("pypi", "pip", "22.0", "24.1"),
        Releases("pypi", "django", "4.2", "5.0"),
        Releases("npm", "nodemon", "2.0.0", "3.1.4"),
        Releases("npm", "pino", "7.0.0", "9.3.1"),
        Releases("npm", "systeminformation", "5.17.0", "5.22.11"),
        Releases("crates", "git2", "0.13.25", "0.19.0"),
        Releases("crates", "curl-sys", "0.4.70+curl-8.5.0", "0.4.72+curl-8.6.0"),
        Releases("npm", "react-native", "0.72.0", "0.73.0"),
    ],
}
MB = 1_000_000
RUNS = 5


def output(*argv: str | Path, cwd: Path) -> str:
    if not shutil.which(argv[0]):
        sys.exit(f"The benchmark needs {argv[0]}. Install it, and run this again.")
    return subprocess.check_output(argv, cwd=cwd, text=True)


def fetch(package: Releases, version: str, folder: Path) -> None:
    name = package.name
    with tempfile.TemporaryDirectory() as temporary:
        scratch = Path(temporary)
        if package.registry == "pypi":
            wheel = ["--quiet", "--no-deps", "--only-binary=:all:", f"{name}=={version}"]
            output(sys.executable, "-m", "pip", "download", *wheel, cwd=scratch)
            with zipfile.ZipFile(next(scratch.glob("*.whl"))) as archive:
                archive.extractall(folder, [member for member in archive.namelist() if ".dist-info/" not in member])
            return
        if package.registry == "npm":
            packed = output("npm", "pack", "--silent", "--ignore-scripts", f"{name}@{version}", cwd=scratch)
            output("tar", "-xf", packed.strip(), cwd=scratch)
            source = scratch / "package"
        else:
            output("cargo", "info", "--quiet", f"{name}@{version}", cwd=scratch)
            home = Path(os.environ.get("CARGO_HOME", Path.home() / ".cargo"))
            source = next(home.glob(f"registry/src/*/{name}-{version}"))
        shutil.copytree(source, folder)


def diff_of(package: Releases) -> Path:
    path = peers.WORK / "review" / f"{package.name}-{package.old}-{package.new}.diff"
    if not path.exists():
        progress(f"Fetching {package.name}")
        with tempfile.TemporaryDirectory() as folder:
            fetch(package, package.old, Path(folder, "a"))
            fetch(package, package.new, Path(folder, "b"))
            argv = ["git", "diff", "--no-index", "--no-prefix", "--no-ext-diff", "--no-color", "a", "b"]
            diff = subprocess.run(argv, cwd=folder, stdout=subprocess.PIPE, check=False).stdout
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(diff)
    return path


def review(binary: Path, diff: Path) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as folder:
        report: dict[str, Any] = json.loads(output(binary, "review", "--diff", diff, cwd=Path(folder)))
    return report


def place(finding: dict[str, Any]) -> str:
    # git names a new file by the folder of the new release on both sides.
    return f"{finding['file'].removeprefix('b/')}:{finding['line']}"


def findings(binary: Path, sample: str) -> str:
    totals, rows = [], []
    for package in SAMPLES[sample]:
        report = review(binary, diff_of(package))
        rules = Counter(finding["rule"] for finding in report["findings"])
        counts = ", ".join(f"{count} {rule}" for rule, count in rules.most_common())
        totals.append((package.name, f"{package.old} to {package.new}", f"{report['added_lines']:,}", counts))
        rows += [(package.name, place(it), it["rule"], it["quote"]) for it in report["findings"]]
    return "\n\n".join(
        [
            table(f"The {sample} sample", ("Package", "Releases", "Added lines", "Findings"), totals),
            table(f"Its {len(rows)} findings", ("Package", "Place", "Rule", "Quote"), rows),
        ]
    )


def published_megabyte() -> bytes:
    """Whole files' diffs, an even share from each package of the tuning sample."""
    parts: list[bytes] = []
    for count, package in enumerate(SAMPLES["tuning"], 1):
        room = MB * count // len(SAMPLES["tuning"]) - sum(map(len, parts))
        for part in (b"\n" + diff_of(package).read_bytes()).split(b"\ndiff --git ")[1:]:
            if len(part) < room and b"\n--- a/" in part and b"\n+++ b/" in part:
                hunks = part[part.index(b"\n@@") :].rstrip(b"\n")
                name = b"COPY/%d/%s" % (len(parts), part.split(b"\n+++ b/")[1].split()[0])
                parts.append(b"--- a/%s\n+++ b/%s%s\n" % (name, name, hunks))
                room -= len(parts[-1])
    return b"".join(parts)


def one_line(megabytes: int) -> bytes:
    piece = b'f(a,"b",`${c}`,/d/).then(e=>{try{eval(e)}catch(g){h(g)}});'
    return b"--- /dev/null\n+++ b/bundle.js\n@@ -0,0 +1 @@\n+" + piece * (megabytes * MB // len(piece)) + b"\n"


def seconds(argv: Sequence[str | Path], folder: str) -> float:
    start = time.perf_counter()
    subprocess.run(argv, cwd=folder, stdout=subprocess.DEVNULL, check=True)
    return time.perf_counter() - start


def speed(binary: Path) -> str:
    published = published_megabyte()
    diffs = {
        "Published changes": [b"".join(published.replace(b"/COPY/", b"/%d/" % n) for n in range(mb)) for mb in (1, 10)],
        "One line of minified code": [one_line(1), one_line(10)],
    }
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        commands: list[list[str | Path]] = [[binary, "review", "--diff", "d"], ["git", "apply", "--stat", "d"]]
        for work, sizes in diffs.items():
            smallest = 0.0
            for diff in sizes:
                Path(folder, "d").write_bytes(diff)
                runs = [[seconds(argv, folder) for argv in commands] for _ in range(RUNS)]
                ours, peer = (statistics.median(times) for times in zip(*runs, strict=True))
                smallest = smallest or ours
                size = f"{len(diff) / MB:.1f} MB"
                rows.append((work, size, span(ours), span(peer), factor(ours / peer), factor(ours / smallest)))
    heads = ("Diff", "Size", "`review`", "`git apply --stat`", "Times as long", "Growth")
    return f"{table('Speed', heads, rows)}\n\n{machine()}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--binary", help="the action-shell to measure, instead of a new release build")
    parser.add_argument("--only", choices=[*SAMPLES, "speed"])
    options = parser.parse_args()
    binary = peers.action_shell(options.binary)
    for part in [options.only] if options.only else [*SAMPLES, "speed"]:
        print(speed(binary) if part == "speed" else findings(binary, part), end="\n\n")


if __name__ == "__main__":
    main()
