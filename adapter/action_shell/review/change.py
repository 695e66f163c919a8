"""The change under review, as `action-shell review` reads it and judges findings on it."""

from __future__ import annotations

import json
import os
import subprocess
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from ..client.binary import find_binary
from ..client.options import Options
from ..client.process import exit_error
from ..values import Json, ShellError, StrPath

_BAD_INPUT = 2
_NOTED = ("it is binary", "it is a submodule")
_MOVED = "The change moved on during the review, and the findings are for its earlier state."


@contextmanager
def open_change(source: Sequence[str] | bytes, part_bytes: int, options: Options) -> Iterator[Change]:
    """`source` is a diff, or the binary's options that name one."""
    with tempfile.TemporaryDirectory(prefix="action-shell-review-") as folder:
        yield Change(Path(folder), source, part_bytes, options)


class Change:
    """Holds its own copy of the diff, so a branch that moves during the review shifts no finding."""

    def __init__(self, folder: Path, source: Sequence[str] | bytes, part_bytes: int, options: Options) -> None:
        self._folder = folder
        self._argv = [find_binary(options.get("binary")), "review"]
        if state_dir := options.get("state_dir"):
            self._argv.append(f"--state-dir={os.fspath(state_dir)}")
        diff, parts = folder / "change.diff", folder / "parts.json"
        self._own_copy = [f"--diff={diff}"]
        if isinstance(source, bytes):
            diff.write_bytes(source)
        self._source = self._own_copy if isinstance(source, bytes) else source
        first = self._run([*self._source, f"--parts={parts}", f"--part-bytes={part_bytes}"], [], {})
        self._digest = first["diff_sha256"]
        split = json.loads(parts.read_bytes())
        if not isinstance(source, bytes):
            diff.write_bytes(split["diff"].encode())
        self.parts: list[Json] = split["parts"]
        # The binary's own notes tell of these already.
        self.skipped: list[Json] = [each for each in split["skipped"] if each["reason"] not in _NOTED]

    def reasons(self, candidates: Sequence[Json]) -> list[str]:
        """For each candidate, why the quote gate rejects it, or else nothing."""
        if not candidates:
            return []
        report = self._run(self._own_copy, [each | {"at": at} for at, each in enumerate(candidates)], {})
        reasons = {each["at"]: why for each, why in zip(report["rejected"], report["reasons"], strict=True)}
        return [reasons.get(at, "") for at in range(len(candidates))]

    def report(self, candidates: Sequence[Json], notes: Sequence[str], outputs: Mapping[str, StrPath | None]) -> Json:
        """Also writes `outputs`, whose keys are the binary's options."""
        # The source itself gives the outputs their title and their commit.
        source, notes = (self._source, notes) if self._stands() else (self._own_copy, [*notes, _MOVED])
        # A note may quote a model or its server, and an argument can hold no NUL.
        flags = [f"--note={note.encode(errors='replace').decode()}".replace("\0", " ") for note in notes]
        return self._run([*source, *flags], candidates, outputs)

    def _stands(self) -> bool:
        try:
            return self._source is self._own_copy or self._run(self._source, [], {})["diff_sha256"] == self._digest
        except ValueError:
            return False

    def _run(self, words: Sequence[str], candidates: Sequence[Json], outputs: Mapping[str, StrPath | None]) -> Json:
        files: dict[str, StrPath] = {name: self._folder / name for name in ("candidates", "output", "html")}
        Path(files["candidates"]).write_text(json.dumps(candidates))
        files |= {name: path for name, path in outputs.items() if path}
        argv = [*self._argv, *words, *(f"--{name}={os.fspath(path)}" for name, path in files.items())]
        try:
            done = subprocess.run(argv, input=b"", capture_output=True)
        except OSError as error:
            raise ShellError(f"action-shell could not start: {error}") from error
        if done.returncode == _BAD_INPUT:
            raise ValueError(done.stderr.decode(errors="replace").strip().removeprefix("action-shell: "))
        if done.returncode:
            raise exit_error(done.returncode, done.stderr)
        return dict(json.loads(done.stdout))
