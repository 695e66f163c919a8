"""Pushes one new branch."""

from __future__ import annotations

from collections.abc import Iterable

from ..urls import without_credentials
from .branch import is_same_change
from .git import Git, PublishError


class Remote:
    """`git` is a scratch repository, so the user's credentials apply and the checkout's settings do not."""

    def __init__(self, git: Git, url: str) -> None:
        self._git, self._url, self._name = git, url, without_credentials(url)
        self._default: str | None = None
        self._tips: dict[str, str] = {}
        for line in git("ls-remote", "--symref", "--", url, "HEAD", "refs/heads/*").splitlines():
            value, _, ref = line.partition("\t")
            if ref == "HEAD" and value.startswith("ref: "):
                self._default = value.removeprefix("ref: refs/heads/")
            elif ref.startswith("refs/heads/"):
                self._tips[ref.removeprefix("refs/heads/")] = value

    def has(self, branch: str) -> bool:
        return branch in self._tips

    def base_branch(self, commit: str, preferred: Iterable[str | None]) -> str:
        """A branch that has `commit`, so that the push makes nothing public but the task's own change."""
        names = [name for name in dict.fromkeys([*preferred, self._default]) if name and name in self._tips]
        for name in names:
            if self._git.ask("merge-base", "--is-ancestor", commit, self._fetch(name)) is not None:
                return name
        raise PublishError(
            f"the base commit {commit[:12]} is not on {' or '.join(names) or 'the default branch'} at {self._name}, "
            "so the pull request would hold other commits too; push them first"
        )

    def push(self, branch: str, commit: str) -> None:
        if not self.has(branch):
            self._git("push", "--quiet", "--no-verify", "--", self._url, f"{commit}:refs/heads/{branch}")
        elif not is_same_change(self._git, self._fetch(branch), commit):
            raise PublishError(
                f"{self._name} has a branch {branch} with other work; rename or delete it, or give the task another id"
            )

    def _fetch(self, branch: str) -> str:
        tip = self._tips[branch]
        if self._git.ask("cat-file", "-e", tip) is None:
            self._git("fetch", "--quiet", "--no-tags", "--", self._url, f"refs/heads/{branch}")
        return tip
