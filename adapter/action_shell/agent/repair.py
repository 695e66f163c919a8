"""The loop with no model: patches come from a list of proposals."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from ..client.shell import Shell
from ..values import Event, StrPath, ToolCall
from .attempt import Attempt, End, Hook, passed, require_ran
from .changes import changed_by
from .result import Result

Proposal = Mapping[str, Any]

_TEXT_FIELDS = ("failure_contains", "path", "old", "new")


def repair(
    shell: Shell,
    proposals: StrPath | Sequence[Proposal],
    *,
    max_steps: int = 6,
    on_step: Hook | None = None,
    out: StrPath | None = None,
) -> Result:
    """Tests, applies the first unused proposal whose `failure_contains` shows in the failure, and tests again.

    `proposals` is a JSON file or a list, of `{"id", "failure_contains", "path", "old", "new"}`. Each test or patch
    is one step.
    """
    if max_steps < 0:
        raise ValueError(f"the cap on steps must be 0 or more, not {max_steps}")
    unused = load_proposals(proposals)
    attempt = Attempt(shell, on_step)

    def step(tool: str, arguments: Proposal, proposal: str | int | None = None) -> Event:
        if attempt.result.usage.actions >= max_steps:
            raise End("budget_exhausted", f"Reached the cap on steps: {max_steps}.")
        return attempt.act(ToolCall("", tool, arguments), proposal)

    def failures() -> Iterable[Event]:
        test = step("test", {})
        require_ran("test", test)
        if not passed(test):
            return [test]
        if set(shell.gates) - {"test"} or (shell.gates and changed_by(test)):
            return attempt.verify(shell.gates).values()
        attempt.result.tests_pass = True
        return []

    def apply_one(failure: str) -> None:
        summary = "The tests do not pass, and no unused proposal matches the failure."
        for proposal in [proposal for proposal in unused if proposal["failure_contains"] in failure]:
            unused.remove(proposal)
            event = step("patch", {key: proposal[key] for key in ("path", "old", "new")}, proposal["id"])
            if event.ok:
                return
            summary = f"Proposal {proposal['id']} did not apply ({event.code}), and no other matches the failure."
        raise End("failed", summary)

    def loop() -> None:
        while failed := failures():
            apply_one("\n".join(map(_described, failed)))
        raise End("completed", "The tests pass.")

    return attempt.conduct(loop, out)


def _described(event: Event) -> str:
    """The text may be capped, so the failures that were parsed count too."""
    parsed = (f"{failure.get('name')}: {failure.get('message')}" for failure in event.data.get("failures", ()))
    return "\n".join([event.text, *parsed])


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
