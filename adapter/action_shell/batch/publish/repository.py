"""The repository that gets a task's branch."""

from __future__ import annotations

import hashlib
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from ..urls import is_url
from .git import Git, PublishError, create


@dataclass(frozen=True)
class Repository:
    git: Git
    """Only for reading, and for adding objects and a branch."""

    @classmethod
    def open(cls, repo: str, commit: str, clones: Path) -> Repository:
        """A folder's own repository, or for a URL a bare clone that is kept in `clones`."""
        if not is_url(repo):
            return cls(Git.at(Path(repo), GIT_CEILING_DIRECTORIES=str(Path(repo).resolve().parent)))
        git = create(clones / f"{hashlib.sha256(os.fsencode(repo)).hexdigest()[:16]}.git", commit, bare=True)
        for wanted in ("+refs/heads/*:refs/remotes/origin/*", commit):
            if git.ask("cat-file", "-e", commit) is None:
                git("fetch", "--quiet", "--no-tags", "--", repo, wanted)
        return cls(git)

    @contextmanager
    def scratch(self, commit: str) -> Iterator[Git]:
        """A temporary repository that reads this one's objects, and has none of its config, hooks or index."""
        if self.git.ask("cat-file", "-e", commit) is None:
            raise PublishError(f"{self.git.folder} no longer has the base commit {commit}; fetch it")
        with TemporaryDirectory(prefix="action-shell-publish-") as folder:
            scratch = create(Path(folder), commit)
            own = Path(folder, ".git")
            (own / "objects/info/alternates").write_bytes(os.fsencode(self._path("objects")))
            if (shallow := self._path("shallow")).exists():
                shutil.copyfile(shallow, own / "shallow")
            yield scratch

    def take_objects(self, scratch: Git, commit: str, base: str) -> None:
        pack = scratch(
            "pack-objects", "--quiet", "--revs", "--local", ".git/new", input=f"{commit}\n^{base}\n".encode()
        )
        self.git("unpack-objects", "-q", input=(scratch.folder / f".git/new-{pack}.pack").read_bytes())

    def identity(self) -> dict[str, str]:
        """The author that the user configured, as git's environment variables."""
        found = {}
        for key, fallback in (("name", "action-shell"), ("email", "action-shell@localhost")):
            value = self.git.ask("config", f"user.{key}") or fallback
            for variable in (f"GIT_AUTHOR_{key.upper()}", f"GIT_COMMITTER_{key.upper()}"):
                found[variable] = os.environ.get(variable) or value
        return found

    def push_url(self) -> str:
        """That of `origin`, or of the only remote."""
        remotes = self.git("remote").splitlines()
        if "origin" not in remotes and len(remotes) != 1:
            raise PublishError(f"{self.git.folder} has no remote named `origin` to push to; add one")
        url = self.git("remote", "get-url", "--push", "--", "origin" if "origin" in remotes else remotes[0])
        return url if is_url(url) else os.path.realpath(os.path.join(self.git.folder, os.path.expanduser(url)))

    def _path(self, name: str) -> Path:
        return (self.git.folder / self.git("rev-parse", "--git-path", name)).resolve()
