"""The recipes' part of an attempt."""

from __future__ import annotations

import re
import shlex
from collections.abc import Sequence
from dataclasses import replace

from ...agent.changes import session_diff
from ...agent.deadline import Deadline
from ...agent.gates import passed
from ...client.shell import Shell
from ...values import Event
from ..outcome import OutcomeClass
from ..task import Argv
from .judging import ask, judge
from .verdict import Verdict, first_line

# Fixers exit with 1 to say that they left something. So do Python and Node after an uncaught error.
_LEFT_SOMETHING = 1
_UNCAUGHT_ERROR = re.compile(r"^(?:Traceback \(most recent call last\):|Node\.js v\d)", re.MULTILINE)


def follow_recipes(shell: Shell, deadline: Deadline, recipes: Sequence[Argv], stdin: str) -> Verdict:
    remarks, outputs, broken = "", "", None
    for number, recipe in enumerate(recipes, 1):
        event = ask(shell, deadline, f"Recipe {number}", "exec", argv=list(recipe), stdin=stdin)
        outputs += f"\n\nRecipe {number}, {shlex.join(recipe)}:\n{event.text}"
        if not event.ok:
            class_: OutcomeClass = "setup_failed" if event.code == "sandbox_violation" else "budget_exhausted"
            return Verdict(class_, f"Recipe {number} was stopped: {first_line(event.output)}", outputs.strip())
        if not passed(event):
            status = event.data.get("exit_code")
            remarks += f" Recipe {number} " + ("was killed." if status is None else f"exited with status {status}.")
            broken = broken or (number if _has_broken_off(event) else None)
    if not session_diff(shell)[0]:
        verdict = Verdict("setup_failed" if broken else "no_change", "The recipes changed nothing.")
    elif (verdict := judge(shell, deadline)).class_ == "solved" and broken:
        verdict = Verdict("unproved", f"The tests pass, but recipe {broken} broke off.", verdict.evidence)
    return replace(verdict, reason=verdict.reason + remarks, evidence=(verdict.evidence + outputs).strip())


def _has_broken_off(event: Event) -> bool:
    return event.data.get("exit_code") != _LEFT_SOMETHING or bool(_UNCAUGHT_ERROR.search(event.output))
