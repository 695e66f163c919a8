"""Sets up a revision once. Tasks fork the tree that results, and nothing changes it again."""

from __future__ import annotations

import json
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ...agent.gates import passed
from ...agent.workspace_copy import fork
from ...client.options import Options
from ...values import abridged
from ..settings import TaskSettings
from ..task import BatchTask
from .cache import Cache, locked, remove, write_whole
from .redaction import redact
from .source import Revision, check_out
from .task_shell import TaskShell
from .verdict import TaskEnded, first_line, require_ran

_ABSENT = "absent.json"
_PATHS_SHOWN = 3


@contextmanager
def set_up_tree(
    task: BatchTask, revision: Revision, settings: TaskSettings, options: Options, cache: Cache
) -> Iterator[Path]:
    config = Path(path).read_bytes() if task.setup and (path := options.get("config")) else None
    private = settings.private if revision.files else ()
    key = (task.repo, revision, task.setup, config, private)
    with cache.entry("trees", *key) as entry:
        ready = entry / "ready"

        def build() -> str:
            try:
                write_whole(ready, str(_build(entry, task, revision, settings, options, cache).relative_to(entry)))
            except TaskEnded as end:
                if end.verdict.class_ != "setup_failed":
                    raise
                return json.dumps([redact(end.verdict.reason), redact(end.verdict.evidence)])
            return ""

        if not ready.exists():
            with locked(entry / "build.lock"):
                # A failure is remembered for this run alone, so that a thousand tasks do not each wait for it.
                if not ready.exists() and (failure := cache.once_a_run(("set-up", key), build)):
                    raise TaskEnded("setup_failed", *json.loads(failure))
                if not ready.exists() and (failure := build()):  # it was pruned since
                    raise TaskEnded("setup_failed", *json.loads(failure))
        yield entry / ready.read_text(encoding="utf-8", errors="surrogateescape")


def what_it_lacks(tree: Path) -> str:
    """Sentences to add to a failure's reason, if submodules or LFS files could not be copied."""
    record = tree.parent.parent / _ABSENT
    if not record.exists():
        return ""
    paths = abridged(json.loads(record.read_bytes()), _PATHS_SHOWN)
    advice = "If the tests need them, give a clone that has them as `repo`, with no `base`."
    return f"The copy lacks these submodules or LFS files: {paths}. {advice}"


def _build(
    entry: Path, task: BatchTask, revision: Revision, settings: TaskSettings, options: Options, cache: Cache
) -> Path:
    """In its final place, since tools write their path into their files. Only `ready` says that it is whole."""
    for unfinished in list(entry.glob("try-*")):
        remove(unfinished)
    cache.prune()
    folder = Path(tempfile.mkdtemp(prefix="try-", dir=entry))
    # Some projects' tests count on the name of their folder.
    name = task.repo.rstrip("/").rpartition("/")[2].rpartition(":")[2].removesuffix(".git").lstrip(".")
    tree, state = folder / "tree" / (name or "repo"), folder / "state"
    try:
        if revision.commit and not revision.files:
            if absent := check_out(task, revision.commit, cache, tree, settings.setup_seconds):
                (folder / _ABSENT).write_text(json.dumps([str(path.relative_to(tree)) for path in absent]))
        else:
            tree.parent.mkdir()
            fork(task.repo, tree, no_history=True, state_dir=state, binary=options.get("binary"))
            _leave_out((*settings.private, str(cache.root)), Path(task.repo).resolve(), tree)
        if task.setup:
            seconds = min(settings.setup_seconds, settings.caps.seconds or settings.setup_seconds)
            _run_setup(task, tree, {**options, "state_dir": state}, seconds)
        remove(state)
    except BaseException:
        remove(folder)
        raise
    return tree


def _leave_out(private: tuple[str, ...], original: Path, tree: Path) -> None:
    for path in map(Path, map(os.path.realpath, private)):
        if original in path.parents:
            remove(tree / path.relative_to(original))


def _run_setup(task: BatchTask, tree: Path, options: Options, seconds: float) -> None:
    # The write scope is for the work, and an install must be free to go beyond it.
    options = {**options, "setup": task.setup, "timeout": seconds, "write": "**", "read_only": False}
    with TaskShell(tree, **options) as shell:
        event = require_ran(shell.host("run", {"command": "setup"}), "The set-up command")
    if not passed(event):
        reason = f"The set-up command did not succeed: {first_line(event.output)} {what_it_lacks(tree)}"
        raise TaskEnded("setup_failed", reason, event.text)
