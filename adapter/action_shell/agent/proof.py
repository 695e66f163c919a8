"""Asks the binary whether a pass of the gates holds against the tests that the session started with."""

from __future__ import annotations

from dataclasses import dataclass
from typing import get_args

from .attempt import Attempt
from .result import Proof, RunEnded

_TOO_OLD = "This action-shell binary has no `verify`; install a newer one."


@dataclass(frozen=True)
class Verifier:
    enabled: bool = True
    strict: bool = False
    """Only a proved result completes."""

    def __post_init__(self) -> None:
        if self.strict and not self.enabled:
            raise ValueError("strict=True needs a proof, so it cannot go with verify=False")

    def check(self, attempt: Attempt) -> str | None:
        """Sets the result's `proof`, just after the gates have run. Returns the reasons if it blocks completion."""
        if not self.enabled:
            return None
        if not attempt.result.tests_pass:
            attempt.result.proof, attempt.doubt = "failed", ""
            return None

        event = attempt.shell.host("verify", stop=attempt.deadline.expired)
        proof = event.data.get("proof")
        if proof not in get_args(Proof):
            self._without_answer(attempt, None if event.code == "unknown_tool" else event.text)
            return None
        attempt.result.proof = proof
        if "gate" in event.data:  # it ran again and did not pass, and the last run is the one that counts
            attempt.result.tests_pass, attempt.doubt = False, ""
            return event.text
        if proof == "proved":
            attempt.doubt = ""
            return None
        attempt.doubt = f"Not proved: {_sentences(event.text)}"
        return event.text if self.strict else None

    def _without_answer(self, attempt: Attempt, error: str | None) -> None:
        """`error` is None if the binary is too old to be asked."""
        attempt.result.proof = None
        attempt.doubt = "" if error is None else f"Not verified: {_sentences(error)}"
        if self.strict:
            attempt.deadline.check()  # the time cap may be what stopped it
            raise RunEnded("failed", f"A strict run needs a proof. {_TOO_OLD if error is None else ''}".strip())


def _sentences(text: str) -> str:
    line = " ".join(text.split())
    return line if line.endswith(".") else f"{line}."
