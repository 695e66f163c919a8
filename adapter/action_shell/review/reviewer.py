"""The task of one reviewer: one lens, on one part of the change."""

from __future__ import annotations

import re
from collections.abc import Sequence

from ..agent.attempt import Attempt
from ..agent.task import Done, NotDone
from .change import Change
from .claims import Claim, read_claims

_UNREADABLE = 'Your reply could not be read: {why}. Reply again, with only {{"findings": [...]}}.'
_REJECTED = """\
These findings were rejected. Send them again, corrected, as {"findings": [...]}, and leave out any that you withdraw. \
The others are kept."""
# Whether a quote stands in some other file would let a model guess at a hidden one.
_ELSEWHERE = re.compile(r"; the quote is on (no added line|added line \d+ of .*)\Z", re.DOTALL)


class ReviewerTask:
    """What it has gathered stands however the loop ends."""

    def __init__(self, prompt: str, lens: str, change: Change, threshold: float, hidden: Sequence[str]) -> None:
        self._hidden = hidden
        self._prompt = prompt
        self._lens = lens
        self._change = change
        self._threshold = threshold
        self.accepted: list[Claim] = []
        self.rejected: list[Claim] = []
        self.doubtful: list[Claim] = []
        self.has_answered = False
        self.unreadable = ""
        """What was wrong with the last reply, if it could not be read."""

    def prompt(self, attempt: Attempt) -> str:
        return self._prompt

    def judge(self, attempt: Attempt, answer: str) -> Done | NotDone:
        try:
            claims = read_claims(answer, self._lens)
        except ValueError as error:
            self.unreadable = str(error)
            return NotDone(_UNREADABLE.format(why=error))
        claims = [claim for claim in claims if claim.candidate.get("file") not in self._hidden]
        may_correct, self.has_answered, self.unreadable = not self.has_answered, True, ""
        confident = [claim for claim in claims if claim.candidate["confidence"] >= self._threshold]
        self.doubtful += [claim for claim in claims if claim not in confident and claim not in self.doubtful]
        reasons = self._change.reasons([claim.candidate for claim in confident])
        judged = list(zip(confident, (_ELSEWHERE.sub("", reason) for reason in reasons), strict=True))
        self.accepted += [claim for claim, reason in judged if not reason and claim not in self.accepted]
        self.rejected = [claim for claim, reason in judged if reason]
        if not (self.rejected and may_correct):
            return Done("")
        lines = [f"- {each.candidate.get('file')}:{each.candidate.get('line')}: {why}" for each, why in judged if why]
        return NotDone("\n".join([_REJECTED, *lines]))

    def on_budget_exhausted(self, attempt: Attempt) -> None:
        pass
