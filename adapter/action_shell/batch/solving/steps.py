"""The order of an attempt: recipes, the model if they were not enough, and grading."""

from __future__ import annotations

import shlex
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from ...agent.changes import is_cache, session_diff
from ...agent.deadline import Deadline
from ...agent.gates import passed
from ...agent.result import RunEnded
from ...client.options import Options
from ...values import ShellError
from ..outcome import Outcome, OutcomeClass
from ..settings import TaskSettings
from ..task import BatchTask
from .asking import ask_model, cut_short, with_review
from .grading import APPLY, add_hidden_tests, apply_patch, grade
from .judging import ask, beside_start, flaky_in, judge, proved, run_gate
from .slot import Slot
from .source import Git
from .task_shell import TaskShell
from .verdict import TaskEnded, Verdict, first_line

_AFTER_RECIPES = "These commands have already run, and their changes are in the files, but they were not enough:"
_NO_TESTS = "There is no test command, and none was detected. Give the task a `test`."


class Steps:
    def __init__(
        self, task: BatchTask, settings: TaskSettings, options: Options, tree: Path, slot: Slot, outcome: Outcome
    ) -> None:
        self._task, self._settings, self._options = task, settings, options
        self._tree, self._slot, self._outcome = tree, slot, outcome
        self._git = Git(settings.setup_seconds)
        self._has_names = bool(task.must_pass or task.must_keep)
        self._has_side_effects = False
        self.shells: dict[str, TaskShell] = {}
        """The last one for each fork."""
        self.asked_model = False

    def run(self, given_patch: str | None = None) -> Verdict:
        """`given_patch` stands in for the recipes and the model."""
        # Before anything is spent on a task that could never be graded.
        add_hidden_tests(self._task, self._tree, self._git, only_check=True)
        try:
            with _running(Deadline(self._settings.caps.seconds)) as deadline:
                verdict = self._work(self._slot.fork(self._tree, "session"), deadline, given_patch)
        except RunEnded as end:
            verdict = Verdict("budget_exhausted", end.summary)
        if not self._outcome.patch:
            return verdict
        if verdict.gate and not self._has_names:
            return self._beside_start(verdict, verdict.gate)
        # The proof is of the fork, which a side effect that the patch lacks may have helped.
        is_due = verdict.class_ == "solved" and (self._task.is_graded or self._has_side_effects)
        if not (is_due or self._has_names):
            return verdict
        graded = self._grade()
        if graded.class_ != "solved" and verdict.class_ in ("budget_exhausted", "model_error"):
            return replace(verdict, evidence=f"{verdict.evidence}\n\nThe work so far, in grading:\n{graded.evidence}")
        return replace(graded, evidence=f"{graded.evidence}\n\nBefore grading:\n{verdict.evidence or verdict.reason}")

    def _work(self, fork: Path, deadline: Deadline, given_patch: str | None) -> Verdict:
        task, request, options = self._task, self._task.task, self._options
        recipes = task.recipes if given_patch is None else (APPLY,)
        verdict = Verdict("no_change", "The task has no recipes, and no model was asked.")
        if recipes:
            with self._session(fork, {**options, "exec": sorted({recipe[0] for recipe in recipes})}) as shell:
                verdict = self._follow(shell, deadline, recipes, given_patch or "")
            ran = "".join(f"\n{shlex.join(recipe)}" for recipe in recipes)
            request += f"\n\n{_AFTER_RECIPES}{ran}\n{verdict.reason}"
            # The model gets a shell of its own on the same session, so that it may not run the recipes' programs.
            options = {**options, "session": shell.session}
        if verdict.class_ in ("solved", "flaky") or not (self._settings.model and task.task.strip()):
            return verdict
        with self._session(fork, options) as shell:
            return self._ask(shell, deadline, request)

    def _follow(
        self, shell: TaskShell, deadline: Deadline, recipes: tuple[tuple[str, ...], ...], stdin: str
    ) -> Verdict:
        self._outcome.solved_by = "recipes"
        remarks, outputs = "", ""
        for number, recipe in enumerate(recipes, 1):
            event = ask(shell, deadline, f"Recipe {number}", "exec", argv=list(recipe), stdin=stdin)
            outputs += f"\n\nRecipe {number}, {shlex.join(recipe)}:\n{event.text}"
            if not event.ok:
                class_: OutcomeClass = "setup_failed" if event.code == "sandbox_violation" else "budget_exhausted"
                return Verdict(class_, f"Recipe {number} was stopped: {first_line(event.output)}", outputs.strip())
            if not passed(event):  # a fixer's way to say that it left something unfixed
                remarks += f" Recipe {number} exited with status {event.data.get('exit_code')}."
        is_changed = bool(session_diff(shell)[0])
        verdict = judge(shell, deadline) if is_changed else Verdict("no_change", "The recipes changed nothing.")
        return replace(verdict, reason=verdict.reason + remarks, evidence=(verdict.evidence + outputs).strip())

    def _ask(self, shell: TaskShell, deadline: Deadline, request: str) -> Verdict:
        deadline.check()
        self.asked_model, self._outcome.solved_by, self._outcome.proof = True, "model", None
        cap = self._settings.caps.seconds
        left = cap and max(round(cap - deadline.elapsed(), 1), 0.1)
        result = ask_model(shell, request, self._settings, left, self._outcome)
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

    def _beside_start(self, verdict: Verdict, gate: str) -> Verdict:
        fork, clock = self._slot.fork(self._tree, "grading"), Deadline(self._settings.caps.seconds)
        with suppress(RunEnded, TaskEnded), self._open("start", fork, self._options) as shell, _running(clock):
            return beside_start(verdict, run_gate(shell, clock, gate))
        return verdict

    def _grade(self) -> Verdict:
        fork = self._slot.fork(self._tree, "grading")
        hidden = add_hidden_tests(self._task, fork, self._git)
        options: Options = {**self._options, "exec": ["git"]}
        try:
            with (
                self._open("grading", fork, options) as shell,
                _running(Deadline(self._settings.caps.seconds)) as clock,
            ):
                apply_patch(shell, clock, self._outcome.patch, hidden)
                return grade(self._task, shell, clock)
        except RunEnded as end:
            return Verdict("budget_exhausted", f"Grading did not finish. {end.summary}")

    @contextmanager
    def _open(self, use: str, fork: Path, options: Options) -> Iterator[TaskShell]:
        with TaskShell(fork, **options) as shell:
            self.shells[use] = shell
            try:
                yield shell
            finally:
                self._outcome.test_seconds += shell.command_seconds

    @contextmanager
    def _session(self, fork: Path, options: Options) -> Iterator[TaskShell]:
        """Leaves the diff so far in the outcome, however the work ends."""
        with self._open("session", fork, options) as shell:
            self._outcome.session = shell.session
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
