"""Runs git so that no hook runs and nobody is prompted. gh is run in the same way."""

from __future__ import annotations

import os
import re
import signal
import subprocess
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

_SETTINGS = (
    "core.hooksPath=/dev/null",
    "core.fsmonitor=false",
    "gc.auto=0",
    "maintenance.auto=false",
    "protocol.ext.allow=never",
    "push.followTags=false",
)
# The rest, such as GIT_DIR and GIT_INDEX_FILE inside a hook, would point git at the checkout.
_INHERITED = (
    "GIT_SSH",
    "GIT_SSL",
    "GIT_HTTP_",
    "GIT_PROXY_",
    "GIT_ALLOW_PROTOCOL",
    "GIT_ASKPASS",
    "GIT_CONFIG_",
    "GIT_AUTHOR_",
    "GIT_COMMITTER_",
    "GIT_EXEC_PATH",
)
_FALSE = "ACTION_SHELL_FALSE"
_QUIET = {"GIT_TERMINAL_PROMPT": "0", "GIT_NO_LAZY_FETCH": "1", "GH_PROMPT_DISABLED": "1", "GH_NO_UPDATE_NOTIFIER": "1"}
_ENDING_SECONDS = 5

WHOLE_HASH = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")
LIST_HOOKS = ("config", "-z", "--name-only", "--get-regexp", r"^hook\..*\.event$")
"""Asks for the hooks that are named in a config file, which `core.hooksPath` does not turn off."""


def init_words(commit: str) -> tuple[str, ...]:
    """They make a repository with no hooks, whose ids are of the kind of `commit`."""
    return ("init", "--quiet", "--template=", f"--object-format={'sha256' if len(commit) == 64 else 'sha1'}")


def status_words(top: Path, ours: Iterable[str]) -> tuple[str, ...]:
    """They list what is not committed in the checkout `top`, but for the batch's own files. Paths are real ones."""
    excluded = (f":(exclude,literal){path}" for path in ours if top in Path(path).parents)
    return ("--no-optional-locks", "status", "--porcelain", "--", ".", *excluded)


def git_argv(words: Sequence[str], listed_hooks: str = "", settings: Iterable[str] = ()) -> list[str]:
    """`listed_hooks` is git's answer to `LIST_HOOKS`."""
    options = [word for setting in (*_SETTINGS, *settings) for word in ("-c", setting)]
    hooks = [key.removesuffix(".event") for key in listed_hooks.split("\0") if key]
    options += [f"--config-env={hook}.enabled={_FALSE}" for hook in hooks]  # a name may hold `=`
    return ["git", *options, *words]


def run_unattended(
    argv: list[str],
    folder: Path | str,
    environment: Mapping[str, str],
    stdin: bytes,
    seconds: float,
    pass_fds: Sequence[int] = (),
) -> subprocess.CompletedProcess[bytes]:
    """Raises `subprocess.TimeoutExpired` after `seconds`."""
    inherited = {key: value for key, value in os.environ.items() if key[:4] != "GIT_" or key.startswith(_INHERITED)}
    env, pipe = {**inherited, **_QUIET, _FALSE: "false", **environment}, subprocess.PIPE
    # In its own session, ssh has no terminal to prompt at, and ends with the rest.
    with subprocess.Popen(
        argv, stdin=pipe, stdout=pipe, stderr=pipe, cwd=folder, env=env, pass_fds=pass_fds, start_new_session=True
    ) as process:
        try:
            output, errors = process.communicate(stdin, seconds)
        except BaseException:
            _end(process)
            raise
    return subprocess.CompletedProcess(argv, process.returncode, output, errors)


def _end(process: subprocess.Popen[bytes]) -> None:
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGTERM)  # git then removes its lock files
        try:
            process.wait(_ENDING_SECONDS)
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, signal.SIGKILL)
