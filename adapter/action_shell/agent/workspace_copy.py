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
    if copy == source or (copy.exists() and (not copy.is_dir() or any(copy.iterdir()))):
        raise ValueError(f"--copy-to needs a new or empty folder, and {destination} is neither")

    def left_out(folder: str, names: list[str]) -> list[str]:
        """The copy itself, and FIFOs, sockets and devices, which have no content to copy."""
        paths = (Path(folder, name) for name in names)
        return [p.name for p in paths if p == copy or not (p.is_symlink() or p.is_dir() or p.is_file())]

    try:
        shutil.copytree(source, copy, symlinks=True, ignore=left_out, dirs_exist_ok=True)
    except shutil.Error as error:
        raise ValueError(f"the copy in {destination} is incomplete: {error.args[0][0][2]}") from error
    for folder, folders, files in os.walk(copy):
        for link in filter(Path.is_symlink, (Path(folder, name) for name in folders + files)):
            target, original = Path(os.path.realpath(link)), Path(os.path.realpath(source / link.relative_to(copy)))
            if not original.is_relative_to(source) and target != original:
                link.unlink()
                link.symlink_to(original)
            elif target.is_relative_to(source) and not target.is_relative_to(copy):
                link.unlink()
                link.symlink_to(os.path.relpath(copy / target.relative_to(source), folder))
    return copy
