"""The grammar of `python -m action_shell`."""

from __future__ import annotations

import argparse
from functools import partial
from typing import cast

from ..agent.caps import Caps
from ..agent.repair import DEFAULT_MAX_STEPS
from ..batch.publish.daily_limit import DEFAULT_LIMIT
from ..batch.settings import TaskSettings
from ..client.options import Options
from ..providers.table import model_choices
from ..review.panel import LENSES, Panel
from ..review.panel_run import SEVERITIES
from ..review.review import DEFAULT_TURNS


def parser() -> argparse.ArgumentParser:
    root = argparse.ArgumentParser(prog="python -m action_shell", description="Drive action-shell on a workspace.")
    commands = root.add_subparsers(dest="command", required=True)

    def command(name: str, summary: str) -> argparse.ArgumentParser:
        added = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        added.add_argument("workspace", metavar="WORKSPACE")
        _add_shell_options(added)
        return added

    send = command("send", "Send a file of requests, and print the events.")
    send.add_argument("requests", metavar="REQUESTS", help="a JSON Lines file, or - for standard input")
    send.add_argument("--out", metavar="FILE", help="also write the state, the events and any unanswered ids here")

    repair = command("repair", "Apply prepared patches until the tests pass.")
    repair.add_argument("proposals", metavar="PROPOSALS", help="a JSON array of {id, failure_contains, path, old, new}")
    repair.add_argument(
        "--max-steps", type=int, default=DEFAULT_MAX_STEPS, metavar="N", help="tests and patches (%(default)s)"
    )
    _add_loop_options(repair, "repair-trace.json")

    run = command("run", "Have a model do a task, until the gate commands pass.")
    run.add_argument("task", metavar="TASK")
    _add_model_options(run)
    _add_cap_options(run)
    _add_loop_options(run, "run-trace.json")
    _add_panel_options(run, optional=True)

    _add_review_options(command("review", "Have a panel of models review a change that the workspace holds."))

    summary = "Do many tasks, each in a copy of its repository."
    _add_batch_options(commands.add_parser("batch", help=summary, description=summary, allow_abbrev=False))
    return root


def shell_options(args: argparse.Namespace) -> Options:
    return cast(Options, {name: value for name, value in vars(args).items() if name in Options.__annotations__})


def panel_of(args: argparse.Namespace) -> Panel:
    return Panel(**{name: value for name, value in vars(args).items() if name in Panel.__annotations__})


def review_of(args: argparse.Namespace) -> bool | Panel:
    if not args.review and vars(args).keys() & Panel.__annotations__.keys():
        raise ValueError("the options of the panel need --review")
    return panel_of(args) if args.review else False


def _add_review_options(command: argparse.ArgumentParser) -> None:
    add = command.add_argument_group("the change", "Give --base, --diff, or the shell's --session.").add_argument
    add("--base", metavar="REF", help="review the commits since the merge base with this revision")
    add("--head", metavar="REF", help="the last of them, which should be checked out (HEAD)")
    add("--diff", metavar="FILE", help="review this diff, or - for standard input")
    add = command.add_argument
    add("--out", "--output", default="review.json", metavar="FILE", help="the review (%(default)s)")
    add("--html", default="review.html", metavar="FILE", help="its page (%(default)s)")
    add("--sarif", metavar="FILE", help="also write SARIF, for code scanning")
    add("--github", metavar="FILE", help="also write the body of one pull-request review")
    add("--fail-on", choices=SEVERITIES, help="exit with 1 if a finding is at least this grave")
    add("--quiet", action="store_true", help="do not show the steps")
    _add_model_options(command)
    _add_cap_options(command, DEFAULT_TURNS)
    _add_panel_options(command)


def _add_panel_options(command: argparse.ArgumentParser, *, optional: bool = False) -> None:
    add = command.add_argument_group("the panel", argument_default=argparse.SUPPRESS).add_argument
    if optional:
        add("--review", action="store_true", default=False, help="send a panel's high findings back to the model")
    lenses = f"{', '.join(LENSES)}, or 'NAME=what to look for'; repeat it for each (all six)"
    add("--lens", dest="lenses", action="append", metavar="NAME", help=lenses)
    add("--threshold", type=float, metavar="X", help=f"the least confidence of a finding ({Panel.threshold})")
    add("--no-prove", dest="prove", action="store_false", help="do not run the tests and fixes that findings bring")
    add("--part-bytes", type=int, metavar="N", help=f"how much of the diff a reviewer gets ({Panel.part_bytes})")


