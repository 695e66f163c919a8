"""Reads and checks the prepared patches that `repair` tries."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ..values import StrPath

Proposal = Mapping[str, Any]

_TEXT_FIELDS = ("failure_contains", "path", "old", "new")


def load_proposals(source: StrPath | Sequence[Proposal]) -> list[Proposal]:
    proposals: object = source
    if isinstance(source, str | os.PathLike):
        try:
            proposals = json.loads(Path(source).read_bytes())
        except (ValueError, RecursionError) as error:
            raise ValueError(f"{source} is not a JSON array of proposals: {error}") from error
    shape = f"with id, {', '.join(_TEXT_FIELDS)}"
    if not isinstance(proposals, list | tuple):
        raise ValueError(f"the proposals must be an array of objects, each {shape}")
    seen = set()
    for number, proposal in enumerate(proposals, 1):
        if not isinstance(proposal, Mapping):
            raise ValueError(f"proposal {number} must be an object {shape}")
        if not isinstance(proposal.get("id"), str | int):
            raise ValueError(f"proposal {number} needs an `id`, as a string or an integer")
        for key in _TEXT_FIELDS:
            if not isinstance(proposal.get(key), str):
                raise ValueError(f"proposal {number} ({proposal['id']}) needs `{key}`, as a string")
        if proposal["id"] in seen:
            raise ValueError(f"proposal {number} has the id {proposal['id']!r} of an earlier one")
        seen.add(proposal["id"])
    return list(proposals)
