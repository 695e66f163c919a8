"""What all the tasks of a batch share, as plain data that can be sent to another machine."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from ..agent.caps import Caps
from ..client.options import Options
from ..providers.model import Model
from ..providers.wire import Format
from ..review.panel import Panel


@dataclass(frozen=True, kw_only=True)
class TaskSettings:
    model: str | Model | Sequence[str | Model] | None = None
    """One or more, each as `PROVIDER:NAME` or as a callable that can be pickled. Keys are read where the task runs."""
    base_url: str | Sequence[str] | None = None
    format: Format | None = None
    """For callables that do not name their own."""
    caps: Caps = field(default_factory=Caps)
    """For one attempt at one task. `seconds` covers all of it but the set-up, which tasks share."""
    review: bool | Panel = False
    setup_seconds: float = 1800
    """The time limit for fetching a repository, and for its set-up command unless `caps.seconds` is less."""
    options: Options = field(default_factory=lambda: Options())
    """The shell's, with absolute paths. A task's own `test` and `config` override them."""
    configs: Mapping[str, bytes] = field(default_factory=dict)
    """The contents of config files by absolute path, for a machine that does not have them."""
    cache: str | None = None
    """The folder for set-up trees and forks on the machine that runs a task. By default it is in the user's cache."""
    private: tuple[str, ...] = ()
    """Absolute paths that no fork may hold, though they lie in a repository's folder: the task file and the results."""
    run: str = ""
    """Names one start of the batch. A branch, or a failed set-up, is looked at once for each name; always if empty."""

    @property
    def models(self) -> list[str | Model]:
        given = self.model
        return [] if given is None else [given] if isinstance(given, str) or callable(given) else list(given)
