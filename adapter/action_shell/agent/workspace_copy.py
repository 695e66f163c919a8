"""`--copy-to`: a copy of the workspace that does not lead back to the original."""

from __future__ import annotations

import os
import shutil
from pathlib import Path

from ..values import StrPath


def copy_workspace(workspace: StrPath, destination: StrPath) -> Path:
    source, copy = Path(workspace).resolve(), Path(destination).resolve()
    if not source.is_dir():
        raise ValueError(f"the workspace {workspace} is not a folder")
    is_free = not copy.exists() or (copy.is_dir() and not any(copy.iterdir()))
    if copy == source or not is_free:
        raise ValueError(f"--copy-to needs a new or empty folder, and {destination} is neither")

    def left_out(folder: str, names: list[str]) -> list[str]:
        paths = (Path(folder, name) for name in names)
        return [path.name for path in paths if path == copy or _is_special(path)]

    try:
        shutil.copytree(source, copy, symlinks=True, ignore=left_out, dirs_exist_ok=True)
    except shutil.Error as error:
        raise ValueError(f"the copy in {destination} is incomplete: {error.args[0][0][2]}") from error
    for folder, folders, files in os.walk(copy):
        for name in folders + files:
            path = Path(folder, name)
            if path.is_symlink():
                _retarget(path, source, copy)
    return copy


def _is_special(path: Path) -> bool:
    """FIFOs, sockets and devices have no content to copy."""
    return not (path.is_symlink() or path.is_dir() or path.is_file())


def _retarget(link: Path, source: Path, copy: Path) -> None:
    """A link that led out of the workspace keeps its target. One that leads into the original goes to the copy."""
    target = Path(os.path.realpath(link))
    original_target = Path(os.path.realpath(source / link.relative_to(copy)))
    if not original_target.is_relative_to(source) and target != original_target:
        link.unlink()
        link.symlink_to(original_target)
    elif target.is_relative_to(source) and not target.is_relative_to(copy):
        link.unlink()
        link.symlink_to(os.path.relpath(copy / target.relative_to(source), link.parent))
