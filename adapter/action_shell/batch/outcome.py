"""What one attempt at a task leaves behind. It holds its files by value, since a cluster shares no disk."""

from __future__ import annotations

import base64
from dataclasses import dataclass, field, fields
from typing import Literal, get_args

from ..agent.result import Proof
from ..values import Json

OutcomeClass = Literal[
    "solved",
    "no_change",
    "tests_failed",
    "unproved",
    "flaky",
    "coverage_regression",
    "budget_exhausted",
    "setup_failed",
    "model_error",
    "infrastructure",
]
CLASSES: tuple[OutcomeClass, ...] = get_args(OutcomeClass)

REPORT_FILE = "report.html"
"""The session's report, among an outcome's files."""


@dataclass(kw_only=True)
class Outcome:
    id: str
    attempt: int = 1
    class_: OutcomeClass
    """`class` in JSON."""
    reason: str = ""
    """One line that says why it has this class."""
    evidence: str = ""
    """The output that shows it. For a solved task, this is the proof."""
    patch: str = ""
    """For `git apply`, on `base_commit`. Write it with `errors="surrogateescape"`, since files need not be UTF-8."""
    base_commit: str | None = None
    """None if the folder is not a git repository."""
    has_uncommitted: bool = False
    """The folder had changes that were tested along with the patch, but are in neither it nor `base_commit`."""
    solved_by: Literal["recipes", "model"] | None = None
    cost: float | None = None
    turns: int = 0
    seconds: float = 0.0
    test_seconds: float = 0.0
    """The part of `seconds` for which the project's own commands ran."""
    proof: Proof | None = None
    session: str = ""
    reproduce: str = ""
    """A shell command, to be run in the folder that holds `files` and the patch as `patch.diff`."""
    files: dict[str, bytes] = field(default_factory=dict, repr=False)
    """By relative path, which may have folders in it. None is named `patch.diff` or `result.json`."""

    def to_dict(self, *, files: bool = True) -> Json:
        """For JSON. Without `files`, their contents are left out."""
        plain = {name.rstrip("_"): value for name, value in vars(self).items() if name != "files"}
        if files:
            plain["files"] = {name: base64.b64encode(content).decode() for name, content in self.files.items()}
        return plain

    @classmethod
    def from_dict(cls, plain: Json) -> Outcome:
        """Unknown keys are passed over. Raises `ValueError` for what is not an outcome."""
        if not isinstance(plain, dict) or not isinstance(plain.get("id"), str) or plain.get("class") not in CLASSES:
            raise ValueError("a result needs an `id` and a known `class`")
        known = {each.name: plain[key] for each in fields(cls) if (key := each.name.rstrip("_")) in plain}
        files = known.pop("files", None)
        contents = {name: base64.b64decode(text) for name, text in files.items()} if isinstance(files, dict) else {}
        return cls(**known, files=contents)
