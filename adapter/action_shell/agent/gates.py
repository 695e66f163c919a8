"""The gates: commands that must pass before a task is done."""

from __future__ import annotations

from ..values import Event
from .attempt import Attempt
from .changes import changed_by
from .result import RunEnded
from .telemetry import tool_span

_PAUSE_SECONDS = 2.0


def run_gates(attempt: Attempt) -> dict[str, Event]:
    """Runs the gates, outside the budget and with `test` last. Returns those that did not pass."""
    names = sorted(attempt.shell.gates, key=lambda name: name == "test")
    events = {name: _run_gate(attempt, name) for name in names}
    # A gate such as a formatter may have changed files after they were judged.
    if all(map(passed, events.values())) and any(map(changed_by, events.values())):
        events = {name: _run_gate(attempt, name) for name in names}
    failures = {name: event for name, event in events.items() if not passed(event)}
    attempt.changed_by_gates = sorted({path for event in events.values() for path in changed_by(event)})
    attempt.gates_checked = True
    attempt.result.tests_pass = not failures
    return failures


def _run_gate(attempt: Attempt, name: str) -> Event:
    event = _run_once(attempt, name)
    if event.code != "timeout":
        return event
    # A busy machine or a cold cache may be the cause, and no change to the code would mend that.
    attempt.note(f"The `{name}` gate timed out, so it runs once more, after a pause.")
    attempt.deadline.pause(_PAUSE_SECONDS)
    return _run_once(attempt, name)


def _run_once(attempt: Attempt, name: str) -> Event:
    tool, arguments = ("test", {}) if name == "test" else ("run", {"command": name})
    with tool_span(tool) as span:
        event = attempt.shell.host(tool, arguments, stop=attempt.deadline.expired)
        span.set({"action_shell.gate": name})
        if event.code:
            span.fail(event.code)
    attempt.record("gate", tool=tool, arguments=arguments, event=event)
    if not passed(event):
        attempt.deadline.check()  # the time cap may be what stopped it
    require_ran(name, event)
    return event


def passed(event: Event) -> bool:
    return event.ok and event.data.get("status") == "passed"


def ran(event: Event) -> bool:
    """Whether the command did run, so that a change to the code could mend its failure."""
    return event.code in (None, "timeout", "resource_limit", "sandbox_violation")


def require_ran(name: str, event: Event) -> None:
    if not ran(event):
        raise RunEnded("failed", f"The `{name}` command could not be run ({event.code}): {event.text}")
