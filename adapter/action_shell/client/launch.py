"""From a workspace and keyword options to the binary's command line."""

from __future__ import annotations

import os
import re
import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, Literal, TypedDict

from ..values import ShellError, StrPath

_NAME = "action-shell"
_DEFAULT_COMMAND_SECONDS = 120
_SLACK_SECONDS = 60


class Options(TypedDict, total=False):
    """All but the last two are the binary's options of the same name."""

    limit: int | Literal["none"] | None
    repeats: int | Literal["none"] | None
    max_output: int | None
    test: str | Sequence[StrPath] | None
    timeout: float | None
    write: str | Sequence[str] | None
    read_only: bool
    sandbox: Literal["auto", "namespaces", "landlock", "none"] | None
    config: StrPath | None
    state_dir: StrPath | None
    session: str | None
    no_index: bool
    binary: StrPath | None
    reply_timeout: float | None


class Launch:
    def __init__(self, workspace: StrPath, options: Options) -> None:
        known = Options.__annotations__
        if unknown := options.keys() - known.keys():
            raise TypeError(f"unknown option {min(unknown)!r}; the options are {', '.join(known)}")
        self.binary = find_binary(options.get("binary"))
        self.cwd = os.getcwd()
        # Absolute, so that a folder named `mcp` or `-x` is not taken for a subcommand or an option.
        self._workspace = os.path.join(self.cwd, workspace)
        self._flags = [flag for name, value in options.items() for flag in _flags(name, value)]
        self.reply_timeout = options.get("reply_timeout") or _longest_command(options) + _SLACK_SECONDS

    def serve(self) -> list[str]:
        return [self.binary, self._workspace, *self._flags]

    def schema(self, format: str) -> list[str]:
        return [self.binary, "schema", self._workspace, f"--format={format}", *self._flags]


def _flags(name: str, value: Any) -> list[str]:
    flag = "--" + name.replace("_", "-")
    if name in ("read_only", "no_index"):
        return [flag] if value else []
    if name in ("limit", "repeats") and value is None:
        value = "none"
    if name in ("binary", "reply_timeout") or value is None:
        return []
    if name == "write" and not isinstance(value, str):
        if not (flags := [f"{flag}={glob}" for glob in value]):
            raise ValueError("write is empty: name what may change, or pass read_only=True")
        return flags
    if name == "test" and not isinstance(value, str):
        value = shlex.join(map(os.fspath, value))
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return [f"{flag}={os.fspath(value) if isinstance(value, os.PathLike) else value}"]


def _longest_command(options: Options) -> float:
    """An upper bound on any command's time limit, so that slow tests are not taken for a hang."""
    limits = [float(options.get("timeout") or _DEFAULT_COMMAND_SECONDS)]
    config = options.get("config")
    if config and os.path.isfile(config) and os.access(config, os.R_OK):
        # Python 3.10 has no TOML parser, and a bound needs none.
        text = Path(config).read_bytes().replace(b"\0", b"")
        found = re.findall(rb"timeout_seconds['\"]?\s*=\s*\+?(\d[\d_]*)", text)
        limits += [float(number.replace(b"_", b"")) for number in found]
    return max(limits)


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
