"""Reads a session's records, to be sent by value."""

from __future__ import annotations

import os
import subprocess
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from ...client.launch import Launch
from ...client.options import Options
from ..outcome import REPORT_FILE

_REPORT_SECONDS = 30
_FILE_BYTES = 8 << 20
_LOG_BYTES = 256 << 10
_LOGS = 10


@dataclass(frozen=True)
class StoredSession:
    name: str
    fork: Path
    options: Options
    """Those that open it again."""


def report(session: StoredSession) -> dict[str, bytes]:
    """It is only an aid, so trouble in making it changes nothing else."""
    launch = Launch(session.fork, session.options)
    if folder := launch.session_folder(session.name):
        page = folder / REPORT_FILE
        with suppress(OSError, subprocess.TimeoutExpired):
            subprocess.run(
                launch.report_argv(session.name, page), input=b"", capture_output=True, timeout=_REPORT_SECONDS
            )
            if page.stat().st_size <= _FILE_BYTES:
                return {REPORT_FILE: page.read_bytes()}
    return {}


def journal_and_logs(session: StoredSession, prefix: str) -> dict[str, bytes]:
    files = {}
    if folder := Launch(session.fork, session.options).session_folder(session.name):
        with suppress(OSError):
            files[f"{prefix}/journal.jsonl"] = _tail(folder / "journal.jsonl", _FILE_BYTES)
            for log in sorted(folder.glob("logs/[0-9]*.log"), key=lambda path: int(path.stem))[-_LOGS:]:
                files[f"{prefix}/logs/{log.name}"] = _tail(log, _LOG_BYTES)
    return files


def _tail(path: Path, most: int) -> bytes:
    """Its last whole lines."""
    with open(path, "rb") as file:
        if (start := os.fstat(file.fileno()).st_size - most) > 0:
            file.seek(start)
            file.readline()
        return file.read()
