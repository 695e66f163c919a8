"""The task that `run` sets: change the repository, until every gate passes."""

from __future__ import annotations

import os
from dataclasses import dataclass, field

from ..client.shell import Shell
from .attempt import Attempt
from .gates import run_gates
from .proof import Verifier
from .result import RunEnded
from .task import Done, NotDone

_INSTRUCTIONS = """\
You are working in a repository, through the tools given. Paths are relative to its root.
Find the cause before you change anything, make the smallest change that does the task, and run the tests.
Never weaken or remove a test to make it pass.
When you have finished, reply with a short summary and no tool call. These commands are then run, and the task is \
done only if they pass: {gates}."""
_NOT_DONE = "The task is not done. Use the tools to fix the following, then reply again."
_STRICT = """\
The tests as they are now must pass too, whatever you change in them or in their set-up. You may add tests."""
_NOT_PROVED = """\
The task is not done: the gates pass, but that is not proved. Take back any change to the tests or their set-up that \
the pass rests on, fix the source, then reply again."""
_NO_GATE = "There is no gate command, so nothing could verify the work. Name one with --test."


@dataclass(frozen=True)
class CodingTask:
    description: str
    verifier: Verifier = field(default_factory=Verifier)

    def prompt(self, attempt: Attempt) -> str:
        shell = attempt.shell
        if not shell.gates:
            raise RunEnded("failed", _NO_GATE)
        parts = [_INSTRUCTIONS.format(gates=", ".join(shell.gates))]
        if self.verifier.strict:
            parts.append(_STRICT)
        if (guide := _read_agents_md(shell)) is not None:
            parts.append(f"The repository's AGENTS.md says:\n{guide}")
        parts.append(f"The task:\n{self.description}")
        return "\n\n".join(parts)

    def judge(self, attempt: Attempt, answer: str) -> Done | NotDone:
        failures = run_gates(attempt)
        if reasons := self.verifier.check(attempt):
            lead = _NOT_PROVED if attempt.result.tests_pass else _NOT_DONE
            return NotDone(f"{lead}\n\n{reasons}")
        if not failures:
            return Done(f"Every gate passes ({', '.join(attempt.shell.gates)}).")
        reports = [f"`{name}` did not pass:\n{event.text}" for name, event in failures.items()]
        return NotDone("\n\n".join([_NOT_DONE, *reports]))

    def on_budget_exhausted(self, attempt: Attempt) -> None:
        """Runs the gates, only so that `tests_pass` and `proof` tell how the work was left."""
        if not attempt.gates_checked:
            attempt.deadline.check()
            run_gates(attempt)
            self.verifier.check(attempt)


def _read_agents_md(shell: Shell) -> str | None:
    if not os.path.lexists(shell.workspace / "AGENTS.md"):
        return None
    # Through the shell, so that the jail and the file rules hold for it too.
    event = shell.host("read", {"path": "AGENTS.md"})
    return event.text if event.ok else None
