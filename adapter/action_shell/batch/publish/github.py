"""Lists and opens pull requests through `gh`."""

from __future__ import annotations

import json
import re
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from ..urls import without_credentials
from .branch import PREFIX
from .git import run

_RECENT = 200


@dataclass(frozen=True)
class PullRequest:
    branch: str
    opened: float
    """In seconds since 1970."""
    url: str | None = None
    """None from just before it is asked for until the answer comes."""


@dataclass(frozen=True)
class GitHub:
    url: str
    folder: Path
    """Where `gh` runs. It calls git there, so this is never the checkout."""

    def recent(self) -> list[PullRequest]:
        return self._list(f"--limit={_RECENT}")

    def find(self, branch: str) -> PullRequest | None:
        """Open, closed or merged."""
        return next((each for each in self._list("--head", branch) if each.branch == branch), None)

    def open_draft(self, branch: str, base: str, title: str, body: str) -> str:
        """Returns its URL."""
        said = self._gh("create", "--draft", "--base", base, "--head", branch, "--title", title, "--body", body)
        urls: list[str] = re.findall(r"https?://\S+", said)
        return urls[-1] if urls else without_credentials(self.url)

    def _list(self, *words: str) -> list[PullRequest]:
        """Those from our branches. Anyone can give a fork's branch such a name, so forks do not count."""
        said = self._gh("list", "--state=all", *words, "--json", "url,headRefName,createdAt,isCrossRepository")
        try:
            return [
                PullRequest(each["headRefName"], _seconds(each["createdAt"]), each["url"])
                for each in json.loads(said)
                if each["headRefName"].startswith(PREFIX) and not each.get("isCrossRepository")
            ]
        except (ValueError, KeyError, TypeError):
            return []  # this machine's own log still holds the limit

    def _gh(self, verb: str, *words: str) -> str:
        argv = ["gh", "pr", verb, "--repo", without_credentials(self.url), *words]
        return run(f"gh pr {verb}", argv, self.folder, {"NO_COLOR": "1", "CLICOLOR_FORCE": "0", "GH_FORCE_TTY": ""})


def _seconds(time: str) -> float:
    return datetime.fromisoformat(time.replace("Z", "+00:00")).timestamp()
