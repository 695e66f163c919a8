"""The `send` command."""

from __future__ import annotations

import json
import sys
from argparse import Namespace
from pathlib import Path

from ..agent.result_file import STDOUT, ResultFile
from ..client.request_file import as_json_lines
from ..client.send import describe_unanswered, send, unanswered_ids
from ..values import Event, Json
from .arguments import shell_options
from .console import print_line, say
from .errors import EXPECTED_ERRORS, explain


def send_command(args: Namespace) -> int:
    requests = b""
    events: list[Event] = []
    outcome: Json = {"state": "failed"}
    file = ResultFile(args.out, outcome) if args.out else None

    def show(event: Event) -> None:
        events.append(event)
        if args.out != STDOUT:
            print_line(json.dumps(event.to_dict()))

    try:
        saved = sys.stdin.buffer.read() if args.requests == "-" else Path(args.requests).read_bytes()
        requests = as_json_lines(saved)
        send(args.workspace, requests, on_event=show, **shell_options(args))
        budget_spent = any(event.code == "budget_exhausted" for event in events)
        outcome["state"] = "budget_exhausted" if budget_spent else "completed"
    except EXPECTED_ERRORS as error:
        outcome["error"] = explain(error)
        raise
    finally:
        unanswered = unanswered_ids(requests, events)
        if file:
            file.finish(outcome | {"unanswered": unanswered, "events": [event.to_dict() for event in events]})
    if unanswered:
        say(describe_unanswered(unanswered))
    return 0
