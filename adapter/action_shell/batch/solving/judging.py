"""From the binary's verdicts to a class. Whatever fails is run again, to tell a flaky test from a failing one."""

from __future__ import annotations

from collections.abc import Iterable

from ...agent.deadline import Deadline
from ...agent.gates import passed
from ...agent.result import Step
from ...client.shell import Shell
from ...values import Event, abridged
from .verdict import TaskEnded, Verdict, first_line, require_ran

NAMES_SHOWN = 3


def ask(shell: Shell, deadline: Deadline, what: str, tool: str, **arguments: object) -> Event:
    deadline.check()
    event = shell.host(tool, arguments, stop=deadline.expired)
    if tool == "exec" and event.code == "approval_required":  # the words are the operator's own
        event = shell.approve(event, stop=deadline.expired)
    if not event.ok:
        deadline.check()  # the time cap may be what stopped it
    return require_ran(event, what)


def run_gate(shell: Shell, deadline: Deadline, gate: str) -> Event:
    what = f"The `{gate}` command"
    return ask(shell, deadline, what, "test") if gate == "test" else ask(shell, deadline, what, "run", command=gate)


def judge(shell: Shell, deadline: Deadline) -> Verdict:
    """By the tests that the session started with."""
    first = _verify(shell, deadline)
    if first.data["proof"] == "proved":
        return proved(first)
    if gate := first.data.get("gate"):
        return _failed_gate(shell, deadline, gate, first)
    if first.data["proof"] == "failed":
        return Verdict("coverage_regression", _sentence(first), first.text)
    again = _verify(shell, deadline)
    if again.data["proof"] != "unproved":
        return flaky([], first, again)
    return Verdict("unproved", " ".join(first.data["reasons"]), first.text)


def proved(proof: Event) -> Verdict:
    return Verdict("solved", _sentence(proof), proof.text)


def flaky(names: list[str], first: Event, again: Event) -> Verdict:
    which = f": {abridged(names, NAMES_SHOWN)}" if names else ""
    return Verdict("flaky", f"A rerun of the same code gave another result{which}.", both_runs(first, again))


def both_runs(first: Event, again: Event) -> str:
    return f"{first.text}\n\nOn a rerun:\n{again.text}"


def flaky_in(trace: Iterable[Step]) -> Verdict | None:
    """The model's loop runs a failed gate again, so there a pass may be no more than a second try."""
    failed: dict[str, Event] = {}
    found = None
    for step in trace:
        if step.event is None or step.kind == "note":
            continue
        event, command = step.event, str(step.event.data.get("command"))
        if "change" in event.data or step.tool == "undo" or (step.kind == "action" and step.tool in ("run", "exec")):
            failed, found = {}, None
        elif step.tool == "test" and event.data.get("status") == "failed":
            failed[command] = event
        elif step.tool == "test" and passed(event) and command in failed:
            found = flaky(failures(failed[command]), failed[command], event)
    return found


def _verify(shell: Shell, deadline: Deadline) -> Event:
    event = ask(shell, deadline, "The tests", "verify")
    # Only an answer that weighed the runs lists what was fixed.
    if not event.ok or (event.data["proof"] == "unproved" and "fixed" not in event.data):
        raise TaskEnded("infrastructure", f"No proof could be sought: {first_line(event.output)}", event.text)
    return event


def _failed_gate(shell: Shell, deadline: Deadline, gate: str, first: Event) -> Verdict:
    again = run_gate(shell, deadline, gate)
    steady = [name for name in failures(again) if name not in again.data.get("broken", ())]
    if passed(again) or (again.data.get("fixed") and again.data.get("broken") and not steady):
        return flaky([*again.data.get("fixed", ()), *again.data.get("broken", ())], first, again)
    reason = (
        f"Failing: {abridged(steady, NAMES_SHOWN)}." if steady else f"The `{gate}` command: {first_line(again.output)}."
    )
    return Verdict("tests_failed", reason, both_runs(first, again), gate, tuple(steady))


def failures(event: Event) -> list[str]:
    return [failure["name"] for failure in event.data.get("failures", ())]


def _sentence(proof: Event) -> str:
    line = first_line(proof.output).partition(": ")[2]
    return line[:1].upper() + line[1:]
