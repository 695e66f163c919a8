"""Hands a batch's attempts to a pool, and stores each outcome as it comes."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import chain

from ..values import Json, ShellError
from . import durable
from .budget import Budget
from .job import Job, Pool
from .outcome import Outcome
from .page import page
from .preflight import model_names
from .selection import Selection
from .settings import TaskSettings
from .store import PAGE, SUMMARY, Store, spent_on
from .surprises import Surprises
from .tally import BatchResult
from .task import BatchTask
from .task_list import Entry, TaskList

_WAIT_SECONDS = 1.0
_SAYS_FULL = re.compile("|".join([*map(os.strerror, durable.FULL), durable.DISK_IS_FULL.format(".*")]))
_MOST_FULL_IN_A_ROW = 5  # one task may be too large for a disk that holds the others
_WAS_ITS_SHARE = "That cap was its share of the total, so a higher --max-total-cost runs it again."


class Driver:
    """Holds no more tasks than the pool has slots."""

    def __init__(
        self,
        tasks: TaskList,
        store: Store,
        selection: Selection,
        settings: TaskSettings,
        on_finished: Callable[[BatchTask, Json], None],
    ) -> None:
        """`on_finished` hears of each task's result once, with those of an earlier start first."""
        self._tasks = tasks
        self._store = store
        self._selection = selection
        self._settings = settings
        self._on_finished = on_finished
        self.tally = BatchResult(len(tasks))
        self._due: dict[str, list[int]] = {}
        """The attempts that have no outcome yet."""
        self._unstarted = 0
        self._running: dict[tuple[str, int], tuple[BatchTask, str]] = {}
        self._unsaved: Outcome | None = None
        self._budget: Budget | None = None
        self._full_disk = ""
        self._full_in_a_row = 0
        self._model = "+".join(model_names(settings)) or None

    def survey(self, *, is_local: bool) -> int:
        """Takes in what earlier starts left. Returns how many tasks have work to do."""
        surprises = Surprises(self._model, is_local=is_local)
        for entry in self._tasks:
            id = entry.task.id
            done = self._store.attempts(id)
            self.tally.cost += sum(map(spent_on, done.values()))
            if due := self._selection.due(id, done):
                self._due[id] = due
                self._unstarted += len(due)
            elif done and self._selection.is_complete(id, done):
                self._finish(entry.task, self._store.settle(id))
            surprises.look_at(entry, done, due)
        surprises.tell()
        self._store.rewrite_lists(leave_out=self._due.__contains__)
        return len(self._due)

    def run(self, pool: Pool, total_cost: float | None) -> None:
        if total_cost is not None:
            self._budget = Budget(total_cost, self._settings.caps.cost, self.tally.cost)
        self._store.hold_reserve()
        jobs = self._jobs()
        waiting = next(jobs, None)
        try:
            while True:
                while waiting and not self._full_disk and self._start(pool, *waiting):
                    waiting = next(jobs, None)
                if not self._running:
                    break
                self._unsaved = pool.next_outcome(_WAIT_SECONDS)
                if self._unsaved:
                    self._keep(self._unsaved)
        except KeyboardInterrupt:
            # What has ended is paid for. But a shutdown signals the workers too, and that is no result.
            for outcome in chain([self._unsaved], iter(partial(pool.next_outcome, 0), None)):
                if outcome and (outcome.class_ != "infrastructure" or outcome.cost):
                    self._keep(outcome, is_interrupted=outcome.class_ == "infrastructure")
            raise
        if self._full_disk and self._due:
            raise ShellError(f"{self._full_disk} disk is full; make room, and the same command carries on from here")
        if waiting:
            self.tally.stopped = f"The batch has cost {self.tally.cost:.4g}, and its cap is {total_cost:g}."

    def write_totals(self) -> None:
        self._store.release_reserve()
        self._store.rewrite_lists()
        durable.replace(self._store.folder / SUMMARY, json.dumps(self.tally.to_dict(), indent=2).encode() + b"\n")
        with durable.replacing(self._store.folder / PAGE) as file:
            pieces = page(self._store.folder.name, self.tally, (result for _, result in self.results()))
            file.writelines(piece.encode() for piece in pieces)

    def results(self) -> Iterator[tuple[Entry, Json]]:
        """Those that the tally counts, in the order of the task file."""
        for entry in self._tasks:
            if entry.task.id not in self._due and (result := self._store.result(entry.task.id)):
                yield entry, result

    def _jobs(self) -> Iterator[tuple[Job, str]]:
        for entry in self._tasks:
            settings = replace(self._settings, configs={**self._settings.configs, **entry.configs})
            for attempt in list(self._due.get(entry.task.id, ())):
                yield Job(entry.task, settings, attempt), entry.digest

    def _start(self, pool: Pool, job: Job, digest: str) -> bool:
        key = (job.task.id, job.attempt)
        if (room := pool.slots() - len(self._running)) <= 0:
            return False
        if self._budget:
            if (cap := self._budget.hold(key, min(room, self._unstarted))) is None:
                return False
            job = replace(job, settings=replace(job.settings, caps=replace(job.settings.caps, cost=cap)))
        self._running[key] = (job.task, digest)
        self._unstarted -= 1
        pool.submit(job)
        return True

    def _keep(self, outcome: Outcome, *, is_interrupted: bool = False) -> None:
        key = (outcome.id, outcome.attempt)
        task, digest = self._running[key]
        notes: Json = {"model": self._model, "digest": digest, "round": self._selection.round}
        if is_interrupted:  # it is stored for its cost, and made again
            notes["interrupted"] = True
        if _blames_a_disk(outcome):
            notes["disk_full"] = True
        self._full_in_a_row = self._full_in_a_row + 1 if "disk_full" in notes else 0
        if self._full_in_a_row >= _MOST_FULL_IN_A_ROW:
            self._full_disk = "the cache's"
        if self._budget and outcome.class_ == "budget_exhausted" and self._budget.cut_short(key, outcome.cost or 0):
            notes["cut_short_by_total"] = self._budget.total
            outcome = replace(outcome, reason=f"{outcome.reason} {_WAS_ITS_SHARE}")
        # Short of room, the class and the patch matter more than the session's files.
        forms = (outcome, replace(outcome, files={}, reproduce=""))
        is_saved = any(self._write(partial(self._store.save, form, notes)) for form in forms)
        self._unsaved = None
        del self._running[key]
        self.tally.cost += outcome.cost or 0
        if self._budget:
            self._budget.settle(key, outcome.cost or 0)
        if not is_saved:
            return
        self._due[task.id].remove(outcome.attempt)
        if not self._due[task.id]:
            self._settle(task)

    def _settle(self, task: BatchTask) -> None:
        if self._write(partial(self._store.settle, task.id)) and (result := self._store.result(task.id)):
            # The lists come first, since a caller's hook may alter the result that it is given.
            self._write(partial(self._store.add_to_lists, result))
            del self._due[task.id]
            self._finish(task, result)

    def _write(self, write: Callable[[], object]) -> bool:
        """On a full disk, nothing more is started, and the reserve takes what is still running."""
        for _ in range(2):
            try:
                write()
                return True
            except OSError as error:
                if error.errno not in durable.FULL:
                    raise
                self._full_disk = "the results'"
                self._store.release_reserve()
        return False

    def _finish(self, task: BatchTask, result: Json) -> None:
        self.tally.add(result)
        self._on_finished(task, result)


def _blames_a_disk(outcome: Outcome) -> bool:
    """Such an outcome says nothing of its task, so the next start makes the attempt again."""
    return outcome.class_ == "infrastructure" and _SAYS_FULL.search(outcome.reason + outcome.evidence) is not None
