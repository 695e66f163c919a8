"""What the workspace tells a panel: its instructions, which files it hides, and whether it holds the change."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from pathlib import Path

from ..client.options import Options
from ..client.shell import Shell
from ..values import Json
from .notes import named

_GUIDE_BYTES = 48 * 1024
_PAGE_BYTES = 1024 * 1024
_GUIDE_START = re.compile(r"^# (Instructions|Memory)$", re.MULTILINE)
# The form of the binary's parts.
_FILE_START = re.compile(r"^(?=File: )", re.MULTILINE)
_OLD_NAME = re.compile(r"File: .* \(was (.*)\)\n")
_NEW_LINE = re.compile(r"^ *(\d+) [+ ](.*)$", re.MULTILINE)
# What is masked, clipped or in another encoding cannot be compared.
_NOT_VERBATIM = re.compile(r"\[redacted\]|[^\x00-\x7f]+")
_LFS_POINTER = "version https://git-lfs."


def read_only_options(options: Options) -> Options:
    chosen: Options = {**options, "read_only": True}
    # With no sandbox, nothing would keep a command from writing. This also overrides a config's "none".
    if chosen.get("sandbox") in (None, "none"):
        chosen["sandbox"] = "auto"
    if not chosen.get("config"):
        chosen.setdefault("limit", None)  # the caps are the budget
    return chosen


def read_whole(shell: Shell, tool: str, arguments: Json) -> str | None:
    pages = [shell.host(tool, arguments)]
    while following := pages[-1].data.get("next"):
        pages.append(shell.host(tool, following))
    return "".join(page.output for page in pages) if pages[-1].ok else None


class Tree:
    def __init__(self, workspace: Path, options: Options, parts: Sequence[Json]) -> None:
        self.notes: list[str] = []
        self.hidden: list[str] = []
        self._sections: list[tuple[str, str]] = []
        """Each file, with its lines in one part."""
        own: Options = {**read_only_options(options), "enable": ["brief", "memory"], "max_output": _PAGE_BYTES}
        with Shell(workspace, **own) as shell:
            self.guide = self._read_guide(shell)
            self.parts = [shown for part in parts if (shown := self._inspect(shell, part))["files"]]
            if files := named(self.differing(shell)):
                self.notes.append(f"The workspace does not hold the change, so reviewers saw other code in: {files}.")

    def differing(self, shell: Shell) -> list[str]:
        """The files that, in this shell's workspace, are not as the change leaves them."""
        return [file for file, section in self._sections if not _holds(shell, file, section)]

    def _read_guide(self, shell: Shell) -> str:
        brief = read_whole(shell, "brief", {})
        if brief is None:
            self.notes.append("The repository's instructions and decisions could not be read.")
            return ""
        start = _GUIDE_START.search(brief)  # before it are other agents' plans
        guide = brief[start.start() :].encode() if start else b""
        if len(guide) > _GUIDE_BYTES:
            self.notes.append(f"Reviewers got only the first {_GUIDE_BYTES} bytes of the instructions and decisions.")
        return guide[:_GUIDE_BYTES].decode(errors="ignore")

    def _inspect(self, shell: Shell, part: Json) -> Json:
        """Returns the part without the files that this shell's config hides, which `review` does not know."""
        shown = {}
        for file, section in zip(part["files"], _FILE_START.split(part["text"])[1:], strict=True):
            names = [file, *(old.groups() if (old := _OLD_NAME.match(section)) else ())]
            if any(shell.host("read", {"path": name, "lines": 1}).code == "policy_denied" for name in names):
                self.hidden.append(file)
                continue
            shown[file] = section
        self._sections += shown.items()
        return {"files": list(shown), "text": "".join(shown.values())}


def _holds(shell: Shell, file: str, section: str) -> bool:
    rows = [(int(number), text) for number, text in _NEW_LINE.findall(section)]
    # The diff of a symlink, or of a file in Git LFS, does not show what reading it gives.
    if not rows or os.path.islink(shell.workspace / file) or rows[0][1].startswith(_LFS_POINTER):
        return True
    text = read_whole(shell, "read", {"path": file})
    if text is None:  # it may only be too large to read
        return os.path.isfile(shell.workspace / file)
    lines = text.split("\n")
    return all(number <= len(lines) and _is_same(shown, lines[number - 1]) for number, shown in rows)


def _is_same(shown: str, line: str) -> bool:
    pieces = _NOT_VERBATIM.split(shown.rstrip())
    return pieces == [line.rstrip()] if len(pieces) == 1 else all(piece in line for piece in pieces)
