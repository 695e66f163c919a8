"""A copy of the workspace that does not lead back to the original."""

from __future__ import annotations

import logging
import os
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ..client.binary import find_binary
from ..client.options import Options
from ..client.process import exit_error
from ..values import ShellError, StrPath

_INCOMPLETE = 1
_REFUSED = 2
_ACTIVATED = ("VIRTUAL_ENV", "CONDA_PREFIX", "UV_PROJECT_ENVIRONMENT")


def fork(
    workspace: StrPath,
    to: StrPath,
    reset: bool = False,
    *,
    no_history: bool = False,
    state_dir: StrPath | None = None,
    binary: StrPath | None = None,
) -> Path:
    """Copies `workspace` to a new or empty folder, so that the copy's tests run the copy's code. Returns its path.

    With `reset`, an earlier fork in `to` is made to match the workspace again. `no_history` keeps only git's present
    commit. A folder that is not fit for it raises `ValueError`, and is left as it was.
    """
    if not str(to):
        raise ValueError("a fork needs a new or empty folder, and none was named")
    argv = [find_binary(binary), "fork", str(Path(workspace).absolute()), str(Path(to).absolute())]
    argv += ["--reset"] if reset else []
    argv += ["--no-history"] if no_history else []
    argv += [f"--state-dir={Path(state_dir)}"] if state_dir else []
    try:
        done = subprocess.run(argv, input=b"", capture_output=True)
    except OSError as error:
        raise ShellError(f"action-shell could not start: {error}") from error
    said = done.stderr.decode(errors="replace").strip()
    if done.returncode == _REFUSED:
        raise ValueError(said.removeprefix("action-shell: "))
    if done.returncode:
        raise exit_error(done.returncode, done.stderr)
    for line in said.splitlines():
        logging.getLogger("action_shell").warning("%s", line)
    return Path(to).resolve()


@contextmanager
def working_copy(workspace: StrPath, destination: StrPath, options: Options) -> Iterator[Path]:
    """`--copy-to`, for a shell with these options. If the original's environment is activated, the copy's stands in."""
    binary = find_binary(options.get("binary"))
    source, copy = Path(workspace).resolve(), Path(destination).resolve()
    before = {name: os.environ[name] for name in ("PATH", *_ACTIVATED) if name in os.environ}
    try:
        for name, value in before.items():
            os.environ[name] = os.pathsep.join(_moved(path, source, copy) for path in value.split(os.pathsep))
        try:
            fork(workspace, destination, state_dir=options.get("state_dir"), binary=binary)
        except ShellError as error:
            if error.returncode != _INCOMPLETE:
                raise
            # Bad input, since no run has started.
            raise ValueError(error.stderr.removeprefix("action-shell: ")) from error
        yield copy
    finally:
        os.environ.update(before)


def _moved(path: str, source: Path, copy: Path) -> str:
    real = Path(os.path.realpath(path))
    is_in_original = os.path.isabs(path) and real.is_relative_to(source) and not real.is_relative_to(copy)
    return str(copy / real.relative_to(source)) if is_in_original else path
