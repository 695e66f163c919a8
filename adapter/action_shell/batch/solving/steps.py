"""The order of an attempt: recipes, the model if they were not enough, and grading."""

from __future__ import annotations

import json
import shlex
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from ...agent.changes import is_cache, session_diff
from ...agent.deadline import Deadline
from ...agent.result import RunEnded
from ...client.options import Options
from ...values import ShellError
from ..settings import TaskSettings
from ..task import BatchTask
from .asking import ask_model, cut_short, with_review
from .cache import Cache
from .checkpoint import Checkpoint
from .git import Git
from .grading import APPLY, add_hidden_tests, apply_patch, grade
from .judging import ask, flaky_in, judge, proved, run_gate
from .recipes import follow_recipes
from .redaction import redact
from .session_files import StoredSession
from .slot import Slot
from .starting_run import beside_graded_start, beside_start, missing_runner, missing_tests
from .task_shell import TaskShell
from .verdict import TaskEnded, Verdict

_AFTER_RECIPES = "These commands have already run, and their changes are in the files, but they were not enough:"
_NO_TESTS = "There is no test command, and none was detected. Give the task a `test`."
_TRIAL_SECONDS = 1  # a command that lacks its runner fails at once


class Steps:
    def __init__(
        self,
        task: BatchTask,
        settings: TaskSettings,
        options: Options,
        tree: Path,
        slot: Slot,
        checkpoint: Checkpoint,
        announce: Callable[[], None],
    ) -> None:
        self._task, self._settings, self._options = task, settings, options
        self._tree, self._slot, self._outcome = tree, slot, checkpoint.outcome
        self._sessions, self._announce = checkpoint.sessions, announce
        self._git = Git(settings.setup_seconds)
        self._has_names = bool(task.must_pass or task.must_keep)
        self._may_ask_model = bool(settings.model and task.task.strip())
        self._has_side_effects = False

    def run(self, cache: Cache, given_patch: str | None = None) -> Verdict:
        """`given_patch` stands in for the recipes and the model."""
        # Before anything is spent on a task that could never be judged.
        add_hidden_tests(self._task, self._tree, self._git, only_check=True)
        if self._may_ask_model:
            self._require_runner(cache)
        with _running(Deadline(self._settings.caps.seconds)) as deadline:
            try:
                verdict = self._work(self._slot.fork(self._tree, "session"), deadline, given_patch)
            except RunEnded as end:
                verdict = Verdict("budget_exhausted", end.summary)
            return self._conclude(verdict, cache, deadline) if self._outcome.patch else verdict

    def _conclude(self, verdict: Verdict, cache: Cache, deadline: Deadline) -> Verdict:
        if verdict.gate and not self._has_names:
            with suppress(RunEnded, TaskEnded), self._at_start(with_hidden_tests=False) as shell:
                return beside_start(verdict, run_gate(shell, deadline, verdict.gate))
            return verdict
        # The proof is of the fork, which a side effect that the patch lacks may have helped.
        is_due = verdict.class_ == "solved" and (self._task.is_graded or self._has_side_effects)
        if not (is_due or self._has_names):
            return verdict
        graded = self._grade(deadline)
        if graded.class_ == "tests_failed" and self._has_names:
            self._require_runner(cache)
            graded = self._beside_kept_tests(graded, deadline)
        if graded.class_ not in ("solved", "setup_failed") and verdict.class_ in ("budget_exhausted", "model_error"):
            so_far = graded.evidence or graded.reason
            return replace(verdict, evidence=f"{verdict.evidence}\n\nThe work so far, in grading:\n{so_far}")
        return replace(graded, evidence=f"{graded.evidence}\n\nBefore grading:\n{verdict.evidence or verdict.reason}")

    def _work(self, fork: Path, deadline: Deadline, given_patch: str | None) -> Verdict:
        task, request, options = self._task, self._task.task, self._options
        recipes = task.recipes if given_patch is None else (APPLY,)
        verdict = Verdict("no_change", "The task has no recipes, and no model was asked.")
        if recipes:
            with self._session(fork, {**options, "exec": sorted({recipe[0] for recipe in recipes})}) as shell:
                self._outcome.solved_by = "recipes"
                verdict = follow_recipes(shell, deadline, recipes, given_patch or "")
            ran = "".join(f"\n{shlex.join(recipe)}" for recipe in recipes)
            request += f"\n\n{_AFTER_RECIPES}{ran}\n{verdict.reason}"
            # The model gets a shell of its own on the same session, so that it may not run the recipes' programs.
            options = {**options, "session": shell.session}
        if verdict.class_ in ("solved", "flaky") or not self._may_ask_model:
            return verdict
        with self._session(fork, options) as shell:
            return self._ask(shell, deadline, request)

    def _ask(self, shell: TaskShell, deadline: Deadline, request: str) -> Verdict:
        deadline.check()
        self._outcome.solved_by, self._outcome.proof = "model", None
        cap = self._settings.caps.seconds
        left = cap and max(round(cap - deadline.elapsed(), 1), 0.1)
        result = ask_model(shell, request, self._settings, left, self._outcome, self._announce)
        if verdict := cut_short(result):
            return verdict
        if not result.diff and (
            result.state == "completed" or (result.usage.models[-1:] and result.usage.models[-1].gave_out)
        ):
            return Verdict("no_change", "The model changed nothing.", result.answer)
        if result.state == "completed" and shell.last_proof:
            return with_review(flaky_in(result.trace) or proved(shell.last_proof), result)
        verdict = judge(shell, deadline)
        if verdict.class_ == "solved":  # though the loop had just seen it fail
            return Verdict(
                "flaky", "A rerun of the same code gave another result.", f"{result.summary}\n\n{verdict.evidence}"
            )
        return verdict

    def _require_runner(self, cache: Cache) -> None:
        """Starts the tests for a moment, once for all the tasks that would run the same ones."""

        def trial() -> str:
            with (
                suppress(RunEnded),
                self._at_start(with_hidden_tests=True) as shell,
                _running(Deadline(_TRIAL_SECONDS)) as moment,
            ):
                if not shell.gates:
                    raise TaskEnded("setup_failed", _NO_TESTS)
                if "test" in shell.gates:
                    start = run_gate(shell, moment, "test")
                    if unfit := missing_runner(start) or (None if self._has_names else missing_tests(start)):
                        return json.dumps([unfit.reason, redact(unfit.evidence)])
            return ""

        key = ("runner", self._tree, self._task.test, self._task.config, self._task.test_patch, self._has_names)
        if fault := cache.once_a_run(key, trial):
            raise TaskEnded("setup_failed", *json.loads(fault))

    def _beside_kept_tests(self, verdict: Verdict, deadline: Deadline) -> Verdict:
        if names := [name for name in verdict.failing if name in self._task.must_keep]:
            with suppress(RunEnded, TaskEnded), self._at_start(with_hidden_tests=True) as shell:
                start = ask(shell, deadline, "The hidden tests", "grade", names=names)
                return beside_graded_start(verdict, start, self._task.must_keep)
        return verdict

    def _grade(self, deadline: Deadline) -> Verdict:
        try:
            deadline.check()
            fork = self._slot.fork(self._tree, "grading")
            hidden = add_hidden_tests(self._task, fork, self._git)
            with self._open("grading", fork, {**self._options, "exec": ["git"]}) as shell:
                apply_patch(shell, deadline, self._outcome.patch, hidden)
                return grade(self._task, shell, deadline)
        except RunEnded as end:
            return Verdict("budget_exhausted", f"Grading did not finish. {end.summary}")

    def _at_start(self, *, with_hidden_tests: bool) -> AbstractContextManager[TaskShell]:
        """A shell on a fork without the patch."""
        fork = self._slot.fork(self._tree, "grading")
        if with_hidden_tests:
            add_hidden_tests(self._task, fork, self._git)
        return self._open("start", fork, self._options)

    @contextmanager
    def _open(self, use: str, fork: Path, options: Options) -> Iterator[TaskShell]:
        with TaskShell(fork, **options) as shell:
            self._sessions[use] = StoredSession(shell.session, fork, {**options, "session": shell.session})
            self._outcome.session = shell.session if use == "session" else self._outcome.session
            self._announce()
            try:
                yield shell
            finally:
                self._outcome.test_seconds += shell.command_seconds

    @contextmanager
    def _session(self, fork: Path, options: Options) -> Iterator[TaskShell]:
        """Leaves the diff so far in the outcome, however the work ends."""
        with self._open("session", fork, options) as shell:
            if not shell.gates:
                raise TaskEnded("setup_failed", _NO_TESTS)
            try:
                yield shell
            finally:
                try:
                    self._keep_work(shell)
                except ShellError:
                    shell.close()
                    resumed: Options = {**options, "session": shell.session}
                    with suppress(ShellError, TaskEnded), TaskShell(fork, **resumed) as again:
                        self._keep_work(again)
                    raise

    def _keep_work(self, shell: TaskShell) -> None:
        self._outcome.patch, files = session_diff(shell)
        changed = shell.host("diff", {"all": True}).data
        others = set(changed.get("files", ())) - set(files)
        is_listed = len(changed.get("files", ())) >= changed.get("file_count", 0)
        self._has_side_effects = not (is_listed and all(map(is_cache, others)))
        if shell.last_proof:
            self._outcome.proof = shell.last_proof.data.get("proof")


@contextmanager
def _running(deadline: Deadline) -> Iterator[Deadline]:
    deadline.start()
    try:
        yield deadline
    finally:
        deadline.cancel()
