"""Reads the command line, runs its command, and turns errors into exit statuses."""

from __future__ import annotations

import os
import signal
from argparse import Namespace
from collections.abc import Sequence

from .arguments import parser
from .batch_command import batch_command
from .console import say
from .errors import EXPECTED_ERRORS, exit_status, explain
from .review_command import review_command
from .run_commands import repair_command, run_command
from .send_command import send_command

_COMMANDS = {
    "send": send_command,
    "repair": repair_command,
    "run": run_command,
    "review": review_command,
    "batch": batch_command,
}


def main(argv: Sequence[str] | None = None) -> int:
    args = parser().parse_args(argv)
    _treat_signals_as_ctrl_c()
    try:
        _protect_inputs(args)
        return _COMMANDS[args.command](args)
    except EXPECTED_ERRORS as error:
        say(f"error: {explain(error)}")
        return exit_status(error)


def _treat_signals_as_ctrl_c() -> None:
    for number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) != signal.SIG_IGN:  # nohup ignores one, and that must hold
            signal.signal(number, signal.default_int_handler)


def _protect_inputs(args: Namespace) -> None:
    for name in ("requests", "proposals", "config"):
        path = getattr(args, name, None)
        if path and args.out and os.path.realpath(path) == os.path.realpath(args.out):
            raise ValueError(f"--out would overwrite the {name} file; name another")
