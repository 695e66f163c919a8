"""One task of a batch, as plain data that can be sent to another machine."""

from __future__ import annotations

from dataclasses import dataclass

Argv = tuple[str, ...]


@dataclass(frozen=True, kw_only=True)
class BatchTask:
    id: str
    repo: str
    """A git URL, or a folder's absolute path."""
    base: str | None = None
    """A revision. Without one, a folder is taken as it is, and a URL at its default branch."""
    task: str = ""
    """What the model is asked. With none, no model is asked."""
    setup: Argv = ()
    test: Argv = ()
    """With none, the test command comes from the options or the config, or is detected."""
    config: str | None = None
    """A config file's absolute path."""
    recipes: tuple[Argv, ...] = ()
    test_patch: str = ""
    must_pass: tuple[str, ...] = ()
    must_keep: tuple[str, ...] = ()

    @property
    def is_graded(self) -> bool:
        return bool(self.test_patch.strip() or self.must_pass or self.must_keep)
