"""The agent loop: a model acts until it says that it is done, and the gate commands decide whether it is."""

from __future__ import annotations

import contextvars
import json
import os
import threading
from collections.abc import Callable
from concurrent import futures
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from ..client.shell import Shell
from ..providers.table import Format, Reply, dialect, read_reply, tool_results
from ..values import StrPath
from .attempt import Attempt, End, Hook
from .result import Result

Model = Callable[[list[Any], list[Any]], object]

_INSTRUCTIONS = """\
You are working in a repository, through the tools given. Paths are relative to its root.
Find the cause before you change anything, make the smallest change that does the task, and run the tests.
Never weaken or remove a test to make it pass.
When you have finished, reply with a short summary and no tool call. These commands are then run, and the task is \
done only if they pass: {gates}."""
_NOT_DONE = "The task is not done. Use the tools to fix the following, then reply again."
_CUT_OFF = "Your reply was cut off. Go on, in smaller steps."
_MOST_IDLE_REPLIES = 3
_CHARACTERS_PER_TOKEN = 4


@dataclass(frozen=True, kw_only=True)
class Caps:
    """Reaching any of these ends a run as `budget_exhausted`. None means no cap."""

    turns: int | None = 50
    tokens: int | None = None
    """Input and output, summed over all turns."""
    cost: float | None = None
    seconds: float | None = None
    prices: tuple[float, float] | None = None
    """For a million input tokens, and for a million output tokens."""

    def __post_init__(self) -> None:
        for name in ("turns", "tokens", "cost", "seconds"):
            if (cap := getattr(self, name)) is not None and not cap > 0:
                raise ValueError(f"the cap on {name} must be above 0, not {cap}")
        if self.cost is not None and self.prices is None:
            raise ValueError("a cap on cost needs prices, for a million input and a million output tokens")
        if self.prices is not None and not (len(self.prices) == 2 and all(price >= 0 for price in self.prices)):
            raise ValueError("prices must be two numbers, neither below 0: for input and for output")


def run(
    shell: Shell,
    task: str,
    model: Model,
    *,
    format: Format | None = None,
    caps: Caps | None = None,
    on_step: Hook | None = None,
    out: StrPath | None = None,
) -> Result:
    """Has `model` work on `task`. The state is `completed` only if every gate passed after the last change.

    `model(messages, tools)` returns a response, all three in `format`: by default the model's own `format`
    attribute, or else OpenAI's chat format. `on_step` sees each step, and `out` names a file for the result.
    """
    agent = _Agent(shell, model, format or getattr(model, "format", "openai"), caps or Caps(), on_step)
    return agent.attempt.conduct(lambda: agent.work(task), out)


