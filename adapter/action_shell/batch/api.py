"""`batch`, which puts the parts together."""

from __future__ import annotations

import logging
import math
import os
import sys
import uuid
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from ..agent.caps import Caps
from ..client.options import Options
from ..providers.model import Model
from ..providers.wire import Format
from ..review.panel import Panel
from ..values import Json, ShellError, StrPath
from . import durable
from .dask_pool import DaskPool
from .driver import Driver
from .local_pool import LocalPool
from .outcome import CLASSES
from .preflight import absolute_options, check_settings
from .progress import Progress
from .publish.daily_limit import DEFAULT_LIMIT
from .publish.publisher import Publisher
from .publish.results import publish_solved
from .selection import Selection
from .settings import TaskSettings
from .store import OWN_FILES, Store, holds_a_batch
from .tally import BatchResult
from .task import BatchTask
from .task_list import TaskList

if TYPE_CHECKING:
    from typing_extensions import Unpack


def batch(
    tasks: StrPath | Iterable[Json],
    out: StrPath,
    *,
    model: str | Model | Sequence[str | Model] | None = None,
    base_url: str | Sequence[str] | None = None,
    format: Format | None = None,
    caps: Caps | None = None,
    review: bool | Panel = False,
    total_cost: float | None = None,
    attempts: int = 1,
    only: str | Collection[str] = (),
    workers: int | None = None,
    scheduler: str | None = None,
    cache: StrPath | None = None,
    setup_seconds: float = TaskSettings.setup_seconds,
    branch: bool = False,
    pr: bool = False,
    max_prs: int = DEFAULT_LIMIT,
    progress: bool = False,
    on_result: Callable[[Json, BatchResult], None] | None = None,
    **options: Unpack[Options],
) -> BatchResult:
    """Does each task that has no result in the folder `out`, or those whose class `only` names.

    `tasks` is a task file, or its entries. `caps` hold for each attempt, and `total_cost` for the whole folder.
    `branch` and `pr` publish the solved tasks at the end. `progress` is shown on standard error.
    `on_result` is given each new result and the totals so far. Bad input raises `ValueError` before any work.
    """
    only = [only] if isinstance(only, str) else only
    options = absolute_options(options)
    config = options.get("config")
    settings = TaskSettings(
        model=model,
        base_url=base_url,
        format=format,
        caps=caps or Caps(),
        review=review,
        setup_seconds=setup_seconds,
        options=options,
        configs={os.fspath(config): Path(config).read_bytes()} if config else {},
        cache=os.path.abspath(cache) if cache else None,
        private=tuple(os.path.realpath(path) for path in (tasks, out) if isinstance(path, str | os.PathLike)),
        run=uuid.uuid4().hex,
    )
    _check_limits(attempts=attempts, workers=workers, total_cost=total_cost, setup_seconds=setup_seconds)
    if total_cost is not None and settings.caps.prices is None:
        raise ValueError("a cap on the total cost needs prices, for a million input and a million output tokens")
    if unknown := set(only).difference(CLASSES):
        raise ValueError(f"there is no class {min(unknown)!r}; the classes are {', '.join(CLASSES)}")
    _check_out(tasks, out)
    publisher = Publisher(Path(out, ".clones").absolute(), pr, max_prs)

    with ExitStack() as stack:
        task_list = stack.enter_context(closing(TaskList(tasks)))
        check_settings(settings, is_local=not scheduler)
        pool = stack.enter_context(closing(DaskPool(scheduler, workers) if scheduler else LocalPool(workers)))
        stack.enter_context(_explaining_a_full_disk(out))
        store = stack.enter_context(closing(Store(out)))
        for entry in task_list:
            store.check_free(entry.task)
        selection = Selection(store, attempts, only, (total_cost or math.inf) if model else 0)
        display = Progress(sys.stderr if progress else None)
        is_running = False

        def on_finished(task: BatchTask, result: Json) -> None:
            if is_running:
                display.add(result)
                if on_result:
                    on_result(result, driver.tally)

        driver = Driver(task_list, store, selection, settings, on_finished)
        due = driver.survey(is_local=not scheduler)
        if only and not due:
            logging.getLogger("action_shell").warning("No task of the class %s is left to run.", " or ".join(only))
        is_running = True
        try:
            with display.running(driver.tally, due):
                driver.run(pool, total_cost)
            if branch or pr:
                driver.tally.unpublished = publish_solved(driver.results(), store, publisher, display.say)
            driver.write_totals()
        except BaseException as error:
            pool.close()
            with suppress(OSError):  # the first error says more
                driver.write_totals()
            if isinstance(error, OSError):  # work has begun, so this is not bad input
                raise ShellError(f"the batch stopped ({error}); the same command carries on from here") from error
            raise
        if not driver.tally.stopped:
            selection.finish()
        return driver.tally


@contextmanager
def _explaining_a_full_disk(out: StrPath) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno not in durable.FULL:
            raise
        raise ShellError(f"the disk of {out} is full; make room, and give the same command") from error


def _check_limits(**limits: float | None) -> None:
    for name, limit in limits.items():
        if limit is not None and not limit > 0:
            raise ValueError(f"{name.replace('_', ' ')} must be above 0, not {limit}")


def _check_out(tasks: object, out: StrPath) -> None:
    if not os.fspath(out) or (os.path.exists(out) and not os.path.isdir(out)):
        raise ValueError(f"the results need a folder, and {os.fspath(out)!r} is not one")
    ours = [os.path.realpath(os.path.join(out, name)) for name in OWN_FILES]
    if isinstance(tasks, str | os.PathLike) and os.path.realpath(tasks) in ours:
        raise ValueError("the results would overwrite the task file; name another folder for them")
    present = [name for name in OWN_FILES if os.path.lexists(os.path.join(out, name))]
    if present and not holds_a_batch(Path(out)):
        raise ValueError(f"the results would overwrite {os.path.join(out, present[0])}; name a new folder for them")
