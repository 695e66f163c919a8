"""A model that a batch's other processes can import, and that does what its task's text says."""

import json
import os
import re
import signal
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from scripted import Say, call
from support import FIX, UNITTEST, wait_for

PRICES = (10_000, 0)  # each reply costs 1


def task(id, do="fix", repo="repo"):
    return {"id": id, "repo": repo, "test": UNITTEST, "task": f"<<{id} {do}>>"}


@dataclass
class Actor:
    """Notes each attempt in `folder`, with the process that makes it."""

    folder: Path
    format = "openai"

    def starts(self):
        path = self.folder / "starts"
        return [line.split() for line in path.read_text().splitlines()] if path.exists() else []

    def started(self):
        return sorted(id for id, _ in self.starts())

    def release(self):
        (self.folder / "released").touch()

    def __call__(self, messages, tools):
        id, do = re.search(r"<<(\S+) (\S+)>>", json.dumps(messages)).groups()
        if any(message["role"] == "assistant" for message in messages):
            if do.startswith("fix,"):
                (self.folder / "fixed").touch()
                os.kill(os.getpid(), signal.Signals[do.removeprefix("fix,")])
            return Say("Done.").openai()
        is_released = (self.folder / "released").exists()
        if do == "wait" and not is_released:
            daemon = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(300)"], start_new_session=True)
            (self.folder / f"daemon-{id}").write_text(str(daemon.pid))
        with (self.folder / "starts").open("a") as starts:
            starts.write(f"{id} {os.getpid()}\n")
        if do == "crash":
            os.kill(os.getpid(), signal.SIGSEGV)
        elif do == "exit":
            sys.exit(f"refused: {os.environ['SOME_API_KEY']}")
        elif do == "freeze":
            os.kill(os.getpid(), signal.SIGSTOP)
        elif do == "wait":
            wait_for((self.folder / "released").exists, 300)
        elif do == "idle" or (do == "second" and self.started().count(id) != 2):
            return Say("Done.").openai()
        return call("patch", FIX).openai()


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False
