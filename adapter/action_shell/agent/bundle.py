"""What a run that did not complete leaves for the person who must find out why."""

from __future__ import annotations

import shlex
import subprocess
from contextlib import suppress
from pathlib import Path

from ..client.launch import Launch
from .result import Result
from .result_file import ResultFile

_REPORT_SECONDS = 30
_REPLAY = """\
#!/bin/sh
# Sends the session's requests again, with no model, and names the first result that differs.
tree=$(realpath "${{1:?name a copy of the workspace as it was before the run}}") || exit
cd {cwd} && exec {command} "$tree"
"""


def write_bundle(result: Result, launch: Launch) -> None:
    """Beside the session's journal: private, out of commands' reach, and removed with the session.

    It is only an aid, so trouble in writing it leaves `result.bundle` unset and changes nothing else.
    """
    session = launch.session_folder(result.session)
    if session is None:
        return
    folder = session / "failure"
    try:
        folder.mkdir(mode=0o700, exist_ok=True)
        (folder / "patch.diff").write_bytes(result.diff.encode(errors="backslashreplace"))
        _write_replay(folder / "replay.sh", result.session, launch)
        _write_report(folder / "report.html", result.session, launch)
        result.bundle = str(folder)
        ResultFile(folder / "result.json", {}).finish(result.to_dict())
    except OSError:
        result.bundle = None


def _write_replay(path: Path, session: str, launch: Launch) -> None:
    script = _REPLAY.format(cwd=shlex.quote(launch.cwd), command=shlex.join(launch.replay_argv(session)))
    path.write_bytes(script.encode(errors="surrogateescape"))
    path.chmod(0o700)


def _write_report(path: Path, session: str, launch: Launch) -> None:
    path.unlink(missing_ok=True)  # a resumed session may have failed before
    argv = launch.report_argv(session, path)
    with suppress(OSError, subprocess.TimeoutExpired):
        subprocess.run(argv, input=b"", capture_output=True, cwd=launch.cwd, timeout=_REPORT_SECONDS)
