"""Start-up, memory, a small read and a small edit over MCP, against the MCP filesystem server."""

import json
import os
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

import peers
from clients import Server, shell
from figures import Target, factor, progress, size, span

SESSIONS = 9
READS = 1000
FILES = 20
EDITS = 100


def measure(binary: Path, targets: list[Target]) -> None:
    progress("MCP")
    package = peers.filesystem_server()
    name = "MCP filesystem server " + json.loads((package / "package.json").read_text())["version"]
    ours, theirs = [], []
    with tempfile.TemporaryDirectory(dir=peers.WORK) as folder:
        files = [Path(folder, f"{n}.c") for n in range(FILES)]
        for n, file in enumerate(files):
            file.write_text("".join(f'\tlog("file {n}, line {line}");\n' for line in range(200))[:4096])
        for _ in range(SESSIONS):
            with shell(binary, "mcp", folder) as server:
                ours.append(_session(server, "read", files))
            with Server(["node", package / "dist/index.js", folder]) as server:
                theirs.append(_session(server, "read_text_file", files))
    (start, read, memory), (their_start, their_read, their_memory) = (
        map(median, zip(*s, strict=True)) for s in (ours, theirs)
    )
    with Server(["cat"]) as echo:
        pipe = median(echo.exchange({"text": "x" * 4096})[0] for _ in range(READS))

    targets.append(Target.faster(f"Read 4 KiB over MCP (a bare pipe: {span(pipe)})", read, name, their_read, 7))
    edit, their_edit = _edits(binary, package)
    work = f"Edit one line of a 200-line Python file (its writes and syncs alone: {span(_bare_commit())})"
    targets.append(Target.within(work, edit, "the same", their_edit, 1.0))
    targets.append(Target.faster("Start to first reply", start, "the same", their_start, 50))
    ratio, peer = their_memory / memory, f"the same: {size(their_memory)}"
    targets.append(Target("Peak memory on a small tree", size(memory), peer, factor(ratio), factor(8), ratio >= 8))


def _session(server: Server, tool: str, files: list[Path]) -> tuple[float, float, float]:
    start, reads = server.shake_hands(), []
    texts = {str(file): file.read_text() for file in files}
    for path, text in list(texts.items()) * (READS // FILES):
        seconds, result = server.rpc("tools/call", name=tool, arguments={"path": path})
        assert result["content"][0]["text"] == text
        reads.append(seconds)
    return start, median(reads), server.peak_memory()


def _edits(binary: Path, package: Path) -> tuple[float, float]:
    ours, theirs = [], []
    for _ in range(SESSIONS):
        with tempfile.TemporaryDirectory(dir=peers.WORK) as folder, shell(binary, "mcp", folder) as server:
            ours.append(_edit_session(server, folder, "patch", lambda old, new: {"old": old, "new": new}))
        with (
            tempfile.TemporaryDirectory(dir=peers.WORK) as folder,
            Server(["node", package / "dist/index.js", folder]) as server,
        ):
            theirs.append(
                _edit_session(
                    server, folder, "edit_file", lambda old, new: {"edits": [{"oldText": old, "newText": new}]}
                )
            )
    return median(ours), median(theirs)


def _bare_commit() -> float:
    """What an edit asks of the disk, with no other work: see "After a crash" in docs/history.md."""
    times = []
    with tempfile.TemporaryDirectory(dir=peers.WORK) as name:
        folder = os.open(name, os.O_RDONLY)
        opened = partial(os.open, flags=os.O_WRONLY | os.O_CREAT, dir_fd=folder)
        intent, contents, journal = map(opened, ("intent", "contents", "journal"))
        replaced = []
        for _ in range(EDITS):
            start = time.perf_counter()
            os.pwrite(intent, b" " * 4096, 0)
            os.fdatasync(intent)
            replaced.append(staged := opened("staged"))  # To close it would free the file that the next edit replaces.
            for file in (contents, staged):
                os.write(file, b" " * 6300)
                os.fdatasync(file)
            os.pwrite(intent, b"swapping", 4088)
            os.fdatasync(intent)
            os.rename("staged", "file", src_dir_fd=folder, dst_dir_fd=folder)
            os.fsync(folder)
            os.write(journal, b" " * 1100)
            os.fdatasync(journal)
            times.append(time.perf_counter() - start)
        for file in (folder, intent, contents, journal, *replaced):
            os.close(file)
    return median(times)


def _edit_session(server: Server, folder: str, tool: str, spell: Callable[[str, str], dict[str, Any]]) -> float:
    """Each edit gives a text that the session has not met, so no remembered answer helps."""
    function = (
        'def count_{0}(items, limit={0}):\n    """Counts the items over a limit."""\n'
        "    total = sum(1 for item in items if item > limit)\n    return total + offset_{0}(0)\n\n"
    )
    file, text = Path(folder, "counts.py"), "".join(map(function.format, range(40)))
    file.write_text(text)
    server.shake_hands()
    times = []
    for n in range(EDITS):
        old, new = (f"return total + offset_{n * 7 % 40}({n // 40 + step})" for step in (0, 1))
        seconds, result = server.rpc("tools/call", name=tool, arguments={"path": str(file), **spell(old, new)})
        assert not result.get("isError"), result
        text = text.replace(old, new)
        times.append(seconds)
    assert file.read_text() == text
    return median(times)
