"""git and gh, as publishing uses them: a failure says why a task was not published."""

from __future__ import annotations

import os
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from ..git_runner import LIST_HOOKS, git_argv, init_words, run_unattended
from ..urls import without_credentials

_SECONDS = 600
_MESSAGE_CHARACTERS = 600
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
    hooks: str = ""

    def __call__(self, *words: str, input: bytes = b"") -> str:
        argv = git_argv(words, self.hooks)
        return run(f"git {words[0]}", argv, self.folder, self.environment, input).removesuffix("\n")

    @classmethod
    def at(cls, folder: Path, **environment: str) -> Git:
        return cls(folder, environment, cls(folder, environment).ask(*LIST_HOOKS) or "")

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
    flags = ["--bare"] if bare else []
    Git(folder).without_user_config()(*init_words(commit), *flags)
    return Git.at(folder, GIT_DIR=str(folder if bare else folder / ".git"))


def run(name: str, argv: list[str], folder: Path, environment: Mapping[str, str], input: bytes = b"") -> str:
    """Returns the standard output. `name` is for messages."""
    try:
        done = run_unattended(argv, folder, environment, input, _SECONDS)
    except subprocess.TimeoutExpired:
        raise PublishError(f"`{name}` did not end in {_SECONDS} s") from None
    except FileNotFoundError as error:
        if error.filename != argv[0]:
            raise
        raise PublishError(f"`{argv[0]}` is not on PATH; install it") from None
    if done.returncode:
        said = without_credentials(" ".join(done.stderr.decode(errors="replace").split()))
        raise PublishError(f"`{name}` failed: {said[:_MESSAGE_CHARACTERS] or f'exit status {done.returncode}'}")
    return os.fsdecode(done.stdout)
