#!/usr/bin/env python3
"""Writes startup.ld, which lists the functions that a short session runs. It needs valgrind.

Run it when the memory row of run.py has grown. A stale list costs memory and nothing else.
"""

import argparse
import os
import re
import tempfile
from pathlib import Path

import peers
from clients import Server

HEAD = "/* Written by benches/startup_order.py. build.rs says what it is for. */"
# It comes prebuilt, with names in another scheme, and is small enough to take whole.
STANDARD_LIBRARY = "_R"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", help="a release build with its symbols, in place of a new one")
    os.environ["CARGO_PROFILE_RELEASE_STRIP"] = "false"
    binary = peers.action_shell(parser.parse_args().binary)
    with tempfile.TemporaryDirectory() as folder:
        functions = _trace(binary, Path(folder))
    # A name's hash changes with every build.
    names = sorted({found[1] for name in functions if (found := re.match(r"(_ZN.*17h)[0-9a-f]{16}E", name))})
    rules = "".join(f"    *(.text*.{name}*)\n" for name in [STANDARD_LIBRARY, *names])
    script = f"{HEAD}\nSECTIONS {{\n  .text.startup : {{\n{rules}  }}\n}} INSERT BEFORE .text;\n"
    (peers.PROJECT / "startup.ld").write_text(script)
    print(f"{len(names)} functions")


def _trace(binary: Path, folder: Path) -> set[str]:
    """The functions that run in a start and a read, through each front."""
    workspace = folder / "workspace"
    workspace.mkdir()
    file = workspace / "main.c"
    file.write_text("int main(void) { return 0; }\n")
    callgrind = ["valgrind", "--tool=callgrind", "--demangle=no", "--compress-strings=no"]
    callgrind.append(f"--callgrind-out-file={folder}/%p.calls")
    options = [str(workspace), "--state-dir", str(folder / "state"), "--limit", "none"]
    with Server([*callgrind, binary, "mcp", *options]) as server:
        server.shake_hands()
        server.rpc("tools/call", name="read", arguments={"path": str(file)})
    with Server([*callgrind, binary, *options]) as server:
        server.act("read", path=file.name)
    traces = "".join(trace.read_text() for trace in folder.glob("*.calls"))
    return set(re.findall(r"^fn=(\S+)", traces, re.MULTILINE))


if __name__ == "__main__":
    main()
