"""Takes a solved task as far as `--branch` or `--pr` asks."""

from __future__ import annotations

import re
import shutil
import time
from dataclasses import dataclass
from pathlib import Path

from ..git_runner import WHOLE_HASH
from ..outcome import Outcome
from ..task import BatchTask
from ..urls import is_url
from . import description
from .branch import branch_name, commit_to_branch
from .daily_limit import DEFAULT_LIMIT, OverLimit, daily_log
from .git import Git, PublishError
from .github import GitHub, PullRequest
from .remote import Remote
from .repository import Repository


@dataclass
class Publication:
    """How far it got."""

    repository: str | None = None
    """The folder that has the branch."""
    branch: str | None = None
    commit: str | None = None
    pull_request: str | None = None
    error: str | None = None
    over_limit: bool = False
    """Only the daily limit held it back."""


@dataclass(frozen=True)
class Publisher:
    clones: Path
    """An absolute path, for the branches of repositories that are given by URL."""
    pr: bool = False
    max_prs: int = DEFAULT_LIMIT

    def __post_init__(self) -> None:
        if self.max_prs < 1:
            raise ValueError(f"--max-prs must be 1 or more, not {self.max_prs}")
        if self.pr and not shutil.which("gh"):
            raise ValueError("--pr needs GitHub's `gh` program on PATH; install it, or use --branch")

    def publish(self, task: BatchTask, outcome: Outcome) -> Publication:
        """Each step finds what an earlier try did, so this can be repeated. Trouble is returned, not raised."""
        done = Publication()
        try:
            base = _base_of(outcome)
            repository = Repository.open(task.repo, base, self.clones)
            with repository.scratch(base) as scratch:
                branch, patch = branch_name(task.id), outcome.patch.encode(errors="surrogateescape")
                message = description.commit_message(task, outcome)
                commit = commit_to_branch(repository, scratch, branch, base, patch, message)
                done = Publication(str(repository.git.folder), branch, commit)
                if self.pr:
                    done.pull_request = self._pull_request(task, outcome, repository, scratch, commit)
        except (PublishError, OSError, UnicodeError) as error:
            done.error, done.over_limit = str(error), isinstance(error, OverLimit)
        return done

    def _pull_request(self, task: BatchTask, outcome: Outcome, repository: Repository, git: Git, commit: str) -> str:
        branch = branch_name(task.id)
        url = task.repo if is_url(task.repo) else repository.push_url()
        github = GitHub(url, git.folder)
        with daily_log(url) as log:
            if not log.has(branch):
                log.check_room(branch, self.max_prs)  # before any network, since a batch may be far over the limit
            log.add(github.recent())  # other machines' too
            earlier = log.url_of(branch) or getattr(github.find(branch), "url", None)
            if not earlier:
                log.check_room(branch, self.max_prs)

            remote = Remote(git, url)
            if earlier and not remote.has(branch):
                return earlier  # merged or closed, and its branch deleted
            base = remote.base_branch(_base_of(outcome), _base_names(task, repository))
            if base == branch:
                raise PublishError(f"{branch} is the base branch, which is never pushed to; give the task another id")
            remote.push(branch, commit)
            if earlier:
                return earlier

            log.add([PullRequest(branch, time.time())])  # counted first, in case of a kill
            try:
                opened = github.open_draft(branch, base, description.title(task), description.body(task, outcome))
            except PublishError:
                log.remove(branch)  # if it was opened after all, the next listing brings it back
                raise
            log.add([PullRequest(branch, time.time(), opened)])
            return opened


def _base_of(outcome: Outcome) -> str:
    if outcome.class_ != "solved":
        raise PublishError(f"only a solved task is published, and this one is `{outcome.class_}`")
    if not WHOLE_HASH.fullmatch(outcome.base_commit or ""):
        raise PublishError("`repo` is not the top of a git repository with a commit; apply patch.diff yourself")
    return str(outcome.base_commit)


def _base_names(task: BatchTask, repository: Repository) -> list[str | None]:
    """The branch that the task names, or else the one that is checked out."""
    if task.base not in (None, "HEAD"):
        return [task.base, re.sub(r"^(refs/)?(heads/|(remotes/)?origin/)", "", task.base or "")]
    return [] if is_url(task.repo) else [repository.git.ask("symbolic-ref", "--short", "HEAD")]
