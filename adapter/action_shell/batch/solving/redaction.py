"""Keeps this machine's keys out of what an attempt hands back."""

from __future__ import annotations

import json
import os
import re

_SECRET_NAME = re.compile(r"(?i)(?:^|_)(?:(?:API)?KEY|TOKEN|SECRET|PASSWORD|PASSWD)$")
_URL_USER = re.compile(r"(?<=://)[^/\s@\"'<>]+(?=@)")
_HIDDEN = "[key]"


def redact(text: str, *, urls: tuple[str, ...] = (), shortest: int = 8) -> str:
    """Hides the values of variables that are named as secrets, and the credentials in `urls` and in variables' URLs.

    A value under `shortest` is taken for a stand-in, such as "none", which is also an ordinary word.
    """
    secrets = {value.strip() for name, value in os.environ.items() if _SECRET_NAME.search(name)}
    for user in _URL_USER.findall(" ".join([*urls, *os.environ.values()])):
        secrets.add(user.partition(":")[2] or user)
    for secret in sorted(secrets, key=len, reverse=True):
        if len(secret) >= shortest and not secret.startswith("/"):
            text = text.replace(secret, _HIDDEN).replace(json.dumps(secret)[1:-1], _HIDDEN)
    return text
