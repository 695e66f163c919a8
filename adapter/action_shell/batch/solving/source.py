"""Finds the revision that a task starts from, and copies it without history. The original is only read."""

from __future__ import annotations

import hashlib
import json
import os
import re
import signal
import subprocess
from dataclasses import asdict, dataclass
from pathlib import Path

from ..task import BatchTask, is_url
from .cache import Cache, locked
from .verdict import TaskEnded

_WHOLE_HASH = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")
_SETTINGS = (
    "core.hooksPath=/dev/null",
    "core.fsmonitor=false",
    "core.autocrlf=false",
    "gc.auto=0",
    "maintenance.auto=0",
)
# A batch may be started from a hook, where these name another repository.
_LOCATORS = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_COMMON_DIR")


@dataclass(frozen=True)
class Revision:
    commit: str | None
    files: str | None = None
    """A stamp of the folder's files, if it is taken as it is."""
    has_uncommitted: bool = False


class Git:
    def __init__(self, seconds: float, lock: int | None = None) -> None:
        """git inherits `lock`, so that it stays held if git outlives us."""
        self._seconds = seconds
        self._inherited = () if lock is None else (lock,)

    def ask(self, folder: Path | str, *words: str, stdin: bytes = b"") -> subprocess.CompletedProcess[bytes]:
        env = {name: value for name, value in os.environ.items() if name not in _LOCATORS}
        env |= {"GIT_TERMINAL_PROMPT": "0", "GIT_LFS_SKIP_SMUDGE": "1"}
        env["GIT_CEILING_DIRECTORIES"] = str(Path(folder).resolve().parent)
        argv = ["git", *(word for setting in _SETTINGS for word in ("-c", setting)), "-C", str(folder), *words]
        pipe = subprocess.PIPE
        # In a session of its own, ssh cannot ask for a password, and git's helpers can be ended with it.
        with subprocess.Popen(
            argv, stdin=pipe, stdout=pipe, stderr=pipe, env=env, pass_fds=self._inherited, start_new_session=True
        ) as child:
            try:
                output, errors = child.communicate(stdin, self._seconds)
            except BaseException as error:
                os.killpg(child.pid, signal.SIGKILL)
                if isinstance(error, subprocess.TimeoutExpired):
                    raise TaskEnded("setup_failed", f"`git {words[0]}` took over {self._seconds:g} seconds.") from None
                raise
        return subprocess.CompletedProcess(argv, child.returncode, output, errors)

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


def find_revision(task: BatchTask, cache: Cache, private: tuple[str, ...], seconds: float) -> Revision:
    """Every task of a run gets the same answer, even if a branch moves meanwhile."""
    if task.base and _WHOLE_HASH.fullmatch(task.base):
        return Revision(task.base)

    def find() -> str:
        if is_url(task.repo):
            with cache.entry("mirrors", task.repo) as mirror:
                return json.dumps(asdict(Revision(_fetched(mirror, task.repo, task.base or "HEAD", seconds))))
        return json.dumps(asdict(_in_folder(task, {*private, str(cache.root)}, Git(seconds))))

    return Revision(**json.loads(cache.once_a_run(("revision", task.repo, task.base), find)))


def check_out(task: BatchTask, commit: str, cache: Cache, to: Path, seconds: float) -> None:
    """Makes a repository that holds this one commit, and does not know where it came from."""
    git = Git(seconds)
    if not is_url(task.repo):
        _require_commit(task.repo, commit, git)
        _copy_commit(task.repo, commit, to, git)
        return
    with cache.entry("mirrors", task.repo) as mirror:
        _fetched(mirror, task.repo, commit, seconds)
        _copy_commit(str(mirror / "git"), commit, to, git)


def _copy_commit(repository: str, commit: str, to: Path, git: Git) -> None:
    to.mkdir(parents=True)
    git.run(to, "init", "--quiet", "--template=", f"--object-format={'sha1' if len(commit) == 40 else 'sha256'}")
    only = ("--quiet", "--depth=1", "--no-tags", "--no-write-fetch-head", "--keep")
    git.run(to, "fetch", *only, "--", Path(repository).as_uri(), commit)
    git.run(to, "checkout", "--quiet", "--detach", commit)


def _in_folder(task: BatchTask, private: set[str], git: Git) -> Revision:
    folder = Path(task.repo)
    is_bare = (folder / "objects").is_dir() and (folder / "HEAD").is_file()
    if task.base or is_bare:
        return Revision(_require_commit(task.repo, task.base or "HEAD", git))
    _require_folder(task.repo)
    head = git.commit(folder, "HEAD") if (folder / ".git").exists() else None
    top, ours = folder.resolve(), set(map(os.path.realpath, private))
    others = [f":(exclude,literal){path}" for path in ours if top in Path(path).parents]
    changes = head and git.ask(top, "--no-optional-locks", "status", "--porcelain", "--", ".", *others).stdout
    return Revision(head, _stamp(str(top), ours), bool(changes))


def _require_folder(folder: str) -> None:
    if not os.path.isdir(folder):
        raise TaskEnded("setup_failed", f"The machine that ran the task has no folder {folder}. Give a git URL.")


def _require_commit(folder: str, name: str, git: Git) -> str:
    _require_folder(folder)
    if commit := git.commit(folder, name):
        return commit
    git.run(folder, "rev-parse", "--git-dir", failure=f"`base` needs {folder} to be the top of a git repository.")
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
        if _WHOLE_HASH.fullmatch(name) and (commit := git.commit(mirror, name)):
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
