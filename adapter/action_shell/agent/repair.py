"""The loop with no model: patches come from a list of proposals."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NoReturn

from ..client.shell import Shell
from ..values import Event, Json, StrPath, ToolCall
from .attempt import Attempt
from .changes import changed_by
from .gates import passed, require_ran, run_gates
from .proof import Verifier
from .proposals import Proposal, load_proposals
from .result import Result, RunEnded, StepHook

DEFAULT_MAX_STEPS = 6


def repair(
    shell: Shell,
    proposals: StrPath | Sequence[Proposal],
    *,
    max_steps: int = DEFAULT_MAX_STEPS,
    strict: bool = False,
    verify: bool = True,
    on_step: StepHook | None = None,
    out: StrPath | None = None,
) -> Result:
    """Tests, applies the first unused proposal whose `failure_contains` shows in the failure, and tests again.

    `proposals` is a JSON file or a list, of `{"id", "failure_contains", "path", "old", "new"}`. Each test or patch
    is one step. `strict` and `verify` are as for `run`.
    """
    if max_steps < 0:
        raise ValueError(f"the cap on steps must be 0 or more, not {max_steps}")
    verifier = Verifier(verify, strict)
    loaded = load_proposals(proposals)
    attempt = Attempt(shell, on_step)
    return attempt.run(_RepairLoop(attempt, loaded, max_steps, verifier).run, out)


class _RepairLoop:
    def __init__(self, attempt: Attempt, proposals: list[Proposal], max_steps: int, verifier: Verifier) -> None:
        self._attempt = attempt
        self._unused = proposals
        self._max_steps = max_steps
        self._verifier = verifier

    def run(self) -> NoReturn:
        while failures := self._find_failures():
            self._verifier.check(self._attempt)
            self._apply_one("\n".join(map(_failure_text, failures)))
        has_proof_to_seek = self._attempt.shell.gates or self._verifier.strict
        if has_proof_to_seek and self._verifier.check(self._attempt):
            if not self._attempt.result.tests_pass:
                raise RunEnded("failed", "A gate passed, but failed when it was run again.")
            raise RunEnded("failed", "The tests pass, but a strict run needs a proof.")
        raise RunEnded("completed", "The tests pass.")

    def _find_failures(self) -> list[Event]:
        test = self._step("test", {})
        require_ran("test", test)
        if not passed(test):
            return [test]
        gates = self._attempt.shell.gates
        has_other_gates = any(name != "test" for name in gates)
        if has_other_gates or (gates and changed_by(test)):
            return list(run_gates(self._attempt).values())
        self._attempt.result.tests_pass = True
        return []

    def _apply_one(self, failure: str) -> None:
        summary = "The tests do not pass, and no unused proposal matches the failure."
        matching = [proposal for proposal in self._unused if proposal["failure_contains"] in failure]
        for proposal in matching:
            self._unused.remove(proposal)
            edit = {key: proposal[key] for key in ("path", "old", "new")}
            event = self._step("patch", edit, proposal["id"])
            if event.ok:
                return
            summary = f"Proposal {proposal['id']} did not apply ({event.code}), and no other matches the failure."
        raise RunEnded("failed", summary)

    def _step(self, tool: str, arguments: Json, proposal_id: str | int | None = None) -> Event:
        if self._attempt.result.usage.actions >= self._max_steps:
            raise RunEnded("budget_exhausted", f"Reached the cap on steps: {self._max_steps}.")
        return self._attempt.act(ToolCall("", tool, arguments), proposal_id)


def _failure_text(event: Event) -> str:
    """The text may be capped, so the failures that were parsed count too."""
    parsed = (f"{failure.get('name')}: {failure.get('message')}" for failure in event.data.get("failures", ()))
    return "\n".join([event.text, *parsed])
