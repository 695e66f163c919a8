"""What an attempt has so far. If its process dies, another can gather the diff and the sessions from this."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field

from ...agent.changes import session_diff
from ...values import ShellError
from ..outcome import Outcome
from .session_files import StoredSession, journal_and_logs, report
from .task_shell import TaskShell
from .verdict import TaskEnded

_NO_DIFF = "The session could not be opened again, so the diff may lack its last changes"


@dataclass
class Checkpoint:
    outcome: Outcome
    sessions: dict[str, StoredSession] = field(default_factory=dict)
    """The last one for each use."""

    def gather_files(self, *, is_solved: bool) -> None:
        for use, session in self.sessions.items():
            self.outcome.files |= report(session) if use == "session" else {}
            self.outcome.files |= {} if is_solved else journal_and_logs(session, use)

    def recover(self) -> str:
        """Fills in the outcome after its process has died. Returns a sentence if the diff was not to be had."""
        with suppress(OSError, ShellError):
            self.gather_files(is_solved=False)
        if session := self.sessions.get("session"):
            try:
                with TaskShell(session.fork, **session.options) as shell:
                    self.outcome.patch, _ = session_diff(shell)
            except (OSError, ValueError, ShellError, TaskEnded) as error:
                return f"{_NO_DIFF}: {error}"
        return ""


CheckpointHook = Callable[[Checkpoint, int], None]
"""Also given the descriptor of the slot's lock. While a copy of it is open, no other attempt clears the slot."""
