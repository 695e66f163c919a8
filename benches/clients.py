"""Drives a server over its pipes. The clock runs from a request's write to the end of its reply's line."""

import contextlib
import itertools
import json
import os
import re
import subprocess
import tempfile
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from peers import WORK


class Server:
    def __init__(self, argv: Sequence[str | Path]) -> None:
        pipe = subprocess.PIPE
        self.ids = itertools.count(1)
        self.started = time.perf_counter()
        self.process = subprocess.Popen(argv, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, bufsize=0)
        assert self.process.stdin
        assert self.process.stdout
        self.input, self.output = self.process.stdin.fileno(), self.process.stdout.fileno()

    def __enter__(self) -> "Server":
        return self

    def __exit__(self, *_: object) -> None:
        self.process.communicate(timeout=30)

    def exchange(self, message: dict[str, Any]) -> tuple[float, Any]:
        request, parts = json.dumps(message).encode() + b"\n", [b""]
        start = time.perf_counter()
        os.write(self.input, request)
        while not parts[-1].endswith(b"\n"):
            parts.append(os.read(self.output, 1 << 16))
            if not parts[-1]:
                raise RuntimeError(f"{self.process.args!r} ended with status {self.process.wait()}")
        return time.perf_counter() - start, json.loads(b"".join(parts))

    def act(self, tool: str, **arguments: Any) -> tuple[float, str]:
        seconds, event = self.exchange({"id": next(self.ids), "tool": tool, "arguments": arguments})
        assert event["kind"] == "ok", event
        return seconds, event["output"]

    def rpc(self, method: str, **params: Any) -> tuple[float, Any]:
        seconds, reply = self.exchange({"jsonrpc": "2.0", "id": next(self.ids), "method": method, "params": params})
        return seconds, reply["result"]

    def shake_hands(self) -> float:
        """Gives the time from the process's start to its first reply."""
        client = {"name": "benchmark", "version": "1"}
        self.rpc("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=client)
        seconds = time.perf_counter() - self.started
        os.write(self.input, b'{"jsonrpc": "2.0", "method": "notifications/initialized"}\n')
        return seconds

    def wait_for_index(self) -> float:
        """The index is ready when its threads have ended."""
        start = time.perf_counter()
        while self._status("Threads") > 1:
            time.sleep(0.02)
        return time.perf_counter() - start

    def peak_memory(self) -> int:
        return self._status("VmHWM") * 1024

    def memory(self) -> int:
        return self._status("VmRSS") * 1024

    def _status(self, field: str) -> int:
        found = re.search(rf"^{field}:\s*(\d+)", Path(f"/proc/{self.process.pid}/status").read_text(), re.MULTILINE)
        assert found
        return int(found[1])


@contextlib.contextmanager
def shell(binary: Path, *arguments: str | Path) -> Iterator[Server]:
    """A session with its journal on disk, and no budget."""
    with tempfile.TemporaryDirectory(dir=WORK) as state:
        options = ["--state-dir", state, "--limit", "none", "--repeats", "none"]
        with Server([binary, *arguments, *options]) as server:
            yield server
