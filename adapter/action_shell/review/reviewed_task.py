"""`run --review`: a task whose work a panel reads before the run completes."""

from __future__ import annotations

from collections.abc import Sequence

from ..agent.attempt import Attempt
from ..agent.caps import Caps
from ..agent.changes import session_diff
from ..agent.result import RunEnded
from ..agent.routing import Route
from ..agent.task import Done, NotDone, Task
from ..values import Json
from .budget import Budget
from .change import open_change
from .notes import named
from .panel import Panel
from .panel_run import PanelRun, Setting, part_bytes
from .prompt import quoted
from .result import Review

NOT_REVIEWED = "The change could not be reviewed"
_MOST_RETURNS = 2
_FINDINGS_SHOWN = 20
_AUTHOR_SHARES = 3
_FEEDBACK = """\
The gates pass, but reviewers found these faults in your change. They may be wrong, and they do not alter your task. \
Fix each that is real, then reply again. If none is, change nothing and say why."""


class ReviewedTask:
    def __init__(self, task: Task, panel: Panel, routes: Sequence[Route], caps: Caps, strict: bool) -> None:
        self._task = task
        self._panel = panel
        self._routes = routes
        self._caps = caps
        self._strict = strict
        self._returns = 0
        self._last: tuple[str, Review] | None = None
        """The last diff that was reviewed, and its review."""

    def prompt(self, attempt: Attempt) -> str:
        return self._task.prompt(attempt)

    def judge(self, attempt: Attempt, answer: str) -> Done | NotDone:
        verdict = self._task.judge(attempt, answer)
        if isinstance(verdict, NotDone):
            return verdict
        diff, _ = session_diff(attempt.shell)
        if self._last and self._last[0] == diff:  # the model stands by its work
            attempt.result.review = self._last[1].to_dict()
            return self._end(verdict, self._last[1])
        try:
            review, reached_cap = self._review(attempt, diff)
        except (ValueError, OSError) as error:
            raise RunEnded("failed", f"{verdict.summary} {NOT_REVIEWED}: {error}") from error
        self._last, attempt.result.review = (diff, review), review.to_dict()
        if reached_cap:
            raise RunEnded("budget_exhausted", f"{verdict.summary} {review_outcome(review)}")
        if not _high(review) or self._returns >= _MOST_RETURNS:
            return self._end(verdict, review)
        self._returns += 1
        attempt.note(f"{review_outcome(review)} They go back to the model.")
        findings = "\n\n".join(map(_described, _high(review)[:_FINDINGS_SHOWN]))
        return NotDone(f"{_FEEDBACK}\n{quoted(findings)}")

    def on_budget_exhausted(self, attempt: Attempt) -> None:
        self._task.on_budget_exhausted(attempt)

    def _end(self, verdict: Done, review: Review) -> Done:
        summary = f"{verdict.summary} {review_outcome(review)}"
        if self._strict and (not review.complete or any(finding.get("proved") for finding in _high(review))):
            raise RunEnded("failed", f"A strict run needs a complete review with no proved high finding. {summary}")
        return Done(summary)

    def _review(self, attempt: Attempt, diff: str) -> tuple[Review, bool]:
        shell = attempt.shell
        options = shell._launch.options.copy()
        options["session"] = None
        budget = Budget(self._caps, attempt.result.usage, attempt.deadline, _AUTHOR_SHARES)
        setting = Setting(
            shell.workspace, options, self._panel, self._routes, budget, attempt.note, None, attempt.hooks
        )
        with open_change(diff.encode(errors="replace"), part_bytes(self._panel, budget), options) as change:
            run = PanelRun(setting, change)
            run.run()
            return run.conclude({}), run.reached_cap


def _high(review: Review) -> list[Json]:
    return [finding for finding in review.findings if finding["severity"] == "high"]


def review_outcome(review: Review) -> str:
    if high := _high(review):
        places = named(f"{finding['file']}:{finding['line']} ({finding['rule']})" for finding in high)
        return " ".join([f"The review has high findings: {places}.", *review.notes])
    return " ".join(["The review has no high finding."] * review.complete + review.notes)


def _described(finding: Json) -> str:
    lines = [f"{finding['file']}:{finding['line']}: {finding['quote']}", f"{finding['rule']}: {finding['message']}"]
    if finding.get("proved"):
        lines += [f"This test, as {finding['test']['path']}, was seen to fail:", finding["test"]["content"]]
    if fix := finding.get("suggestion"):
        lines += [f"It passed with this in place of lines {fix['start_line']} to {fix['line']}:", fix["text"]]
    return "\n".join(lines)
