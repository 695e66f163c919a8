"""Takes a local repository's commit to a machine that does not have the folder.

Only the commit goes, so no history, no ignored file and no credential of the checkout passes through the cluster.
"""

from __future__ import annotations

import json
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from .git_runner import init_words, status_words
from .job import Job
from .outcome import Outcome
from .solve import TASK_FILE
from .solving.cache import Cache, locked, remove
from .solving.git import Git
from .solving.verdict import TaskEnded

_MOST_MIB = 256


@dataclass(frozen=True, repr=False)
class SentCommit:
    commit: str
    pack: bytes


def commit_to_send(job: Job) -> str:
    git, folder = Git(job.settings.setup_seconds), job.task.repo
    commit = git.commit(folder, job.task.base or "HEAD")
    if not commit:
        raise _unsendable(job, f"it is no git repository with the revision {job.task.base or 'HEAD'}")
    is_taken_as_it_is = not job.task.base and Path(folder, ".git").exists()
    if is_taken_as_it_is and git.run(folder, *status_words(Path(folder), job.settings.private)):
        raise _unsendable(job, "it has changes that are not committed, and the task names no `base`")
    return commit


def packed(job: Job, commit: str) -> SentCommit:
    wanted = f"--shallow {commit}\n{commit}\n".encode()
    git = Git(job.settings.setup_seconds)
    pack = git.run(job.task.repo, "pack-objects", "--quiet", "--revs", "--stdout", stdin=wanted)
    if len(pack) > _MOST_MIB << 20:
        raise _unsendable(job, f"its files are over {_MOST_MIB} MiB")
    return SentCommit(commit, pack)


def run_on(sent: SentCommit, job: Job, run: Callable[[Job], Outcome]) -> Outcome:
    with Cache(job.settings.cache, job.settings.run).entry("mirrors", "sent", sent.commit) as entry:
        repository = entry / "git"
        with locked(entry / "unpack.lock"):
            if not repository.exists():
                _unpack(sent, entry / "draft", Git(job.settings.setup_seconds)).rename(repository)
        outcome = run(replace(job, task=replace(job.task, repo=str(repository), base=sent.commit)))
    if saved := outcome.files.get(TASK_FILE):  # it is reproduced where the folder is
        here, there = (json.dumps(path).encode() for path in (str(repository), job.task.repo))
        outcome.files[TASK_FILE] = saved.replace(here, there)
    return outcome


def _unpack(sent: SentCommit, folder: Path, git: Git) -> Path:
    remove(folder)
    folder.mkdir()
    git.run(folder, *init_words(sent.commit), "--bare")
    (folder / "shallow").write_text(f"{sent.commit}\n")
    git.run(folder, "index-pack", "--stdin", stdin=sent.pack)
    git.run(folder, "update-ref", "HEAD", sent.commit)
    return folder


def _unsendable(job: Job, why: str) -> TaskEnded:
    return TaskEnded("setup_failed", f"The worker has no folder {job.task.repo}, and it cannot be sent: {why}.")
