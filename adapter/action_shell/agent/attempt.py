"""One try at a task, with or without a model: it records each step, and leaves a result however it ends."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ..client.shell import Shell
from ..values import Event, ShellError, StrPath, ToolCall, rejection
from .bundle import write_bundle
from .deadline import Deadline
from .hooks import Hooks
from .result import SHELL_FAILED, Result, RunEnded, Step, StepHook, StepKind
from .result_file import ResultFile
from .summary import summarize
from .telemetry import span, tool_span


class Attempt:
    def __init__(
        self, shell: Shell, on_step: StepHook | None = None, seconds: float | None = None, hooks: object = None
    ) -> None:
        self.shell = shell
        self.hooks = Hooks(hooks)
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
        with span("invoke_agent", "action-shell", {"gen_ai.conversation.id": result.session}) as whole:
            try:
                self._run_and_summarize(loop)
                if result.state != "completed":
                    whole.fail(result.state)
                    self._on_failure()
            finally:
                whole.count(result.usage, result.usage.cost)
                whole.set({"action_shell.state": result.state, "action_shell.proof": result.proof})
                if file:
                    file.finish(result.to_dict())
        self.hooks.call("after_run", result)
        return result

    def _run_and_summarize(self, loop: Callable[[], object]) -> None:
        result = self.result
        try:
            self.deadline.start()
            self.hooks.call("before_run", self.shell)
            loop()
        except RunEnded as end:
            result.state, result.summary = end.state, end.summary
        except ShellError as error:
            result.summary = f"{SHELL_FAILED}: {error}"
        except BaseException as error:
            result.summary = "Interrupted." if isinstance(error, KeyboardInterrupt) else f"Stopped by {error!r}."
            raise
        finally:
            self.deadline.cancel()
            result.usage.seconds = round(self.deadline.elapsed(), 3)
            summarize(result, self.shell, self.changed_by_gates, self.doubt)

    def _on_failure(self) -> None:
        if self.hooks.has("on_failure"):
            self.hooks.call("on_failure", self.result)
        else:
            write_bundle(self.result, self.shell._launch)

    def act(self, call: ToolCall, proposal: str | int | None = None) -> Event:
        self.deadline.check()
        self.gates_checked = False
        self.result.tests_pass = False
        self.result.proof, self.result.review, self.doubt = None, None, ""
        refusal = self.hooks.refusal(call)
        with tool_span(call.name) as current:
            event = (
                rejection("policy_denied", refusal) if refusal else self.shell.call(call, stop=self.deadline.expired)
            )
            if event.code:
                current.fail(event.code)
        self.result.usage.actions += 1
        self.record("action", tool=call.name, arguments=call.arguments, event=event, proposal=proposal)
        self.hooks.call("after_action", call, event)
        if event.code == "budget_exhausted":
            raise RunEnded("budget_exhausted", f"The shell's budget is spent: {event.output}")
        return event

    def note(self, text: str) -> None:
        # Callers take every step but a reply to have an event.
        self.record("note", text=text, event=Event("ok", text))

    def record(self, kind: StepKind, **fields: Any) -> None:
        step = Step(kind, round(self.deadline.elapsed(), 3), **fields)
        self.result.trace.append(step)
        if self._on_step:
            self._on_step(step)