def _add_batch_options(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    add("tasks", metavar="TASKS", help="JSON Lines or a JSON array, or - for standard input")
    add("--out", required=True, metavar="DIR", help="the results; the same command carries on from them")
    add("--only", action="append", default=[], metavar="CLASS", help="do again the tasks of this class, and no others")
    add("--attempts", type=int, default=1, metavar="N", help="for each task (%(default)s)")
    add("--workers", type=int, metavar="N", help="attempts at once (one for each core, or what the cluster has)")
    add("--scheduler", metavar="ADDRESS", help="run on this Dask cluster")
    add("--cache", metavar="DIR", help="for set-up trees and forks")
    add("--setup-seconds", type=float, default=TaskSettings.setup_seconds, metavar="SECONDS", help="(%(default)s)")
    add("--max-total-cost", type=float, metavar="AMOUNT", help="for the whole batch; the other caps are for an attempt")
    add("--branch", action="store_true", help="commit each solved task to a branch of its own")
    add("--pr", action="store_true", help="push that branch too, and open a draft pull request with gh")
    add("--max-prs", type=int, default=DEFAULT_LIMIT, metavar="N", help="for a repository in 24 hours (%(default)s)")
    add("--quiet", action="store_true", help="do not show progress")
    _add_cap_options(command)
    _add_model_options(command, required=False)
    _add_panel_options(command, optional=True)
    _add_shell_options(command)
    # Options of `run` that always hold here, or that get a better answer than "unrecognized".
    add("--strict", action="store_true", help=argparse.SUPPRESS)
    add("--no-verify", dest="verify", action="store_false", help=argparse.SUPPRESS)
    add("--copy-to", help=argparse.SUPPRESS)


def _add_model_options(command: argparse.ArgumentParser, *, required: bool = True) -> None:
    group = command.add_argument_group(
        "models",
        "Repeat --model, cheapest first, to move on when one fails or is stuck. "
        "Give each of the others once, or once for each model.",
    )
    add = partial(group.add_argument, action="append")
    add("--model", required=required, metavar="PROVIDER:NAME", help=model_choices())
    add("--base-url", metavar="URL", help="a compatible server, in place of the provider's own")
    add("--prices", type=float, nargs=2, metavar=("INPUT", "OUTPUT"), help="for a million tokens")
    add("--cache-prices", type=float, nargs=2, metavar=("READ", "WRITE"), help="(0.1 and 1.25 of the input price)")


def _add_cap_options(command: argparse.ArgumentParser, turns: int | None = Caps.turns) -> None:
    command.add_argument("--context-tokens", type=int, metavar="N", help="shorten the history to stay in this window")
    command.add_argument("--max-turns", type=int, default=turns, metavar="N", help="model replies (%(default)s)")
    command.add_argument("--max-tokens", type=int, metavar="N", help="input and output, over the whole run")
    command.add_argument("--max-cost", type=float, metavar="AMOUNT", help="needs --prices")
    command.add_argument("--max-seconds", type=float, metavar="SECONDS", help="for the whole run")


def _add_loop_options(command: argparse.ArgumentParser, out: str) -> None:
    proof = command.add_mutually_exclusive_group()
    proof.add_argument("--strict", action="store_true", help="complete only if the starting tests prove the work")
    proof.add_argument("--no-verify", dest="verify", action="store_false", help="do not look for a proof")
    command.add_argument("--copy-to", metavar="DIR", help="work on a copy, made in this new or empty folder")
    command.add_argument("--out", default=out, metavar="FILE", help="the result (%(default)s)")
    command.add_argument("--quiet", action="store_true", help="do not show the steps")


def _add_shell_options(command: argparse.ArgumentParser) -> None:
    """Left as text and absent unless given: the binary checks them and holds the defaults."""
    group = command.add_argument_group(
        "options of the shell", "See `action-shell --help`.", argument_default=argparse.SUPPRESS
    )
    for flag, metavar in {
        "--limit": "N|none",
        "--repeats": "N|none",
        "--max-output": "BYTES",
        "--test": "'ARGV'",
        "--sandbox": "MODE",
        "--config": "FILE",
        "--state-dir": "DIR",
        "--session": "NAME",
    }.items():
        group.add_argument(flag, metavar=metavar)
    group.add_argument("--timeout", type=float, metavar="SECONDS")
    group.add_argument("--write", action="append", metavar="GLOB")
    group.add_argument("--exec", action="append", metavar="PROGRAM")
    group.add_argument("--enable", action="append", metavar="TOOLS")
    group.add_argument("--also-read", action="append", metavar="DIR")
    group.add_argument("--read-only", action="store_true")
    group.add_argument("--no-index", action="store_true")
    group.add_argument("--binary", metavar="FILE", help="in place of the package's own")
    group.add_argument("--reply-timeout", type=float, metavar="SECONDS", help="the silence that counts as a hang")
