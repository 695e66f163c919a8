"""What the person at the command line sees, and is asked."""

from __future__ import annotations

import json
import os
import re
import sys
import textwrap
from contextlib import suppress

from ..agent.result import Step
from ..values import Event

_WIDTH = 100


def say(text: str) -> None:
    """On stderr. A closed terminal does not end the run."""
    with suppress(OSError):
        print(printable(text), file=sys.stderr, flush=True)


def print_line(line: str) -> None:
    """On stdout, whatever its encoding."""
    encoding = sys.stdout.encoding
    try:
        print(line.encode(encoding, "backslashreplace").decode(encoding), flush=True)
    except BrokenPipeError:  # as after `| head`: the work and its result still count
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def show_step(step: Step) -> None:
    start = f"{step.seconds:6.1f}s  {step.kind:<6}"
    if step.tool == "plan" and step.event and step.event.ok:
        say(f"{start}  plan")
        say(textwrap.indent(step.event.output.rstrip(), " " * (len(start) + 4)))
    elif step.kind == "note":
        say(f"{start}  {' '.join(step.text.split())}")
    elif step.event:
        arguments = step.arguments or ""
        shown = arguments if isinstance(arguments, str) else json.dumps(arguments, ensure_ascii=False)
        label = "" if step.proposal is None else f"[{step.proposal}] "
        call = _one_line(f"{step.tool} {label}{shown}")
        indent = " " * len(start)
        say(f"{start}  {call}")
        say(f"{indent}    {step.event.code or 'ok'}: {_one_line(step.event.text)}")
    elif step.text.strip():
        say(f"{start}  {_one_line(step.text)}")


def ask_approval(held: Event) -> bool:
    if not (sys.stdin and sys.stdin.isatty()):
        say("Declined an action that needs approval: there is no terminal to ask at.")
        return False
    say(f"{held.text}\nApprove? [y/N]")
    return sys.stdin.readline().strip().lower() in ("y", "yes")


# Printable to Python, yet blank: fillers that count as letters, and variation selectors with nothing to vary.
_SELECTOR = "\ufe00-\ufe0f\U000e0100-\U000e01ef"
_UNSEEN = re.compile(f"[\u115f\u1160\u3164\uffa0]|(?<![^\0-\x7f{_SELECTOR}])[{_SELECTOR}]+")


def printable(text: str) -> str:
    """A model wrote much of this, so it must not steer the terminal, least of all in a preview."""
    shown = "".join(map(_visible, text.replace("\r\n", "\n")))
    return _UNSEEN.sub(lambda found: found[0].encode("unicode_escape").decode(), shown)


def _visible(character: str) -> str:
    if character.isprintable() or character in "\n\t":
        return character
    return character.encode("unicode_escape").decode()


def _one_line(text: str) -> str:
    line = " ".join(text.split())
    return line if len(line) <= _WIDTH else line[: _WIDTH - 3] + "..."
