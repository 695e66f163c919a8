"""The model's part of an attempt."""

from __future__ import annotations

import json
from collections.abc import Callable
from dataclasses import replace

from ...agent.coding_task import CodingTask
from ...agent.proof import Verifier
from ...agent.result import MODEL_FAILED, MODEL_REFUSED, SHELL_FAILED, Result, Usage
from ...client.shell import Shell
from ...providers.model import Model
from ...review.result import Review
from ...review.reviewed_task import NOT_REVIEWED, review_outcome
from ...runs.run import run_task
from ...runs.spec import named_models
from ..outcome import Outcome
from ..settings import TaskSettings
from .verdict import TaskEnded, Verdict


class _Spending:
    """Hooks that keep the outcome's cost current, so that it is known however the attempt ends."""

    def __init__(self, outcome: Outcome, announce: Callable[[], None]) -> None:
        self._outcome = outcome
        self._announce = announce

    def after_turn(self, _turn: int, usage: Usage) -> None:
        self._outcome.cost, self._outcome.turns = usage.cost, usage.turns
        self._announce()

    def on_failure(self, _result: Result) -> None:
        """The outcome takes the place of the loop's own bundle."""


def ask_model(
    shell: Shell,
    request: str,
    settings: TaskSettings,
    seconds: float | None,
    outcome: Outcome,
    announce: Callable[[], None],
) -> Result:
    task, caps = CodingTask(request, Verifier(strict=True)), replace(settings.caps, seconds=seconds)
    models, hooks = _models(settings), _Spending(outcome, announce)
    result = run_task(shell, task, models, format=settings.format, caps=caps, review=settings.review, hooks=hooks)
    if result.review:
        outcome.files["review.json"] = json.dumps(result.review, indent=2).encode()
    outcome.cost, outcome.turns = result.usage.cost, result.usage.turns
    return result


def with_review(verdict: Verdict, result: Result) -> Verdict:
    """A solved task may still have findings, or a review that did not finish."""
    if not result.review:
        return verdict
    said = review_outcome(Review(result.review, result.review["unreviewed"]))
    return replace(verdict, reason=f"{verdict.reason} {' '.join(said.split())}", evidence=f"{verdict.evidence}\n{said}")


def cut_short(result: Result) -> Verdict | None:
    """Why the model could not finish, if it could not."""
    if result.state == "budget_exhausted":
        return Verdict("budget_exhausted", result.summary, result.answer)
    last = result.usage.models[-1].gave_out if result.usage.models else None
    if result.state == "failed" and last and last.startswith((MODEL_FAILED, MODEL_REFUSED)):
        return Verdict("model_error", last, result.summary)
    if result.state == "failed" and result.summary.startswith(SHELL_FAILED):
        raise TaskEnded("infrastructure", result.summary, result.summary)
    if result.state == "failed" and NOT_REVIEWED in result.summary:
        return Verdict("infrastructure", result.summary)
    return None


def _models(settings: TaskSettings) -> Model | list[Model]:
    if callable(settings.model):
        return settings.model
    listed = settings.models
    names = [each for each in listed if isinstance(each, str)]
    try:
        named = iter(named_models(names, settings.base_url) if names else [])
    except Exception as error:  # no key or no SDK on this machine, which says nothing of the model
        raise TaskEnded("infrastructure", f"The model could not be set up: {error}") from error
    return [next(named) if isinstance(each, str) else each for each in listed]
