"""The `review` command."""

from __future__ import annotations

import sys
from argparse import Namespace

from ..review.panel_run import SEVERITIES
from ..review.result import Review
from ..review.review import review
from ..runs.spec import named_models
from ..values import Json
from .arguments import panel_of, shell_options
from .console import print_line, printable, say, show_step
from .run_commands import caps_of, show_usage

_FOUND = 1
_INCOMPLETE = 3


def review_command(args: Namespace) -> int:
    panel, caps = panel_of(args), caps_of(args)
    result = review(
        args.workspace,
        named_models(args.model, args.base_url),
        base=args.base,
        head=args.head,
        diff=sys.stdin.buffer.read() if args.diff == "-" else args.diff,
        panel=panel,
        caps=caps,
        on_step=None if args.quiet else show_step,
        out=args.out,
        html=args.html,
        sarif=args.sarif,
        github=args.github,
        **shell_options(args),
    )
    for line in [*map(_described, result.findings), *result.notes, _verdict(result)]:
        print_line(printable(line))
    show_usage(result.usage)
    say(f"The review is in {args.out} and {args.html}")
    if not result.complete:
        return _INCOMPLETE
    failing = SEVERITIES[: SEVERITIES.index(args.fail_on) + 1] if args.fail_on else ()
    return _FOUND if any(finding["severity"] in failing for finding in result.findings) else 0


def _described(finding: Json) -> str:
    proved = ", proved" if finding.get("proved") else ""
    head = f"{finding['file']}:{finding['line']}: {finding['severity']} {finding['rule']} ({finding['lens']}{proved})"
    return f"{head}: {' '.join(finding['message'].split())}"


def _verdict(result: Review) -> str:
    state = "complete" if result.complete else "incomplete"
    return f"{state}: {len(result.findings)} findings; {len(result.report['rejected'])} rejected"
