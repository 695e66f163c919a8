"""One try at a task, with or without a model: it records each step, and leaves a result however it ends."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ..client.shell import Shell
from ..values import Event, ShellError, StrPath, ToolCall
from .deadline import Deadline
from .result import Result, RunEnded, Step, StepHook, StepKind
from .result_file import ResultFile
from .summary import summarize


class Attempt:
    def __init__(self, shell: Shell, on_step: StepHook | None = None, seconds: float | None = None) -> None:
        self.shell = shell
        self.result = Result(workspace=str(shell.workspace), session=shell.session)
        self.deadline = Deadline(seconds)
        self.gates_checked = False
        """Whether the gates have run since the last action."""
        self.changed_by_gates: list[str] = []
        """The files that the gates' last run changed, and which no gate has judged since."""
        self.doubt = ""
        """Why the gates' pass is not proved. The summary leads with it."""
        self._on_step = on_step

    def run(self, loop: Callable[[], object], out: StrPath | None = None) -> Result:
        """Runs `loop` until it raises `RunEnded`. Ctrl-C and a hook's exception go on, once the result is written."""
        result = self.result
        file = None if out is None else ResultFile(out, result.to_dict())
        try:
            self.deadline.start()
            loop()
        except RunEnded as end:
            result.state, result.summary = end.state, end.summary
        except ShellError as error:
            result.summary = f"The shell failed: {error}"
        except BaseException as error:
            result.summary = "Interrupted." if isinstance(error, KeyboardInterrupt) else f"Stopped by {error!r}."
            raise
        finally:
            self._finish(file)
        return result

    def act(self, call: ToolCall, proposal: str | int | None = None) -> Event:
        self.deadline.check()
        self.gates_checked = False
        self.result.tests_pass = False
        self.result.proof, self.doubt = None, ""
        event = self.shell.call(call, stop=self.deadline.expired)
        self.result.usage.actions += 1
        self.record("action", tool=call.name, arguments=call.arguments, event=event, proposal=proposal)
        if event.code == "budget_exhausted":
            raise RunEnded("budget_exhausted", f"The shell's budget is spent: {event.output}")
        return event

    def record(self, kind: StepKind, **fields: Any) -> None:
        step = Step(kind, round(self.deadline.elapsed(), 3), **fields)
        self.result.trace.append(step)
        if self._on_step:
            self._on_step(step)

    def _finish(self, file: ResultFile | None) -> None:
        self.deadline.cancel()
        self.result.usage.seconds = round(self.deadline.elapsed(), 3)
        try:
            summarize(self.result, self.shell, self.changed_by_gates, self.doubt)
        finally:
            if file:
                file.finish(self.result.to_dict())
