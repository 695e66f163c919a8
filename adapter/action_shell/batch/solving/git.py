"""git, as a task uses it: a failure ends the attempt with a class."""

from __future__ import annotations

import os
import subprocess
from pathlib import Path

from ..git_runner import LIST_HOOKS, git_argv, run_unattended
from .verdict import TaskEnded

# The user's own settings must not change what is checked out, or whether a patch applies.
_SETTINGS = ("core.autocrlf=false", "apply.ignoreWhitespace=no")


class Git:
    def __init__(self, seconds: float, lock: int | None = None) -> None:
        """git inherits `lock`, so that it stays held if git outlives us."""
        self._seconds = seconds
        self._inherited = () if lock is None else (lock,)
        self._hooks: dict[Path, str] = {}

    def ask(self, folder: Path | str, *words: str, stdin: bytes = b"") -> subprocess.CompletedProcess[bytes]:
        folder = Path(folder).resolve()
        if folder not in self._hooks:
            self._hooks[folder] = os.fsdecode(self._start(folder, LIST_HOOKS, "").stdout)
        return self._start(folder, words, self._hooks[folder], stdin)

    def run(self, folder: Path | str, *words: str, stdin: bytes = b"", failure: str = "") -> bytes:
        """`failure` is the reason to give if the fault would be the task's."""
        done = self.ask(folder, *words, stdin=stdin)
        if done.returncode:
            said = done.stderr.decode(errors="replace")
            raise TaskEnded(
                "setup_failed" if failure else "infrastructure", failure or f"`git {words[0]}` failed.", said
            )
        return done.stdout

    def commit(self, folder: Path | str, name: str) -> str | None:
        found = self.ask(folder, "rev-parse", "--quiet", "--verify", "--end-of-options", f"{name}^{{commit}}")
        return None if found.returncode else found.stdout.decode().strip()

    def _start(
        self, folder: Path, words: tuple[str, ...], hooks: str, stdin: bytes = b""
    ) -> subprocess.CompletedProcess[bytes]:
        # With -C, a missing folder is git's failure and not ours.
        argv = git_argv(("-C", str(folder), *words), hooks, _SETTINGS)
        environment = {"GIT_LFS_SKIP_SMUDGE": "1", "GIT_CEILING_DIRECTORIES": str(folder.parent)}
        try:
            return run_unattended(argv, "/", environment, stdin, self._seconds, self._inherited)
        except subprocess.TimeoutExpired:
            raise TaskEnded("setup_failed", f"`git {words[0]}` took over {self._seconds:g} seconds.") from None