class _Agent:
    def __init__(self, shell: Shell, model: Model, format: Format, caps: Caps, on_step: Hook | None) -> None:
        self.shell, self.model, self.format, self.caps = shell, model, format, caps
        self.user = dialect(format).user
        self.attempt = Attempt(shell, on_step, caps.seconds)
        self.usage = self.attempt.result.usage
        self.messages: list[Any] = []
        self.call_ids: set[str] = set()

    def work(self, task: str) -> None:
        if not self.shell.gates:
            raise End("failed", "There is no gate command, so nothing could verify the work. Name one with --test.")
        try:
            self.loop(task)
        except End as end:
            if end.state == "budget_exhausted" and not self.attempt.verified:
                with suppress(End):  # only so that `tests_pass` tells how the work was left
                    self.attempt.seconds_left()
                    self.attempt.verify(self.shell.gates)
            raise

    def loop(self, task: str) -> None:
        tools = self.shell.tools(self.format)
        self.messages.append(self.user(self.prompt(task)))
        idle_replies = 0
        while idle_replies < _MOST_IDLE_REPLIES:
            self.check_caps()
            reply = self.ask(tools)
            if reply.refused:
                raise End("failed", "The model or its provider refused to go on.")
            if reply.calls:
                self.messages += tool_results(self.format, [(call, self.attempt.act(call)) for call in reply.calls])
            elif reply.cut_off:
                self.messages.append(self.user(_CUT_OFF))
            elif failures := self.attempt.verify(self.shell.gates):
                reports = [f"`{name}` did not pass:\n{event.text}" for name, event in failures.items()]
                self.messages.append(self.user("\n\n".join([_NOT_DONE, *reports])))
            else:
                raise End("completed", f"Every gate passes ({', '.join(self.shell.gates)}).")
            idle_replies = 0 if reply.calls else idle_replies + 1
        hint = "" if self.usage.actions else " It never called one: check that its server supports tools."
        raise End("failed", f"The task is not done, and the model's last {idle_replies} replies called no tool.{hint}")

    def prompt(self, task: str) -> str:
        parts = [_INSTRUCTIONS.format(gates=", ".join(self.shell.gates))]
        # Through the shell, so that the jail and the file rules hold for it too.
        if os.path.lexists(self.shell.workspace / "AGENTS.md"):
            guide = self.shell.host("read", {"path": "AGENTS.md"})
            if guide.ok:
                parts.append(f"The repository's AGENTS.md says:\n{guide.text}")
        return "\n\n".join([*parts, f"The task:\n{task}"])

    def check_caps(self) -> None:
        usage = self.usage
        for what, used, cap in (
            ("turns", usage.turns, self.caps.turns),
            ("tokens", usage.input_tokens + usage.output_tokens, self.caps.tokens),
            ("cost", usage.cost or 0, self.caps.cost),
        ):
            if cap is not None and used >= cap:
                raise End("budget_exhausted", f"Reached the cap on {what}: {used:.10g} of {cap:.10g}.")

    def ask(self, tools: list[Any]) -> Reply:
        try:
            response = self.in_time(lambda: self.model(list(self.messages), tools))
            reply = read_reply(self.format, response, self.unique_id)
        except End:
            raise
        except Exception as error:
            raise End("failed", f"The model failed: {type(error).__name__}: {error}") from error
        self.count(reply, tools)
        self.messages += reply.messages
        self.attempt.result.answer = reply.text or self.attempt.result.answer
        self.attempt.record("reply", text=reply.text)
        return reply

    def in_time(self, request: Callable[[], object]) -> object:
        """A callable cannot be interrupted, so under a time cap it gets a thread that can be left behind."""
        if self.attempt.seconds_left() is None:
            return request()
        outcome: futures.Future[object] = futures.Future()

        def work() -> None:
            try:
                outcome.set_result(request())
            except BaseException as error:
                outcome.set_exception(error)

        threading.Thread(target=contextvars.copy_context().run, args=[work], daemon=True).start()
        while not outcome.done():
            futures.wait([outcome], min(self.attempt.seconds_left() or 0, threading.TIMEOUT_MAX))
        return outcome.result()

    def unique_id(self, given: str) -> str:
        """Some servers repeat their call ids or send none, and then refuse such a history."""
        while not given or given in self.call_ids:
            given = f"call{os.urandom(3).hex()[:5]}"  # nine letters and digits suit the strictest of them
        self.call_ids.add(given)
        return given

    def count(self, reply: Reply, tools: list[Any]) -> None:
        usage = self.usage
        read, written = reply.input_tokens, reply.output_tokens
        if not read and not written:  # the caps must hold even if the server reports nothing
            usage.estimated = True
            read, written = _estimate([self.messages, tools]), _estimate(reply.messages)
        usage.turns += 1
        usage.input_tokens += read
        usage.output_tokens += written
        if prices := self.caps.prices:
            usage.cost = (usage.input_tokens * prices[0] + usage.output_tokens * prices[1]) / 1e6


def _estimate(value: object) -> int:
    return len(json.dumps(value, default=str)) // _CHARACTERS_PER_TOKEN
