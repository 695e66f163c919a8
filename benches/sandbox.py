"""Times a confined `true` against bubblewrap's, in one run.

    cargo build --release && python3 benches/sandbox.py [--rounds N] [--binary PATH]

Ours is the whole `test` action of a running shell, from request to event: the sandbox, the log, the verdict and
the journal. The peer's is one `bwrap --unshare-all` process, from spawn to exit: once with the folders that our
sandbox shows, and once with the host's whole root, which is less work. The rows take turns, so that all meet the
same load.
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
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

WARM_UP = 10
# Lets the kernel finish tearing down one row's namespaces before the next row is timed.
PAUSE_SECONDS = 0.02
PEERS = ("`bwrap --unshare-all`, the same folders", "`bwrap --unshare-all`, the whole root")


def spawned(*argv: str) -> Callable[[], None]:
    def run() -> None:
        _, status = os.waitpid(os.posix_spawn(argv[0], argv, {}), 0)
        if status != 0:
            sys.exit(f"{argv[0]} failed")

    return run


def same_folders(binary: Path, folder: Path) -> list[str]:
    """bwrap's options for the root that `doctor` says a command gets."""
    argv = [str(binary), "doctor", str(folder / "workspace"), "--json", "--state-dir", str(folder / "state")]
    readable = json.loads(subprocess.run(argv, check=True, capture_output=True).stdout)["readable"]
    options = ["--tmpfs", str(Path.home()), "--tmpfs", "/var/tmp"]
    for path in readable:
        options += ["--ro-bind", path, path]
    for link in filter(os.path.islink, ("/bin", "/sbin", "/lib", "/lib64")):
        options += ["--symlink", os.readlink(link), link]
    return options


def action(stack: ExitStack, binary: Path, folder: Path, true: str, mode: str) -> Callable[[], None]:
    options = ["--sandbox", mode, "--test", true, "--limit", "none", "--repeats", "none"]
    argv = [str(binary), str(folder / "workspace"), "--state-dir", str(folder / "state"), *options]
    shell = stack.enter_context(subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE))
    sent = 0

    def run() -> None:
        nonlocal sent
        assert shell.stdin
        assert shell.stdout
        sent += 1
        shell.stdin.write(b'{"id": %d, "tool": "test"}\n' % sent)
        shell.stdin.flush()
        event = json.loads(shell.stdout.readline())
        if event["kind"] != "ok" or (event["data"]["sandbox"], event["data"]["exit_code"]) != (mode, 0):
            sys.exit(f"{mode}: {event['output']}")

    return run


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--rounds", type=int, default=300)
    parser.add_argument("--binary", type=Path, default=Path(__file__).parent.parent / "target/release/action-shell")
    options = parser.parse_args()
    bwrap, true = shutil.which("bwrap"), shutil.which("true")
    if not bwrap or not true or not options.binary.exists():
        sys.exit("needs `bwrap` (the package bubblewrap) and a binary from `cargo build --release`")

    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        workspace = str(folder / "workspace")
        (folder / "workspace/.git").mkdir(parents=True)
        rest = ["--dev", "/dev", "--proc", "/proc", "--tmpfs", "/tmp", "--bind", workspace, workspace, true]
        roots = (same_folders(options.binary, folder), ["--ro-bind", "/", "/"])
        rows = {peer: spawned(bwrap, "--unshare-all", *root, *rest) for peer, root in zip(PEERS, roots, strict=True)}
        for mode in ("namespaces", "landlock", "none"):
            rows[f"`test`, sandbox `{mode}`"] = action(stack, options.binary, folder, true, mode)
        rows["`true` alone"] = spawned(true)
        times: dict[str, list[float]] = {name: [] for name in rows}
        for _ in range(WARM_UP + options.rounds):
            for name, run in rows.items():
                time.sleep(PAUSE_SECONDS)
                started = time.perf_counter()
                run()
                times[name].append((time.perf_counter() - started) * 1000)

    peers = [statistics.median(times[peer][WARM_UP:]) for peer in PEERS]
    print("| Run | Median (ms) | 90th percentile (ms) | Over the first row | Over the second |\n|---|---|---|---|---|")
    for name, taken in times.items():
        deciles = statistics.quantiles(taken[WARM_UP:], n=10)
        figures = [deciles[4], deciles[8], *(deciles[4] / peer for peer in peers)]
        print(f"| {name} | {' | '.join(f'{figure:.2f}' for figure in figures)} |")


if __name__ == "__main__":
    main()
