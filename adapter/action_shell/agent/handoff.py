"""What a model is told when its history is cut: built from the records, with no model call."""

from __future__ import annotations

from ..values import abridged
from .attempt import Attempt
from .result import Step
from .staleness import clip

_ACTIONS_NAMED = 12
_PATHS_NAMED = 50
_WORDS_CHARACTERS = 1000
_VERDICT_CHARACTERS = 1500


def current_plan(attempt: Attempt) -> str:
    """Empty if the model has made none."""
    steps = reversed(attempt.result.trace)
    if not any(step.tool == "plan" and step.event and step.event.ok for step in steps):
        return ""
    # Asked again, since whether it is verified may have changed.
    event = attempt.shell.host("plan")
    return f"Your plan:\n{event.output.rstrip()}" if event.ok else ""


def brief(attempt: Attempt) -> str:
    """This run's own record, and then the binary's `brief` if that is enabled."""
    trace = attempt.result.trace
    parts = [_changes(attempt), _last_verdict(trace), _last_actions(trace)]
    if words := attempt.result.answer:
        parts.append(f"What you last said, unchecked:\n{clip(words, _WORDS_CHARACTERS)}")
    if _offers(attempt, "brief") and (event := attempt.shell.host("brief")).ok:
        parts.append(f"The workspace's brief, which `brief` shows whole:\n{event.text}")
    return "\n\n".join(filter(None, parts))


def _offers(attempt: Attempt, tool: str) -> bool:
    """The host may call more than the model may, and must not show it more."""
    return tool in attempt.shell.host("help").data.get("tools", ())


def _changes(attempt: Attempt) -> str:
    event = attempt.shell.host("diff")
    if not event.ok:
        return ""
    files = event.data.get("files", [])
    if not files:
        return "No file has been changed yet."
    count = event.data.get("file_count", len(files))
    return f"Files changed so far ({count}), which `diff` shows: {abridged(files, _PATHS_NAMED)}."


def _last_verdict(trace: list[Step]) -> str:
    """A gate that failed matters more than a later one that passed."""
    age = ""
    verdicts: list[str] = []
    for step in reversed(trace):
        if verdicts and step.kind != "gate":
            break
        if step.event and "status" in step.event.data and (step.kind == "gate" or step.tool == "test"):
            if not verdicts or step.event.data["status"] != "passed":
                verdicts.append(f"`{_label(step)}`{age}:\n{clip(step.event.text, _VERDICT_CHARACTERS)}")
            if step.kind != "gate":
                break
        elif step.event and "change" in step.event.data:
            age = ", from before the last change"
    return "\n".join(f"The last result of {verdict}" for verdict in verdicts) or "The tests have not been run yet."


def _last_actions(trace: list[Step]) -> str:
    actions = [step for step in trace if step.kind == "action"][-_ACTIONS_NAMED:]
    lines = [f"- {_label(step)}: {step.event.code or 'ok'}" for step in actions if step.event]
    return "\n".join(["Your last actions:", *lines]) if lines else ""


def _label(step: Step) -> str:
    arguments = " ".join(str(step.to_dict().get("arguments") or "").split())
    label = f"{step.tool} {arguments}".strip()
    return label if len(label) <= 100 else f"{label[:97]}..."
