"""`python -m action_shell`: send, repair and run."""

from __future__ import annotations

import json
import os
import signal
import sys
from argparse import Namespace
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import cast

from ..agent.loop import Caps, Model, run
from ..agent.repair import load_proposals, repair
from ..agent.result import STDOUT, Result, ResultFile
from ..agent.workspace_copy import copy_workspace
from ..client.launch import Options
from ..client.send import name_unanswered, send, unanswered
from ..client.shell import Shell
from ..providers.sdk import AnthropicModel, OpenAIModel
from ..values import Event, Json, ShellError
from .arguments import parser
from .console import ask_approval, printable, say, show_step

_EXPECTED = (ShellError, OSError, ValueError, ImportError, KeyboardInterrupt)


def main(argv: Sequence[str] | None = None) -> int:
    given = parser().parse_args(argv)
    options = cast(Options, {name: value for name, value in vars(given).items() if name in Options.__annotations__})
    for ending in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(ending) != signal.SIG_IGN:  # as under nohup
            signal.signal(ending, signal.default_int_handler)
    try:
        _protect_inputs(given)
        return _send(given, options) if given.command == "send" else _loop(given, options)
    except _EXPECTED as error:
        say(f"error: {_explained(error)}")
        if isinstance(error, KeyboardInterrupt):
            return 130
        return 1 if isinstance(error, ShellError) and error.returncode != 2 else 2


def _protect_inputs(given: Namespace) -> None:
    for name in ("requests", "proposals", "config"):
        path = getattr(given, name, None)
        if path and given.out and os.path.realpath(path) == os.path.realpath(given.out):
            raise ValueError(f"--out would overwrite the {name} file; name another")


def _send(given: Namespace, options: Options) -> int:
    requests = b""
    events: list[Event] = []
    outcome: Json = {"state": "failed"}
    file = given.out and ResultFile(given.out, outcome)

    def show(event: Event) -> None:
        events.append(event)
        if given.out != STDOUT:
            _print(json.dumps(event.to_dict()))

    try:
        requests = sys.stdin.buffer.read() if given.requests == "-" else Path(given.requests).read_bytes()
        send(given.workspace, requests, on_event=show, **options)
        spent = any(event.code == "budget_exhausted" for event in events)
        outcome["state"] = "budget_exhausted" if spent else "completed"
    except _EXPECTED as error:
        outcome["error"] = _explained(error)
        raise
    finally:
        left = unanswered(requests, events)
        if file:
            file.finish(outcome | {"unanswered": left, "events": [event.to_dict() for event in events]})
    if left:
        say(name_unanswered(left))
    return 0


def _loop(given: Namespace, options: Options) -> int:
    with ExitStack() as stack:
        try:
            loop = _prepare(given, options)
            if given.copy_to:  # a bad option must not leave a copy that blocks the next try
                trial = options.copy()
                trial["session"] = None
                Shell(given.workspace, **trial).close()
            workspace = copy_workspace(given.workspace, given.copy_to) if given.copy_to else given.workspace
            shell = stack.enter_context(Shell(workspace, approve=ask_approval, **options))
        except _EXPECTED as error:
            unstarted = Result(summary=f"The run could not start: {_explained(error)}").to_dict()
            ResultFile(given.out, unstarted).finish(unstarted)
            raise
        try:
            result = loop(shell, on_step=None if given.quiet else show_step, out=given.out)
        except KeyboardInterrupt:
            say(f"The result so far is in {given.out}")
            raise
    verdict = f"{result.state}: {result.summary}"
    if given.out == STDOUT:
        say(verdict)
    else:
        _print(printable(verdict))
    say(f"Session {result.session}; the result is in {given.out}")
    return 0 if result.state == "completed" else 1


def _prepare(given: Namespace, options: Options) -> Callable[..., Result]:
    """Checks all that can be checked before anything is copied."""
    if given.command == "repair":
        if given.max_steps < 0:
            raise ValueError("--max-steps must be 0 or more")
        if "config" not in options:
            options.setdefault("limit", None)  # --max-steps is the budget
        return partial(repair, proposals=load_proposals(given.proposals), max_steps=given.max_steps)
    if not given.task.strip():
        raise ValueError("TASK is empty; say what the model should do")
    caps = Caps(
        turns=given.max_turns,
        tokens=given.max_tokens,
        cost=given.max_cost,
        seconds=given.max_seconds,
        prices=given.prices and tuple(given.prices),
    )
    return partial(run, task=given.task, model=_model(given.model, given.base_url), caps=caps)


def _model(spec: str, base_url: str | None) -> Model:
    provider, _, name = spec.partition(":")
    if name and provider in ("openai", "openai-responses"):
        return OpenAIModel(name, base_url=base_url, responses=provider == "openai-responses")
    if name and provider == "anthropic":
        return AnthropicModel(name, base_url=base_url)
    raise ValueError(
        f"--model must be openai:NAME, openai-responses:NAME or anthropic:NAME, not {spec!r}. "
        "For any other server with OpenAI's API, use openai:NAME and --base-url"
    )


def _print(line: str) -> None:
    try:
        print(line.encode(sys.stdout.encoding, "backslashreplace").decode(sys.stdout.encoding), flush=True)
    except BrokenPipeError:  # as after `| head`: the work and its result still count
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _explained(error: BaseException) -> str:
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}"
    return "interrupted" if isinstance(error, KeyboardInterrupt) else str(error)
