"""One attempt at one task. docs/batch-tasks.md has its steps and classes."""

from __future__ import annotations

import json
import shutil
import time
import traceback
from contextlib import suppress
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path

from ..client.options import Options
from .durable import DISK_IS_FULL
from .outcome import Outcome
from .settings import TaskSettings
from .solving.cache import Cache
from .solving.checkpoint import Checkpoint, CheckpointHook
from .solving.redaction import redact
from .solving.set_up import set_up_tree, what_it_lacks
from .solving.slot import Slot, free_slot
from .solving.source import find_revision
from .solving.steps import Steps
from .solving.verdict import TaskEnded, Verdict
from .task import BatchTask
from .urls import without_credentials

TASK_FILE = "task.json"
_REPRODUCE = "python -m action_shell.batch.reproduce"
_UNCOMMITTED = "The folder had uncommitted changes. They were tested along with the patch, but are not in it."
_FULL_DISK_BYTES = 1 << 20
_REASON_CHARACTERS = 600
_EVIDENCE_CHARACTERS = 64_000
_SHORTEST_KEY_IN_A_PATCH = 16  # hiding a shorter value would more likely spoil a patch than keep a secret


def solve(
    task: BatchTask,
    settings: TaskSettings,
    attempt: int = 1,
    *,
    patch: str | None = None,
    on_checkpoint: CheckpointHook = lambda *_: None,
) -> Outcome:
    """Raises nothing but Ctrl-C: any trouble is the outcome's class. A `patch` is judged in place of the recipes."""
    began = time.monotonic()
    outcome = Outcome(id=task.id, attempt=attempt, class_="infrastructure")
    try:
        verdict = _attempt(task, settings, outcome, patch, on_checkpoint)
    except Exception as error:
        verdict = _verdict_on(error)
    conclude(task, settings, outcome, verdict)
    outcome.seconds = round(time.monotonic() - began, 3)
    return outcome


def conclude(task: BatchTask, settings: TaskSettings, outcome: Outcome, verdict: Verdict) -> None:
    """Makes the outcome fit to be stored: with its class, a way to reproduce a failure, and no key."""
    outcome.class_ = verdict.class_
    outcome.reason, outcome.evidence = verdict.reason, verdict.evidence.strip() or verdict.reason
    if verdict.class_ != "solved":
        outcome.solved_by = None
        with suppress(Exception):
            _add_reproduction(task, settings, outcome)
    _redact(outcome, task)
    outcome.reason = " ".join(outcome.reason.split())[:_REASON_CHARACTERS]
    outcome.evidence = outcome.evidence[:_EVIDENCE_CHARACTERS]
    outcome.test_seconds = round(outcome.test_seconds, 3)


def _attempt(
    task: BatchTask, settings: TaskSettings, outcome: Outcome, patch: str | None, on_checkpoint: CheckpointHook
) -> Verdict:
    cache = Cache(settings.cache, settings.run)
    with free_slot(cache, settings.options.get("binary")) as slot:
        checkpoint, lacks = Checkpoint(outcome), ""
        announce = partial(on_checkpoint, checkpoint, slot.lock)
        try:
            options = _options(task, settings, slot)
            revision = find_revision(task, cache, settings.private, settings.setup_seconds)
            outcome.base_commit, outcome.has_uncommitted = revision.commit, revision.has_uncommitted
            with set_up_tree(task, revision, settings, options, cache) as tree:
                lacks = what_it_lacks(tree)
                verdict = Steps(task, settings, options, tree, slot, checkpoint, announce).run(cache, patch)
            if revision.has_uncommitted:
                verdict = replace(verdict, evidence=f"{verdict.evidence}\n\n{_UNCOMMITTED}")
        except Exception as error:
            verdict = _verdict_on(error)
        if lacks:
            reason = verdict.reason if verdict.class_ == "solved" else f"{verdict.reason} {lacks}"
            verdict = replace(verdict, reason=reason, evidence=f"{verdict.evidence}\n\n{lacks}")
        if verdict.class_ != "solved" and shutil.disk_usage(slot.folder).free < _FULL_DISK_BYTES:
            verdict = Verdict("infrastructure", f"{DISK_IS_FULL.format(cache.root)}.", verdict.evidence)
        checkpoint.gather_files(is_solved=verdict.class_ == "solved")
    return verdict


def _verdict_on(error: Exception) -> Verdict:
    if isinstance(error, TaskEnded):
        return error.verdict
    return Verdict("infrastructure", f"{type(error).__name__}: {error}", "".join(traceback.format_exception(error)))


def _options(task: BatchTask, settings: TaskSettings, slot: Slot) -> Options:
    options = settings.options.copy()
    options["session"] = None
    options["state_dir"] = options.get("state_dir") or slot.state
    if task.test:
        options["test"] = task.test
    if config := task.config or options.get("config"):
        options["config"] = path = Path(config)
        sent = settings.configs.get(str(config))
        if sent is not None and not (path.is_file() and path.read_bytes() == sent):
            options["config"] = path = slot.folder / "config.toml"
            path.write_bytes(sent)
    return options


def _add_reproduction(task: BatchTask, settings: TaskSettings, outcome: Outcome) -> None:
    """Recipes are run again. A model is not: its patch is judged again."""
    is_pinned = task.base or not Path(task.repo).is_dir()
    pinned = replace(task, repo=without_credentials(task.repo), base=(is_pinned and outcome.base_commit) or task.base)
    options = {name: value for name, value in settings.options.items() if name not in ("binary", "state_dir")}
    saved = {
        "task": asdict(pinned),
        "options": options,
        "seconds": settings.caps.seconds,
        "private": settings.private,
        "by_model": outcome.turns > 0,
    }
    outcome.files[TASK_FILE] = json.dumps(saved, indent=1, default=str).encode()
    outcome.reproduce = _REPRODUCE


def _redact(outcome: Outcome, task: BatchTask) -> None:
    urls = (task.repo, *task.setup)
    patch = redact(outcome.patch, urls=urls, shortest=_SHORTEST_KEY_IN_A_PATCH)
    if patch != outcome.patch:
        outcome.patch = patch
        if outcome.class_ == "solved":
            outcome.class_, outcome.solved_by = "unproved", None
        outcome.reason = (
            f"The patch held a key, which is hidden, so it is not the one that was tested. {outcome.reason}"
        )
    outcome.reason, outcome.evidence = redact(outcome.reason, urls=urls), redact(outcome.evidence, urls=urls)
    for name, content in outcome.files.items():
        text = content.decode(errors="surrogateescape")
        outcome.files[name] = redact(text, urls=urls).encode(errors="surrogateescape")
