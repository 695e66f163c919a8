"""One review: each lens on each part of the change, then the proofs."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ..agent.attempt import Attempt
from ..agent.hooks import Hooks
from ..agent.loop import AgentLoop
from ..agent.result import SHELL_FAILED, RunEnded, StepHook
from ..agent.routing import Route
from ..agent.staleness import clip
from ..agent.telemetry import span
from ..client.options import Options
from ..client.shell import Shell
from ..values import Json, ShellError, StrPath
from .budget import Budget, Share
from .change import Change
from .claims import Claim
from .notes import named, skipped_notes, unreviewed_notes
from .panel import Panel
from .prompt import lens_prompt, part_prompt
from .proof import NotProved, prover
from .result import Review
from .reviewer import ReviewerTask
from .tree import Tree, read_only_options

SEVERITIES = ("high", "medium", "low")
_MOST_PROOFS = 20
_REASON_CHARACTERS = 400
_HIDDEN = "it is hidden from models"  # the binary's reason too


@dataclass(frozen=True)
class Setting:
    """All that a review needs but the change."""

    workspace: Path
    options: Options
    panel: Panel
    routes: Sequence[Route]
    budget: Budget
    say: Callable[[str], object]
    on_step: StepHook | None = None
    hooks: Hooks = field(default_factory=Hooks)


def part_bytes(panel: Panel, budget: Budget) -> int:
    """A token is three bytes or more, so a part takes at most a third of the window."""
    return min(panel.part_bytes, budget.caps.context_tokens or panel.part_bytes)


class PanelRun:
    """`conclude` tells the truth at any moment: what no reviewer has finished counts as unreviewed."""

    def __init__(self, setting: Setting, change: Change) -> None:
        self._setting = setting
        self._change = change
        self._tree = Tree(setting.workspace, setting.options, change.parts)
        self._skipped = change.skipped + [{"file": file, "reason": _HIDDEN} for file in self._tree.hidden]
        self._concerns = setting.panel.concerns()
        self._unfinished = {(part, lens): "" for part in range(len(self._tree.parts)) for lens in self._concerns}
        """For each reviewer that has not finished, the reason if it has one of its own."""
        self._tasks: list[ReviewerTask] = []
        self._hurried: list[str] = []
        self._proofs: dict[int, Json] = {}
        """What each finding gains, by its place among those accepted."""
        self._proof_notes: list[str] = []
        self._stop_reason = "The review was stopped before its end."
        self.reached_cap = False

    def run(self) -> None:
        with span("invoke_agent", "action-shell review", {}):
            try:
                reviewers = list(self._unfinished)
                for done, (part, lens) in enumerate(reviewers):
                    self._setting.budget.check()
                    self._review(part, lens, len(reviewers) - done)
            except RunEnded as end:
                self._stop_reason, self.reached_cap = end.summary, True
            if self._setting.panel.prove:
                self._prove()

    def conclude(self, outputs: Mapping[str, StrPath | None]) -> Review:
        unreviewed = [
            {"lens": lens, "files": self._tree.parts[part]["files"], "reason": reason or self._stop_reason}
            for (part, lens), reason in self._unfinished.items()
        ]
        notes = [*unreviewed_notes(unreviewed), *skipped_notes(self._skipped), *self._tree.notes]
        notes += self._proof_notes
        if self._hurried:
            notes.append(f"These lenses had to answer early, at their share of the caps: {named(self._hurried)}.")
        if doubtful := sum(len(task.doubtful) for task in self._tasks):
            threshold = self._setting.panel.threshold
            notes.append(f"Findings left out for a confidence under {threshold:g}: {doubtful}.")
        accepted = [claim.candidate | self._proofs.get(at, {}) for at, claim in enumerate(self._accepted())]
        rejected = [claim.candidate for task in self._tasks for claim in task.rejected]
        report = self._change.report(accepted + rejected, notes, outputs)
        return Review(report, unreviewed, self._setting.budget.usage)

    def _accepted(self) -> list[Claim]:
        return [claim for task in self._tasks for claim in task.accepted]

    def _review(self, part: int, lens: str, reviewers_left: int) -> None:
        setting, budget = self._setting, self._setting.budget
        setting.say(f"Reviewing for {lens}, part {part + 1} of {len(self._tree.parts)}.")
        hidden = [each["file"] for each in self._skipped if each["reason"] == _HIDDEN]
        task = ReviewerTask(self._prompt(part, lens), lens, self._change, setting.panel.threshold, hidden)
        self._tasks.append(task)
        usage = budget.lend()
        share = Share(budget, usage, reviewers_left, setting.hooks)
        try:
            with Shell(setting.workspace, **read_only_options(setting.options)) as shell:
                attempt = Attempt(shell, setting.on_step, hooks=share)
                attempt.deadline, attempt.result.usage = budget.deadline, usage
                AgentLoop(attempt, task, setting.routes, budget.caps).run()
        except RunEnded as end:
            is_garbled = task.unreadable and end.state == "failed"
            reason = f"The model's reply could not be read: {task.unreadable}." if is_garbled else end.summary
        except ShellError as error:
            reason = f"{SHELL_FAILED}: {error}"
        finally:
            budget.settle(usage)
        if task.has_answered:
            del self._unfinished[part, lens]
            self._hurried += [lens] if share.warned_turns else []
        else:
            self._unfinished[part, lens] = clip(reason, _REASON_CHARACTERS)
            setting.say(f"The {lens} reviewer did not finish. {self._unfinished[part, lens]}")
            budget.check()

    def _prompt(self, part: int, lens: str) -> str:
        parts = self._tree.parts
        files = parts[part]["files"]
        others = list(dict.fromkeys(file for each in parts for file in each["files"] if file not in files))
        earlier = [claim.candidate for claim in self._accepted() if claim.candidate["file"] in files]
        shared = part_prompt(self._tree.guide, parts[part]["text"], others, self._setting.panel.prove)
        return f"{shared}\n\n{lens_prompt(lens, self._concerns[lens], earlier)}"

    def _prove(self) -> None:
        setting = self._setting
        claims = {at: claim for at, claim in enumerate(self._accepted()) if claim.test or claim.fix}
        waiting = sorted(claims, key=lambda at: SEVERITIES.index(claims[at].candidate["severity"]))
        if not waiting:
            return
        reason = "the review was stopped"
        try:
            setting.budget.deadline.check()
            with prover(setting.workspace, self._tree, setting.options, setting.budget.deadline) as proving:
                for at in waiting[:_MOST_PROOFS]:
                    self._proofs[at] = self._try_proof(proving.prove, claims[at])
            reason = f"only {_MOST_PROOFS} proofs are tried in one review"
        except (RunEnded, ShellError, OSError, ValueError) as error:
            reason = error.summary if isinstance(error, RunEnded) else f"the fork failed: {error}"
        finally:
            if untried := [at for at in waiting if at not in self._proofs]:
                self._proofs |= {at: {"unproved": reason} for at in untried}
                self._proof_notes.append(f"Some proofs were not tried: {reason.rstrip('.')}.")

    def _try_proof(self, prove: Callable[[Claim], Json], claim: Claim) -> Json:
        place = f"{claim.candidate['file']}:{claim.candidate['line']}"
        try:
            gained = prove(claim)
        except NotProved as why:
            self._setting.say(f"Not proved, at {place}: {why}.")
            return {"unproved": str(why)}
        self._setting.say(f"Proved, at {place}.")
        return gained
