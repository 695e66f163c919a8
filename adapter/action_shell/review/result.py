"""What a review leaves behind."""

from __future__ import annotations

from dataclasses import dataclass, field

from ..agent.result import Usage
from ..values import Json


@dataclass(frozen=True)
class Review:
    report: Json
    """As `action-shell review` writes it."""
    unreviewed: list[Json]
    """`{"lens", "files", "reason"}` for each reviewer that did not finish."""
    usage: Usage = field(default_factory=Usage)

    @property
    def findings(self) -> list[Json]:
        return list(self.report["findings"])

    @property
    def notes(self) -> list[str]:
        """What was left out, and why. Every output shows them."""
        return list(self.report["notes"])

    @property
    def complete(self) -> bool:
        """Without this, no findings does not mean a clean change."""
        return not self.unreviewed

    def to_dict(self) -> Json:
        return self.report | {"complete": self.complete, "unreviewed": self.unreviewed}
