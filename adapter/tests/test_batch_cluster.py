"""A batch on Dask. The steps are in cluster.py, since they run in namespaces of their own."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

# No network but loopback, and every process ends with the first.
ISOLATED = ["unshare", "--map-root-user", "--net", "--pid", "--fork", "--mount-proc", "--kill-child"]
ISOLATED += ["sh", "-c", 'PATH=$PATH:/usr/sbin:/sbin; ip link set lo up && "$@"', "sh"]


def test_a_cluster_that_shares_no_disk_loses_a_worker_and_no_task(workspace):
    is_possible = shutil.which("unshare") and not subprocess.run([*ISOLATED, "true"]).returncode
    if not is_possible and not os.environ.get("ACTION_SHELL_NO_SKIP"):
        pytest.skip("needs unshare, ip and user namespaces")
    for words in (["init", "-q"], ["commit", "--allow-empty", "-qm", "a"], ["add", "."], ["commit", "-qm", "b"]):
        subprocess.run(
            ["git", "-c", "user.name=T", "-c", "user.email=t@example.invalid", *words], cwd=workspace, check=True
        )
    Path("driver").mkdir()
    workspace.rename("driver/repo")
    script = Path(__file__).with_name("cluster.py")
    done = subprocess.run([*ISOLATED, sys.executable, script], capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stderr + "".join(log.read_text()[-2000:] for log in Path().glob("*.log"))
