"""How to start the binary on a workspace, and how long to wait for it."""

from __future__ import annotations

import os
from pathlib import Path

from ..values import Json, StrPath
from .binary import find_binary
from .options import Options, as_flags, check_names

_DEFAULT_COMMAND_SECONDS = 120
_SLACK_SECONDS = 60


class Launch:
    def __init__(self, workspace: StrPath, options: Options) -> None:
        check_names(options)
        self.binary = find_binary(options.get("binary"))
        self.cwd = os.getcwd()
        # Absolute, so that a folder named `mcp` or `-x` is not taken for a subcommand or an option.
        self._workspace = os.path.join(self.cwd, workspace)
        self._flags = as_flags(options)
        self.options = options

    def serve_argv(self) -> list[str]:
        return [self.binary, self._workspace, *self._flags]

    def schema_argv(self, format: str) -> list[str]:
        return [self.binary, "schema", self._workspace, f"--format={format}", *self._flags]

    def replay_argv(self, session: str) -> list[str]:
        """All but its last word, the workspace."""
        flags = [flag for flag in self._flags if not flag.startswith("--session=")]
        return [self.binary, "replay", *flags, session]

    def report_argv(self, session: str, out: Path) -> list[str]:
        flags = [flag for flag in self._flags if flag.startswith("--state-dir=")]
        return [self.binary, "report", *flags, f"--out={out}", session]

    def session_folder(self, session: str) -> Path | None:
        """Where the binary keeps this session. None if it had to fall back on the temporary files."""
        if chosen := self.options.get("state_dir"):
            state = Path(self.cwd, chosen)
        else:
            base = os.environ.get("XDG_STATE_HOME", "")
            state = Path(base if os.path.isabs(base) else os.path.expanduser("~/.local/state"), "action-shell")
        folder = state / "sessions" / session
        return folder if os.path.isdir(folder) else None

    def reply_timeout(self, help_data: Json | None = None) -> float:
        """The silence that counts as a hang. Given the `help` event's data, it outlasts the slowest command."""
        if chosen := self.options.get("reply_timeout"):
            return chosen
        usual = float(self.options.get("timeout") or _DEFAULT_COMMAND_SECONDS)
        longest = float((help_data or {}).get("longest_command_seconds") or 0)  # an older binary does not say
        return max(usual, longest) + _SLACK_SECONDS
