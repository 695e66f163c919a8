"""The agent loop: a model acts until it says that it is done, and the task decides whether it is."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NoReturn, cast

from ..providers.errors import is_overflow, may_be_about_images
from ..providers.transcript import ModelTurn, Transcript, UserMessage
from ..providers.wire import Format, Reply, read_response
from ..values import Json
from .attempt import Attempt
from .caps import Caps, check_caps, count_turn, reply_cost
from .result import MODEL_FAILED, MODEL_REFUSED, ModelUsage, RunEnded
from .routing import ModelGaveOut, Progress, Route
from .staleness import clip
from .task import Done, Task
from .telemetry import span
from .window import Window, estimate_tokens

_MOST_IDLE_REPLIES = 3
_CAUSE_CHARACTERS = 300  # a server may quote a whole image
_MOST_OVERFLOWS = 6  # in a row; each one cuts the request by a third or more


class AgentLoop:
    """Gives the task to each model in turn, with the history and the work of those before it."""

    def __init__(self, attempt: Attempt, task: Task, routes: Sequence[Route], caps: Caps) -> None:
        self._attempt = attempt
        self._task = task
        self._routes = routes
        self._caps = caps

    def run(self) -> NoReturn:
        """Always ends by raising, normally `RunEnded`."""
        try:
            self._try_models()
        except RunEnded as end:
            if end.state == "budget_exhausted":
                with suppress(RunEnded):  # the first reason for ending stands
                    self._task.on_budget_exhausted(self._attempt)
            raise

    def _try_models(self) -> NoReturn:
        transcript = Transcript()
        transcript.add(UserMessage(self._prompt()))
        reason = ""
        for route in self._routes:
            shift = _Shift(self._attempt, self._task, route, self._caps, transcript)
            if reason:
                self._attempt.note(f"Moving on to {route.name}. {reason}")
                shift.window.hand_over()
            try:
                shift.work(has_successor=route is not self._routes[-1])
            except ModelGaveOut as error:
                reason = shift.usage.gave_out = str(error)
        if len(self._routes) > 1:
            reason = " ".join(f"{each.name}: {each.gave_out}" for each in self._attempt.result.usage.models)
        raise RunEnded("failed", reason)

    def _prompt(self) -> str:
        prompt = self._task.prompt(self._attempt)
        if prompt.isascii():
            return prompt
        # Half a surrogate pair would have the whole scan refused.
        scan = self._attempt.shell.host("scan", {"text": prompt.encode(errors="replace").decode()})
        if not (scan.ok and scan.output):
            return prompt
        self._attempt.note(scan.output)
        return f"{prompt}\n\n{scan.output}"


class _Shift:
    """One model's turns."""

    def __init__(self, attempt: Attempt, task: Task, route: Route, caps: Caps, transcript: Transcript) -> None:
        self._attempt = attempt
        self._task = task
        self._route = route
        self._caps = caps
        self._transcript = transcript
        self._tools = attempt.shell.tools(cast(Format, route.wire.name))
        self._progress = Progress()
        self._total = attempt.result.usage
        self.window = Window(attempt, transcript, route.wire, self._tools, caps.context_tokens)
        self.usage = ModelUsage(route.name)
        self._total.models.append(self.usage)

    def work(self, has_successor: bool) -> NoReturn:
        """The last model is left to try until a cap ends the run, even if it seems stuck."""
        hooks = self._attempt.hooks
        while self._progress.idle_replies < _MOST_IDLE_REPLIES:
            if has_successor and (reason := self._progress.why_stuck()):
                raise ModelGaveOut(reason)
            check_caps(self._total, self._caps)
            turn = self._total.turns + 1
            hooks.call("before_turn", turn)
            try:
                self._take_turn()
            except (RunEnded, ModelGaveOut):
                hooks.call("after_turn", turn, self._total)
                raise
            hooks.call("after_turn", turn, self._total)
        hint = "" if self._total.actions else " It never called one: check that its server supports tools."
        raise ModelGaveOut(
            f"The task is not done, and the model's last {_MOST_IDLE_REPLIES} replies called no tool.{hint}"
        )

    def _take_turn(self) -> None:
        reply = self._ask()
        if reply.text and not reply.commentary:
            self._attempt.result.answer = reply.text
        self._attempt.record("reply", text=reply.text)
        if reply.refused:
            raise ModelGaveOut(f"{MODEL_REFUSED} to go on.")
        events = [self._attempt.act(call) for call in reply.calls]
        self._transcript.add(ModelTurn(reply, events))
        for call, event in zip(reply.calls, events, strict=True):
            self._progress.saw(call, event)
        if not reply.calls:
            self._progress.idle_replies += 1
            self._transcript.add(UserMessage(reply.go_on or self._finish_or_object(reply)))

    def _finish_or_object(self, reply: Reply) -> str:
        """Ends the run if this reply with no call completes the task. Otherwise returns what to tell the model."""
        verdict = self._task.judge(self._attempt, reply.text)
        if isinstance(verdict, Done):
            raise RunEnded("completed", verdict.summary)
        self._progress.rejections += 1
        return verdict.feedback

    def _ask(self) -> Reply:
        overflows = 0
        while True:
            messages = self.window.messages()
            try:
                return self._request(messages)
            except RunEnded:
                raise
            except Exception as error:
                cause = f"{type(error).__name__}: {error}"
                if may_be_about_images(error) and self.window.drop_images():
                    note = f"Asking again without the images. {clip(cause, _CAUSE_CHARACTERS)}"
                    self._attempt.note(note)
                    continue
                overflows += 1
                if not is_overflow(error) or overflows > _MOST_OVERFLOWS:
                    raise ModelGaveOut(f"{MODEL_FAILED}: {cause}") from error
                self.window.overflowed(cause)

    def _request(self, messages: list[Json]) -> Reply:
        route = self._route
        attributes = {"gen_ai.request.model": route.name, "gen_ai.provider.name": _provider(route)}
        with span("chat", route.name, attributes) as chat:
            response = self._attempt.deadline.call(lambda: route.model(list(messages), self._tools))
            reply = read_response(route.wire, response, self._transcript.assign_id)
            if reply.input_tokens:
                self.window.counted(reply.input_tokens)
            elif not reply.output_tokens:  # the caps must hold even if the server reports nothing
                self._total.estimated = True
                sent = estimate_tokens([messages, self._tools])
                reply = replace(reply, input_tokens=sent, output_tokens=estimate_tokens(reply.native))
            cost = reply_cost(reply, route.prices)
            count_turn(self._total, reply, cost)
            count_turn(self.usage, reply, cost)
            chat.count(reply, cost)
        return reply


def _provider(route: Route) -> str:
    """Whose API it is, which need not be whose server."""
    return route.wire.name.partition("-")[0]
