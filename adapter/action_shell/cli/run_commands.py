"""The `run` and `repair` commands. Each describes its run as a `RunSpec`, and both carry that out alike."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Callable
from contextlib import ExitStack

from ..agent.caps import Caps
from ..agent.proposals import load_proposals
from ..agent.result import Result, Usage
from ..agent.result_file import STDOUT, ResultFile
from ..runs.spec import ModelWork, RepairWork, RunSpec, prepare_run
from .arguments import review_of, shell_options
from .console import ask_approval, print_line, printable, say, show_step
from .errors import EXPECTED_ERRORS, explain


def run_command(args: Namespace) -> int:
    return _carry_out(args, _run_spec)


def repair_command(args: Namespace) -> int:
    return _carry_out(args, _repair_spec)


def _run_spec(args: Namespace) -> RunSpec:
    if not args.task.strip():
        raise ValueError("TASK is empty; say what the model should do")
    work = ModelWork(args.task, args.model, args.base_url, caps_of(args), args.strict, args.verify, review_of(args))
    return RunSpec(args.workspace, work, shell_options(args), args.copy_to)


def caps_of(args: Namespace) -> Caps:
    return Caps(
        turns=args.max_turns,
        tokens=args.max_tokens,
        cost=args.max_cost,
        seconds=args.max_seconds,
        prices=_prices(args),
        context_tokens=args.context_tokens,
    )


def _prices(args: Namespace) -> list[tuple[float, ...]] | None:
    prices = args.prices or []
    cache_prices = args.cache_prices or [[]] * len(prices)
    if len(cache_prices) != len(prices):
        raise ValueError("give --cache-prices as many times as --prices")
    return [(*plain, *cached) for plain, cached in zip(prices, cache_prices, strict=True)] or None


def _repair_spec(args: Namespace) -> RunSpec:
    if args.max_steps < 0:
        raise ValueError("--max-steps must be 0 or more")
    options = shell_options(args)
    if "config" not in options:
        options.setdefault("limit", None)  # --max-steps is the budget
    work = RepairWork(load_proposals(args.proposals), args.max_steps, strict=args.strict, verify=args.verify)
    return RunSpec(args.workspace, work, options, args.copy_to)


def _carry_out(args: Namespace, make_spec: Callable[[Namespace], RunSpec]) -> int:
    with ExitStack() as stack:
        try:
            start = stack.enter_context(prepare_run(make_spec(args), ask_approval))
        except EXPECTED_ERRORS as error:
            # Written all the same, so that an earlier run's verdict does not stand.
            unstarted = Result(summary=f"The run could not start: {explain(error)}").to_dict()
            ResultFile(args.out, unstarted).finish(unstarted)
            raise
        try:
            result = start(on_step=None if args.quiet else show_step, out=args.out)
        except KeyboardInterrupt:
            say(f"The result so far is in {args.out}")
            raise
    _report(result, args.out)
    return 0 if result.state == "completed" else 1


def _report(result: Result, out: str) -> None:
    verdict = f"{result.state}: {result.summary}"
    if out == STDOUT:
        say(verdict)
    else:
        print_line(printable(verdict))
    show_usage(result.usage)
    if result.bundle:
        say(f"The diff, a report and a replay script are in {result.bundle}")
    say(f"Session {result.session}; the result is in {out}")


def show_usage(usage: Usage) -> None:
    for model in usage.models:
        cost = "" if model.cost is None else f", cost {model.cost:.4f}"
        say(f"{model.name}: {model.turns} turns, {model.input_tokens} tokens in, {model.output_tokens} out{cost}")
