"""Reads a reviewer's reply. Only the keys named here are taken from it, so it cannot mark a finding as proved."""

from __future__ import annotations

import json
import re
from dataclasses import dataclass

from ..values import Json

_CANDIDATE_KEYS = ("file", "line", "quote", "rule", "severity", "message")
_START = re.compile(r'\{\s*"findings"\s*:')
_FENCE = re.compile(r"\A```\w*|```\Z")


@dataclass(frozen=True)
class Claim:
    """What a reviewer says is wrong."""

    candidate: Json
    """For the quote gate."""
    test: object = None
    fix: object = None


def read_claims(reply: str, lens: str) -> list[Claim]:
    """A `ValueError` says what is wrong with the reply, in words for the model."""
    return [_claim(finding, number, lens) for number, finding in enumerate(_findings(reply), 1)]


def _findings(reply: str) -> list[object]:
    try:
        whole = json.loads(_FENCE.sub("", reply.strip()), strict=False)
    except (ValueError, RecursionError):
        return _findings_in_prose(reply)
    findings = whole.get("findings") if isinstance(whole, dict) else whole
    if not isinstance(findings, list):
        raise ValueError("it has no `findings` array")
    return findings


def _findings_in_prose(reply: str) -> list[object]:
    """Takes every object, since an empty one that is quoted from the diff must not stand for the real one."""
    findings: list[object] = []
    end = 0
    while start := _START.search(reply, end):
        try:
            found, end = json.JSONDecoder(strict=False).raw_decode(reply, start.start())
        except (ValueError, RecursionError) as error:
            raise ValueError(f"it is not valid JSON ({error})") from error
        if not isinstance(found["findings"], list):
            raise ValueError("`findings` is not an array")
        findings += found["findings"]
    if not end:
        raise ValueError("it holds no JSON object with `findings`")
    return findings


def _claim(finding: object, number: int, lens: str) -> Claim:
    if not isinstance(finding, dict):
        raise ValueError(f"finding {number} is not an object")
    confidence = finding.get("confidence")
    if isinstance(confidence, bool) or not isinstance(confidence, int | float) or not 0 <= confidence <= 1:
        raise ValueError(f"finding {number} needs a `confidence`, as a number from 0 to 1")
    # Any other value is left out, and the gate then says what is missing.
    candidate: Json = {key: _plain(finding[key]) for key in _CANDIDATE_KEYS if type(finding.get(key)) in (str, int)}
    return Claim(candidate | {"confidence": confidence, "lens": lens}, finding.get("test"), finding.get("fix"))


def _plain(value: str | int) -> str | int:
    """Half a surrogate pair, or a huge number, would have the whole file of candidates refused."""
    return value.encode(errors="replace").decode() if isinstance(value, str) else max(-1, min(value, 2**32))
