"""A real Dask cluster, and what a batch must survive on it. Run as a script, in a network with only loopback."""

import json
import os
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import batch_models
from action_shell import ShellError, batch
from batch_models import Actor, is_running, task
from support import read_json, wait_for

ADDRESS = "tcp://127.0.0.1:8786"
KEY = "sk-a-key-that-only-the-environment-holds"
LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


def start(name, *argv):
    """It sees neither the driver's folder nor another's cache."""
    script = 'mount -t tmpfs none driver && exec "$@"'
    environment = os.environ | {"XDG_CACHE_HOME": os.path.abspath(name), "DASK_TEMPORARY_DIRECTORY": os.getcwd()}
    with open(f"{name}.log", "w") as log:
        command = ["unshare", "--mount", "sh", "-c", script, "sh", sys.executable, "-m", *argv, *LOOPBACK]
        return subprocess.Popen(command, stdout=log, stderr=log, env=environment)


def ancestors(pid):
    while pid := int(Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[1]):
        yield pid


def main():
    assert [name for _, name in socket.if_nameindex() if is_up(name)] == ["lo"]
    os.environ |= {"OPENAI_API_KEY": KEY}
    os.environ["PYTHONPATH"] += os.pathsep + os.path.dirname(batch_models.__file__)
    scheduler = start("scheduler", "distributed.cli.dask_scheduler", "--port", "8786")
    one_thread = ("distributed.cli.dask_worker", ADDRESS, "--nthreads", "1", "--no-nanny")
    workers = [start(name, *one_thread) for name in ("first", "second")]
    wait_for(lambda: all("Registered to" in Path(f"{name}.log").read_text() for name in ("first", "second")), 120)
    actor = Actor(Path.cwd())

    def in_background(threads, tasks, until):
        running = threads.submit(batch, tasks, "driver/out", model=actor, scheduler=ADDRESS)
        wait_for(lambda: until in actor.started() or (running.done() and pytest.fail(str(running.result()))), 120)
        return running, int(dict(actor.starts())[until])

    def with_tasks(**kinds):
        return [task(id, do, "driver/repo") for id, do in kinds.items()]

    threads = ThreadPoolExecutor()
    tasks = with_tasks(a="wait", b="fix", c="idle", d="fix")
    running, pid = in_background(threads, tasks, until="a")
    [victim] = (worker for worker in workers if worker.pid in ancestors(pid))
    victim.kill()
    wait_for(lambda: not is_running(pid) and not is_running(Path("daemon-a").read_text()))
    actor.release()
    assert running.result().finished == 4
    results = [json.loads(line) for line in Path("driver/out/results.jsonl").read_text().splitlines()]
    assert [result["class"] == "solved" for result in results] == [True, True, False, True], results
    assert actor.started().count("a") == 2
    assert "a + b" in Path("driver/out/a/patch.diff").read_text()
    assert read_json("driver/out/c/attempt-1/task.json")["task"]["repo"] == os.path.abspath("driver/repo")

    Path("driver/repo/new.py").touch()
    assert batch(with_tasks(e="fix"), "driver/out", model=actor, scheduler=ADDRESS).classes == {"setup_failed": 1}
    assert "not committed" in read_json("driver/out/e/result.json")["reason"]
    Path("driver/repo/new.py").unlink()

    Path("released").unlink()
    running, pid = in_background(threads, with_tasks(f="wait"), until="f")
    scheduler.kill()
    with pytest.raises(ShellError, match="scheduler was lost"):
        running.result()
    wait_for(lambda: not is_running(pid), 60)
    assert not Path("driver/out/f").exists()

    written = [*Path().glob("*.log"), *filter(Path.is_file, Path("driver/out").rglob("*"))]
    assert [path for path in written if KEY.encode() in path.read_bytes()] == []


def is_up(name):
    return b"UP" in subprocess.check_output(["ip", "-brief", "link", "show", name]).partition(b"<")[2]


if __name__ == "__main__":
    try:
        main()
    except BaseException:
        sys.excepthook(*sys.exc_info())
        os._exit(1)  # a batch may still be running on a thread
