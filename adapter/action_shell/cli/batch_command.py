"""The `batch` command."""

from __future__ import annotations

import os
from argparse import Namespace

from ..batch.api import batch
from ..batch.store import PAGE
from ..batch.tally import BatchResult
from .arguments import review_of, shell_options
from .console import print_line, say
from .run_commands import caps_of


def batch_command(args: Namespace) -> int:
    if not args.verify:
        raise ValueError("a batch classes each task by its proof, so it does not take --no-verify")
    if args.copy_to:
        raise ValueError("a batch always works on copies; --cache names their folder, in place of --copy-to")
    try:
        result = batch(
            "/dev/stdin" if args.tasks == "-" else args.tasks,
            args.out,
            model=args.model,
            base_url=args.base_url,
            caps=caps_of(args),
            review=review_of(args),
            total_cost=args.max_total_cost,
            attempts=args.attempts,
            only=[name.strip() for names in args.only for name in names.split(",")],
            workers=args.workers,
            scheduler=args.scheduler,
            cache=args.cache,
            setup_seconds=args.setup_seconds,
            branch=args.branch,
            pr=args.pr,
            max_prs=args.max_prs,
            progress=not args.quiet,
            **shell_options(args),
        )
    except KeyboardInterrupt:
        say(f"The results so far are in {args.out}, and the same command carries on from there.")
        raise
    _report(result, args.out)
    return 0 if result.all_solved and not result.unpublished else 1


def _report(result: BatchResult, out: str) -> None:
    counts = [f"{count} {name}" for name, count in result.classes.most_common()]
    if left := result.tasks - result.finished:
        counts.append(f"{left} not done")
    cost = f"; cost {result.cost:.4f}" if result.cost else ""
    print_line(f"{result.tasks} task{'s' * (result.tasks != 1)}: {', '.join(counts)}{cost}")
    if len(result.pass_at) > 1:
        print_line(", ".join(f"pass@{k} {share:.1%}" for k, share in result.pass_at.items()))
        if result.left_out:
            say(f"Attempts that pass@k leaves out: {result.left_out}. `--only infrastructure` makes them again.")
    if result.stopped:
        say(f"{result.stopped} Raise --max-total-cost to carry on.")
    elif left:
        say("Without --only, the same command does the tasks that have no result.")
    for name in ("infrastructure", "model_error"):
        if result.classes[name]:
            say(f"Once the cause is mended, `--only {name}` runs those tasks again.")
    if result.unpublished:
        say(f"{result.unpublished} could not be published. The same command tries again, and runs no task twice.")
    say(f"The results are in {out}; open {os.path.join(out, PAGE)}")
