"""The errors that get a message and an exit status, not a traceback."""

from __future__ import annotations

from ..values import ShellError

EXPECTED_ERRORS = (ShellError, OSError, ValueError, ImportError, KeyboardInterrupt)

_FAILED = 1
_BAD_INPUT = 2  # the binary's status for it too
_INTERRUPTED = 130


def explain(error: BaseException) -> str:
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}"
    return "interrupted" if isinstance(error, KeyboardInterrupt) else str(error)


def exit_status(error: BaseException) -> int:
    if isinstance(error, KeyboardInterrupt):
        return _INTERRUPTED
    if isinstance(error, ShellError) and error.returncode != _BAD_INPUT:
        return _FAILED
    return _BAD_INPUT
