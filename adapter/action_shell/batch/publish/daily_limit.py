"""Counts the pull requests of the last day for one repository, across batches."""

from __future__ import annotations

import fcntl
import hashlib
import json
import os
import re
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path

from .. import durable
from ..urls import is_url
from .git import PublishError
from .github import PullRequest

DEFAULT_LIMIT = 5
_DAY = 24 * 60 * 60


class OverLimit(PublishError):
    pass


class DailyLog:
    def __init__(self, path: Path) -> None:
        self._path = path
        try:
            entries = [PullRequest(**each) for each in json.loads(path.read_bytes())]
            self._by_branch = {each.branch: each for each in entries if each.opened > time.time() - _DAY}
        except FileNotFoundError:
            self._by_branch = {}
        except (ValueError, TypeError):
            raise PublishError(f"{path}, which counts today's pull requests, is damaged; remove it") from None

    def url_of(self, branch: str) -> str | None:
        return self._by_branch[branch].url if branch in self._by_branch else None

    def has(self, branch: str) -> bool:
        return branch in self._by_branch

    def add(self, requests: Iterable[PullRequest]) -> None:
        self._by_branch |= {each.branch: each for each in requests if each.opened > time.time() - _DAY}
        self._save()

    def remove(self, branch: str) -> None:
        del self._by_branch[branch]
        self._save()

    def check_room(self, branch: str, limit: int) -> None:
        others = sorted(each.opened for each in self._by_branch.values() if each.branch != branch)
        if len(others) >= limit:
            free = time.strftime("%Y-%m-%d %H:%M UTC", time.gmtime(others[-limit] + _DAY + 60))
            raise OverLimit(
                f"this repository has reached its limit of pull requests in 24 hours, which is {limit}; "
                f"wait until {free}, or raise `--max-prs`"
            )

    def _save(self) -> None:
        durable.replace(self._path, json.dumps([asdict(each) for each in self._by_branch.values()]).encode())


@contextmanager
def daily_log(url: str) -> Iterator[DailyLog]:
    """Locked, so that two batches cannot both take the last place. `--state-dir` does not move it."""
    state = os.environ.get("XDG_STATE_HOME", "")
    folder = Path(state if os.path.isabs(state) else os.path.expanduser("~/.local/state"), "action-shell-pull-requests")
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    name = hashlib.sha256(os.fsencode(_canonical(url))).hexdigest()[:32]
    with (folder / f"{name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield DailyLog(folder / f"{name}.json")


def _canonical(url: str) -> str:
    """One name for a repository's https and ssh addresses."""
    if url.startswith("file://") or not is_url(url):
        return os.path.realpath(url.removeprefix("file://"))
    place = re.sub(r"^\w+://([^/]*@)?([^/:]*)(:\d+)?/|^([^/]*@)?([^/:]*):/?", r"\2\5/", url, count=1)
    return place.lower().rstrip("/").removesuffix(".git")
