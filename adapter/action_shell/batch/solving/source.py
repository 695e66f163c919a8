"""Finds the revision that a task starts from, and copies it without history. The original is only read."""

from __future__ import annotations

import hashlib
import json
import os
import re
from dataclasses import asdict, dataclass
from pathlib import Path

from ..git_runner import WHOLE_HASH, status_words
from ..task import BatchTask
from ..urls import is_url
from .cache import Cache, locked
from .commit_copy import copy_commit
from .git import Git
from .verdict import TaskEnded, first_line


@dataclass(frozen=True)
class Revision:
    commit: str | None
    files: str | None = None
    """A stamp of the folder's files, if it is taken as it is."""
    has_uncommitted: bool = False


def find_revision(task: BatchTask, cache: Cache, private: tuple[str, ...], seconds: float) -> Revision:
    """Every task of a run gets the same answer, even if a branch moves meanwhile."""
    if task.base and WHOLE_HASH.fullmatch(task.base):
        return Revision(task.base)

    def find() -> str:
        if is_url(task.repo):
            with cache.entry("mirrors", task.repo) as mirror:
                return json.dumps(asdict(Revision(_fetched(mirror, task.repo, task.base or "HEAD", seconds))))
        return json.dumps(asdict(_in_folder(task, {*private, str(cache.root)}, Git(seconds))))

    return Revision(**json.loads(cache.once_a_run(("revision", task.repo, task.base), find)))


def check_out(task: BatchTask, commit: str, cache: Cache, to: Path, seconds: float) -> list[Path]:
    """Returns the submodules and LFS files whose contents are absent."""
    git = Git(seconds)
    if not is_url(task.repo):
        _require_commit(task.repo, commit, git)
        return copy_commit(Path(task.repo), commit, to, git)
    with cache.entry("mirrors", task.repo) as mirror:
        _fetched(mirror, task.repo, commit, seconds)
        return copy_commit(mirror / "git", commit, to, git)


def _in_folder(task: BatchTask, private: set[str], git: Git) -> Revision:
    folder = Path(task.repo)
    is_bare = (folder / "objects").is_dir() and (folder / "HEAD").is_file()
    if task.base or is_bare:
        return Revision(_require_commit(task.repo, task.base or "HEAD", git))
    _require_folder(task.repo)
    head = git.commit(folder, "HEAD") if (folder / ".git").exists() else None
    top, ours = folder.resolve(), set(map(os.path.realpath, private))
    changes = head and git.ask(top, *status_words(top, ours)).stdout
    return Revision(head, _stamp(str(top), ours), bool(changes))


def _require_folder(folder: str) -> None:
    if not os.path.isdir(folder):
        raise TaskEnded("setup_failed", f"The machine that ran the task has no folder {folder}. Give a git URL.")


def _require_commit(folder: str, name: str, git: Git) -> str:
    _require_folder(folder)
    if commit := git.commit(folder, name):
        return commit
    if said := git.ask(folder, "rev-parse", "--git-dir").stderr.decode(errors="replace"):
        reason = f"`base` needs {folder} to be the top of a repository that git can open: {first_line(said)}"
        raise TaskEnded("setup_failed", reason, said)
    raise TaskEnded("setup_failed", f"{folder} has no revision {name}.")


def _stamp(folder: str, private: set[str]) -> str:
    stamp, waiting = hashlib.sha256(), [folder]
    while waiting:
        with os.scandir(waiting.pop()) as entries:
            for entry in sorted(entries, key=lambda each: each.name):
                if entry.name == ".git" or entry.path in private:
                    continue
                stamp.update(os.fsencode(entry.path))
                if entry.is_dir(follow_symlinks=False):
                    waiting.append(entry.path)
                else:
                    found = entry.stat(follow_symlinks=False)
                    stamp.update(f" {found.st_size} {found.st_ino} {found.st_ctime_ns}\n".encode())
    return stamp.hexdigest()


def _fetched(entry: Path, url: str, name: str, seconds: float) -> str:
    """The commit of that name, from a mirror that all the repository's revisions share."""
    mirror = entry / "git"
    with locked(entry / "fetch.lock") as lock:
        git = Git(seconds, lock)
        mirror.mkdir(exist_ok=True)
        if WHOLE_HASH.fullmatch(name) and (commit := git.commit(mirror, name)):
            return commit
        for left_by_a_kill in [*mirror.glob("*.lock"), *mirror.glob("refs/**/*.lock")]:
            left_by_a_kill.unlink()
        git.run(mirror, "init", "--quiet", "--bare", "--template=")
        fetch = ("fetch", "--quiet", "--prune", "--no-write-fetch-head", "--", url)
        wanted = ["+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*"]
        wanted += ["+HEAD:refs/default"] if name.startswith("HEAD") else []
        git.run(mirror, *fetch, *wanted, failure=f"{url} could not be fetched.")
        if commit := git.commit(mirror, re.sub(r"^HEAD", "refs/default", name)):
            return commit
        # On no branch, as a pull request's head is.
        git.run(mirror, *fetch, f"+{name}:refs/wanted", failure=f"{url} has no revision {name}.")
        return _require_commit(str(mirror), "refs/wanted", git)
