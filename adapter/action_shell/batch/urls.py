"""URLs of repositories and servers, which may hold credentials."""

from __future__ import annotations

import re

# git's own rule: a scheme, or a colon before the first slash as in `host:path`.
_URL = re.compile(r"[^/]+:")
_PASSWORD = re.compile(r"\w+://[^/@]*:[^/@]+@")
_CREDENTIALS = re.compile(r"(https?://)[^/\s]*@")


def is_url(repo: str) -> bool:
    return _URL.match(repo) is not None


def has_password(url: str) -> bool:
    return _PASSWORD.match(url) is not None


def without_credentials(text: str) -> str:
    """`text` is a URL, or a message that quotes some."""
    return _CREDENTIALS.sub(r"\1", text)
