"""Copies one commit, with those of its submodules and LFS files that the repository has at hand.

Nothing is fetched from the addresses that the commit names, since that would be done with the user's credentials.
"""

from __future__ import annotations

import os
import re
import shutil
from pathlib import Path

from ..git_runner import init_words
from .git import Git

_SUBMODULE = re.compile(rb"(?:^|\0)160000 (\w+) \d\t([^\0]+)")
_LFS_POINTER = re.compile(rb"version https://git-lfs\S+\n(?:.*\n)*?oid sha256:([0-9a-f]{64})\n")
_POINTER_BYTES = 1024


def copy_commit(repository: Path, commit: str, to: Path, git: Git) -> list[Path]:
    """Makes a repository that holds this one commit, and does not know where it came from. Returns what it lacks."""
    to.mkdir(parents=True, exist_ok=True)
    git.run(to, *init_words(commit))
    only = ("--quiet", "--depth=1", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--keep")
    git.run(to, "fetch", *only, "--", repository.as_uri(), commit)
    git.run(to, "checkout", "--quiet", "--no-recurse-submodules", "--detach", commit)
    return _fill_lfs_files(repository, to, git) + _fill_submodules(repository, to, git)


def _fill_submodules(repository: Path, to: Path, git: Git) -> list[Path]:
    absent = []
    for pinned, name in _SUBMODULE.findall(git.run(to, "ls-files", "-z", "--stage")):
        source, copy = repository / os.fsdecode(name), to / os.fsdecode(name)
        if (source / ".git").exists() and git.commit(source, pinned.decode()):
            absent += copy_commit(source, pinned.decode(), copy, git)
        else:
            absent.append(copy)
    return absent


def _fill_lfs_files(repository: Path, to: Path, git: Git) -> list[Path]:
    names = git.run(to, "ls-files", "-z", "--", ":(attr:filter=lfs)").split(b"\0")[:-1]
    if not names:
        return []
    store = repository / os.fsdecode(git.run(repository, "rev-parse", "--git-common-dir")[:-1]) / "lfs/objects"
    absent = []
    for path in (to / os.fsdecode(name) for name in names):
        may_be_pointer = not path.is_symlink() and path.is_file() and path.stat().st_size < _POINTER_BYTES
        if may_be_pointer and (pointer := _LFS_POINTER.match(path.read_bytes())):
            oid = pointer[1].decode()
            if (content := store / oid[:2] / oid[2:4] / oid).is_file():
                shutil.copyfile(content, path)
            else:
                absent.append(path)
    return absent
