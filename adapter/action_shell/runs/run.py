"""Where a run with a model begins."""

from __future__ import annotations

from collections.abc import Sequence

from ..agent.attempt import Attempt
from ..agent.caps import Caps
from ..agent.coding_task import CodingTask
from ..agent.loop import AgentLoop
from ..agent.proof import Verifier
from ..agent.result import Result, StepHook
from ..agent.routing import routes
from ..agent.task import Task
from ..client.shell import Shell
from ..providers.model import Model
from ..providers.wire import Format
from ..review.panel import Panel
from ..review.reviewed_task import ReviewedTask
from ..values import StrPath


def run(
    shell: Shell,
    task: str,
    model: Model | Sequence[Model],
    *,
    format: Format | None = None,
    caps: Caps | None = None,
    strict: bool = False,
    verify: bool = True,
    review: bool | Panel = False,
    hooks: object = None,
    on_step: StepHook | None = None,
    out: StrPath | None = None,
) -> Result:
    """Has `model` work on `task`. The state is `completed` only if every gate passed after the last change.

    `model(messages, tools)` returns a response, all three in `format`: by default the model's own `format`
    attribute, or else OpenAI's chat format. `on_step` sees each step, and `out` names a file for the result.

    Given a list of models, the run moves on to the next when one fails or is stuck. `hooks` is any object with some
    of the methods that `HookName` lists; its `before_action(call)` may return a reason to refuse the call.

    Once the gates pass, the work is verified against the starting tests, unless `verify` is false. With `strict`,
    only a proved result completes. With `review`, a panel then reads the diff, and its high findings go back.
    """
    coding = CodingTask(task, Verifier(verify, strict))
    return run_task(
        shell,
        coding,
        model,
        format=format,
        caps=caps,
        review=review,
        strict_review=strict,
        hooks=hooks,
        on_step=on_step,
        out=out,
    )


def run_task(
    shell: Shell,
    task: Task,
    model: Model | Sequence[Model],
    *,
    format: Format | None = None,
    caps: Caps | None = None,
    review: bool | Panel = False,
    strict_review: bool = False,
    hooks: object = None,
    on_step: StepHook | None = None,
    out: StrPath | None = None,
) -> Result:
    """`run`, for a task of any kind."""
    caps = caps or Caps()
    attempt = Attempt(shell, on_step, caps.seconds, hooks)
    models = routes(model, format, caps)
    if review:
        task = ReviewedTask(task, review if isinstance(review, Panel) else Panel(), models, caps, strict_review)
    return attempt.run(AgentLoop(attempt, task, models, caps).run, out)
