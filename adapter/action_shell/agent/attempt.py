"""What `run` and `repair` share: recording steps, running the gates, and leaving a result however they end."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable, Sequence
from typing import Any, Literal

from ..client.shell import Shell
from ..values import Event, ShellError, StrPath, ToolCall
from .changes import changed_by, is_test_file, session_diff
from .result import Result, ResultFile, State, Step

Hook = Callable[[Step], object]

# With these a command did run, and a change to the code could mend it.
_MENDABLE = (None, "timeout", "resource_limit", "sandbox_violation")


class End(Exception):
    """Ends the attempt, from however deep."""

    def __init__(self, state: State, summary: str) -> None:
        self.state: State = state
        self.summary = summary


class Attempt:
    def __init__(self, shell: Shell, on_step: Hook | None, seconds: float | None = None) -> None:
        self.shell = shell
        self.result = Result(workspace=str(shell.workspace), session=shell.session)
        self.verified = False
        """Whether the gates have run since the last action."""
        self._unjudged: list[str] = []
        self._on_step = on_step
        self._began = time.monotonic()
        self._seconds = seconds
        self._out_of_time = threading.Event()

    def conduct(self, loop: Callable[[], object], out: StrPath | None) -> Result:
        """Runs `loop` until it raises `End`. Ctrl-C and a hook's exception go on, once the result is written."""
        result = self.result
        file = None if out is None else ResultFile(out, result.to_dict())
        alarm = threading.Timer(min(self._seconds or 0, threading.TIMEOUT_MAX), self._out_of_time.set)
        try:
            if self._seconds is not None:
                alarm.start()
            loop()
        except End as end:
            result.state, result.summary = end.state, end.summary
        except ShellError as error:
            result.summary = f"The shell failed: {error}"
        except BaseException as error:
            result.summary = "Interrupted." if isinstance(error, KeyboardInterrupt) else f"Stopped by {error!r}."
            raise
        finally:
            alarm.cancel()
            try:
                self._sum_up()
            finally:
                if file:
                    file.finish(result.to_dict())
        return result

    def seconds_left(self) -> float | None:
        """None if there is no cap. Ends the attempt if it has passed."""
        if self._seconds is None:
            return None
        left = self._seconds - (time.monotonic() - self._began)
        if left <= 0 or self._out_of_time.is_set():
            raise End("budget_exhausted", f"Reached the cap of {self._seconds:g} seconds.")
        return left

    def record(self, kind: Literal["reply", "action", "gate"], **fields: Any) -> None:
        step = Step(kind, round(time.monotonic() - self._began, 3), **fields)
        self.result.trace.append(step)
        if self._on_step:
            self._on_step(step)

    def act(self, call: ToolCall, proposal: str | int | None = None) -> Event:
        self.seconds_left()
        self.verified = self.result.tests_pass = False
        event = self.shell.call(call, stop=self._out_of_time)
        self.result.usage.actions += 1
        self.record("action", tool=call.name, arguments=call.arguments, event=event, proposal=proposal)
        if event.code == "budget_exhausted":
            raise End("budget_exhausted", f"The shell's budget is spent: {event.output}")
        return event

    def verify(self, gates: Sequence[str]) -> dict[str, Event]:
        """Runs the gates, outside the budget, and returns those that did not pass."""
        order = sorted(gates, key=lambda name: name == "test")
        events = {name: self._gate(name) for name in order}
        # A gate such as a formatter may have changed files after they were judged.
        if all(map(passed, events.values())) and any(map(changed_by, events.values())):
            events = {name: self._gate(name) for name in order}
        self._unjudged = sorted({path for event in events.values() for path in changed_by(event)})
        failures = {name: event for name, event in events.items() if not passed(event)}
        self.verified, self.result.tests_pass = True, not failures
        return failures

    def _gate(self, name: str) -> Event:
        tool, arguments = ("test", {}) if name == "test" else ("run", {"command": name})
        event = self.shell.host(tool, arguments, stop=self._out_of_time)
        self.record("gate", tool=tool, arguments=arguments, event=event)
        if not passed(event):
            self.seconds_left()
        require_ran(name, event)
        return event

    def _sum_up(self) -> None:
        result = self.result
        result.usage.seconds = round(time.monotonic() - self._began, 3)
        facts = [step.event.data for step in result.trace if step.event]
        result.changed_by_commands = sorted({path for data in facts for path in data.get("changed", ())})
        result.changed_files = sorted({path for data in facts if "change" in data for path in data.get("files", ())})
        remarks = []
        try:
            result.diff, result.changed_files = session_diff(self.shell)
        except ShellError:
            remarks.append(f"The diff could not be had; `action-shell report {result.session}` shows the changes.")
        result.changed_test_files = sorted(filter(is_test_file, {*result.changed_files, *result.changed_by_commands}))
        remarks.append(f"Changed: {_listed(result.changed_files)}." if result.changed_files else "No file was edited.")
        if result.changed_test_files:
            remarks.append(f"Test files were changed, so check them: {_listed(result.changed_test_files)}.")
        if any("changed_count" in data for data in facts):
            remarks.append("A command changed more files than are listed, and test files may be among the rest.")
        if result.tests_pass and self._unjudged:
            remarks.append(f"The gates' last run itself changed: {_listed(self._unjudged)}.")
        result.summary = " ".join([result.summary, *remarks])


def passed(event: Event) -> bool:
    return event.ok and event.data.get("status") == "passed"


def require_ran(name: str, event: Event) -> None:
    if event.code not in _MENDABLE:
        raise End("failed", f"The `{name}` command could not be run ({event.code}): {event.text}")


def _listed(paths: list[str], most: int = 10) -> str:
    return ", ".join(paths[:most]) + (f" and {len(paths) - most} more" if len(paths) > most else "")
