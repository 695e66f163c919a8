"""Finds the binary."""

from __future__ import annotations

import os
from collections.abc import Iterator
from pathlib import Path

from ..values import ShellError, StrPath

_NAME = "action-shell"


def find_binary(given: StrPath | None = None) -> str:
    if chosen := given or os.environ.get("ACTION_SHELL"):
        if not _runnable(chosen):
            raise ShellError(f"{'binary' if given else 'ACTION_SHELL'} is {chosen}, which is not an executable file")
        return str(Path(chosen).absolute())
    for path in _candidates():
        if _runnable(path):
            return str(path.resolve())
    raise ShellError(f"no {_NAME} binary: install the package with pip, run `cargo build`, or set ACTION_SHELL")


def _candidates() -> Iterator[Path]:
    """Never PATH: the binary there may be of another version, or the workspace's own."""
    site = Path(__file__).resolve().parents[2]
    if site.name == "adapter" and (site.parent / "Cargo.toml").is_file():
        builds = (site.parent / "target" / profile / _NAME for profile in ("release", "debug"))
        yield from sorted(filter(_runnable, builds), key=os.path.getmtime, reverse=True)

    from importlib import metadata  # slow to import, and often not needed

    for distribution in metadata.distributions(name=_NAME):
        yield from (Path(file.locate()) for file in distribution.files or () if file.name == _NAME)
    yield site / "bin" / _NAME  # `pip install --target` moves it here, and leaves the record wrong


def _runnable(path: StrPath) -> bool:
    return os.path.isfile(path) and os.access(path, os.X_OK)
