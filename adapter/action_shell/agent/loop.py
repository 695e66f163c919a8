"""The agent loop: a model acts until it says that it is done, and the task decides whether it is."""

from __future__ import annotations

import json
from contextlib import suppress
from typing import Any, NoReturn, cast

from ..providers.model import Model
from ..providers.transcript import ModelTurn, Transcript, UserMessage
from ..providers.wire import Format, Reply, WireFormat, read_response
from .attempt import Attempt
from .caps import Caps, check_caps, count_turn
from .result import RunEnded
from .task import Done, Task

_CUT_OFF = "Your reply was cut off. Go on, in smaller steps."
_MOST_IDLE_REPLIES = 3
_CHARACTERS_PER_TOKEN = 4


class AgentLoop:
    def __init__(self, attempt: Attempt, task: Task, model: Model, wire: WireFormat, caps: Caps) -> None:
        self._attempt = attempt
        self._task = task
        self._model = model
        self._wire = wire
        self._caps = caps
        self._usage = attempt.result.usage
        self._transcript = Transcript()

    def run(self) -> NoReturn:
        """Always ends by raising, normally `RunEnded`."""
        try:
            self._take_turns()
        except RunEnded as end:
            if end.state == "budget_exhausted":
                with suppress(RunEnded):  # the first reason for ending stands
                    self._task.on_budget_exhausted(self._attempt)
            raise

    def _take_turns(self) -> NoReturn:
        self._transcript.add(UserMessage(self._task.prompt(self._attempt)))
        tools = self._attempt.shell.tools(cast(Format, self._wire.name))
        idle_replies = 0
        while idle_replies < _MOST_IDLE_REPLIES:
            check_caps(self._usage, self._caps)
            reply = self._ask(tools)
            if reply.refused:
                raise RunEnded("failed", "The model or its provider refused to go on.")
            events = [self._attempt.act(call) for call in reply.calls]
            self._transcript.add(ModelTurn(reply, events))
            if reply.calls:
                idle_replies = 0
            else:
                idle_replies += 1
                self._transcript.add(UserMessage(self._finish_or_object(reply)))
        hint = "" if self._usage.actions else " It never called one: check that its server supports tools."
        raise RunEnded(
            "failed", f"The task is not done, and the model's last {idle_replies} replies called no tool.{hint}"
        )

    def _finish_or_object(self, reply: Reply) -> str:
        """Ends the run if this reply with no call completes the task. Otherwise returns what to tell the model."""
        if reply.cut_off:
            return _CUT_OFF
        verdict = self._task.judge(self._attempt, reply.text)
        if isinstance(verdict, Done):
            raise RunEnded("completed", verdict.summary)
        return verdict.feedback

    def _ask(self, tools: list[Any]) -> Reply:
        messages = self._transcript.messages(self._wire)
        try:
            response = self._attempt.deadline.call(lambda: self._model(list(messages), tools))
            reply = read_response(self._wire, response, self._transcript.assign_id)
        except RunEnded:
            raise
        except Exception as error:
            raise RunEnded("failed", f"The model failed: {type(error).__name__}: {error}") from error

        if reply.input_tokens or reply.output_tokens:
            count_turn(self._usage, self._caps, reply.input_tokens, reply.output_tokens)
        else:  # the caps must hold even if the server reports nothing
            self._usage.estimated = True
            count_turn(self._usage, self._caps, _estimate_tokens([messages, tools]), _estimate_tokens(reply.native))
        if reply.text:
            self._attempt.result.answer = reply.text
        self._attempt.record("reply", text=reply.text)
        return reply


def _estimate_tokens(value: object) -> int:
    return len(json.dumps(value, default=str)) // _CHARACTERS_PER_TOKEN
