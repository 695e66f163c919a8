"""Runs git and gh so that nothing that a checkout configures is run, and nobody is prompted."""

from __future__ import annotations

import os
import re
import signal
import subprocess
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

_SECONDS = 600
_MESSAGE_CHARACTERS = 600
_SETTINGS = (
    "core.hooksPath=/dev/null",
    "core.fsmonitor=false",
    "gc.auto=0",
    "maintenance.auto=false",
    "protocol.ext.allow=never",
    "push.followTags=false",
)
# The rest, such as GIT_DIR and GIT_INDEX_FILE inside a hook, would point git at the checkout.
_INHERITED = ("GIT_SSH", "GIT_SSL", "GIT_ASKPASS", "GIT_CONFIG_", "GIT_AUTHOR_", "GIT_COMMITTER_", "GIT_EXEC_PATH")
_QUIET = {"GIT_TERMINAL_PROMPT": "0", "GIT_NO_LAZY_FETCH": "1", "GH_PROMPT_DISABLED": "1", "GH_NO_UPDATE_NOTIFIER": "1"}
_NO_USER_CONFIG = {
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_CONFIG_COUNT": "0",
    "GIT_CONFIG_PARAMETERS": "",
}


class PublishError(Exception):
    """Says why a task was not published, and what to do."""


@dataclass(frozen=True)
class Git:
    folder: Path
    environment: Mapping[str, str] = field(default_factory=dict)
    hooks: tuple[str, ...] = ()
    """Those that are named in a config file, which `core.hooksPath` does not turn off."""

    def __call__(self, *words: str, input: bytes = b"") -> str:
        settings = [word for setting in _SETTINGS for word in ("-c", setting)]
        settings += [f"--config-env={hook}.enabled=ACTION_SHELL_FALSE" for hook in self.hooks]  # a name may hold `=`
        environment = {**self.environment, "ACTION_SHELL_FALSE": "false"}
        return run(f"git {words[0]}", ["git", *settings, *words], self.folder, environment, input).removesuffix("\n")

    @classmethod
    def at(cls, folder: Path, **environment: str) -> Git:
        keys = cls(folder, environment).ask("config", "-z", "--name-only", "--get-regexp", r"^hook\..*\.event$") or ""
        return cls(folder, environment, tuple(key.removesuffix(".event") for key in keys.split("\0") if key))

    def ask(self, *words: str) -> str | None:
        """For a question that git answers by failing."""
        try:
            return self(*words)
        except PublishError:
            return None

    def using(self, **environment: str) -> Git:
        return replace(self, environment={**self.environment, **environment})

    def without_user_config(self) -> Git:
        return self.using(**_NO_USER_CONFIG)


def create(folder: Path, commit: str, *, bare: bool = False) -> Git:
    """A repository with no hooks, whose ids are of the kind of `commit`. One that is there already is kept."""
    folder.mkdir(parents=True, exist_ok=True)
    kind = "sha256" if len(commit) == 64 else "sha1"
    flags = ["--bare"] if bare else []
    Git(folder).without_user_config()("init", "--quiet", "--template=", f"--object-format={kind}", *flags)
    return Git.at(folder, GIT_DIR=str(folder if bare else folder / ".git"))


def run(name: str, argv: list[str], folder: Path, environment: Mapping[str, str], input: bytes = b"") -> str:
    """Returns the standard output. `name` is for messages."""
    inherited = {key: value for key, value in os.environ.items() if key[:4] != "GIT_" or key.startswith(_INHERITED)}
    pipe = subprocess.PIPE
    try:
        # In its own session, ssh has no terminal to prompt at, and ends with the rest.
        process = subprocess.Popen(
            argv,
            stdin=pipe,
            stdout=pipe,
            stderr=pipe,
            cwd=folder,
            env={**inherited, **_QUIET, **environment},
            start_new_session=True,
        )
    except FileNotFoundError as error:
        if error.filename != argv[0]:
            raise
        raise PublishError(f"`{argv[0]}` is not on PATH; install it") from None
    with process:
        try:
            output, errors = process.communicate(input, timeout=_SECONDS)
        except BaseException as error:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGTERM)  # git then removes its lock files
            if isinstance(error, subprocess.TimeoutExpired):
                raise PublishError(f"`{name}` did not end in {_SECONDS} s") from None
            raise
    if process.returncode:
        said = without_credentials(" ".join(errors.decode(errors="replace").split()))
        raise PublishError(f"`{name}` failed: {said[:_MESSAGE_CHARACTERS] or f'exit status {process.returncode}'}")
    return os.fsdecode(output)


def without_credentials(text: str) -> str:
    return re.sub(r"(https?://)[^/\s]*@", r"\1", text)
