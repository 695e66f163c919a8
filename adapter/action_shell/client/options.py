"""The keyword options of a shell, and the binary's flags for them."""

from __future__ import annotations

import os
import shlex
from collections.abc import Sequence
from typing import Any, Literal, TypedDict

from ..values import StrPath

_PACKAGE_OPTIONS = ("binary", "reply_timeout")
_SWITCHES = ("read_only", "no_index")
_REPEATED = ("exec", "enable", "also_read")
_LIFTED_BY_NONE = ("limit", "repeats")


class Options(TypedDict, total=False):
    """All but the last two are the binary's options of the same name."""

    limit: int | Literal["none"] | None
    repeats: int | Literal["none"] | None
    max_output: int | None
    test: str | Sequence[StrPath] | None
    setup: str | Sequence[StrPath] | None
    exec: StrPath | Sequence[StrPath] | None
    enable: str | Sequence[str] | None
    also_read: StrPath | Sequence[StrPath] | None
    agent: str | None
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


def check_names(options: Options) -> None:
    known = Options.__annotations__
    if unknown := options.keys() - known.keys():
        raise TypeError(f"unknown option {min(unknown)!r}; the options are {', '.join(known)}")


def as_flags(options: Options) -> list[str]:
    return [flag for name, value in options.items() for flag in _flags(name, value)]


def _flags(name: str, value: Any) -> list[str]:
    flag = "--" + name.replace("_", "-")
    if name in _PACKAGE_OPTIONS:
        return []
    if name in _SWITCHES:
        return [flag] if value else []
    if value is None:
        return [f"{flag}=none"] if name in _LIFTED_BY_NONE else []
    if name in _REPEATED and not isinstance(value, (str, os.PathLike)):
        return [f"{flag}={os.fspath(item)}" for item in value]
    if name == "write" and not isinstance(value, str):
        flags = [f"{flag}={glob}" for glob in value]
        if not flags:
            raise ValueError("write is empty: name what may change, or pass read_only=True")
        return flags
    if name in ("test", "setup") and not isinstance(value, str):
        value = shlex.join(map(os.fspath, value))
    elif isinstance(value, float) and value.is_integer():
        value = int(value)
    elif isinstance(value, os.PathLike):
        value = os.fspath(value)
    return [f"{flag}={value}"]
