"""Completes a result with what the run changed, and with what a reader should check."""

from __future__ import annotations

from ..client.shell import Shell
from ..values import Json, ShellError, abridged
from .changes import is_test_file, session_diff, still_changed
from .result import Result

_PATHS_NAMED = 10


def summarize(result: Result, shell: Shell, changed_by_gates: list[str], doubt: str) -> None:
    event_data = [step.event.data for step in result.trace if step.event]
    edits = [data for data in event_data if "change" in data]
    by_commands = _paths(event_data, "changed")
    # From the trace at first, which is all that is left if the shell has died.
    result.changed_by_commands = sorted(by_commands)
    result.changed_files = sorted(_paths(edits, "files") | _paths(edits, "changed"))

    sentences = [doubt, result.summary] if doubt else [result.summary]
    try:
        result.diff, result.changed_files = session_diff(shell)
        result.changed_by_commands = sorted(still_changed(shell, by_commands) | _paths(event_data, "uncovered"))
    except ShellError:
        sentences.append(f"The diff could not be had; `action-shell report {result.session}` shows the changes.")
    all_changed = {*result.changed_files, *result.changed_by_commands}
    result.changed_test_files = sorted(filter(is_test_file, all_changed))

    if result.changed_files:
        sentences.append(f"Changed: {abridged(result.changed_files, _PATHS_NAMED)}.")
    else:
        sentences.append("No file was edited.")
    if result.changed_test_files:
        sentences.append(
            f"Test files were changed, so check them: {abridged(result.changed_test_files, _PATHS_NAMED)}."
        )
    if any("changed_count" in data for data in event_data):
        sentences.append("A command changed more files than are listed, and test files may be among the rest.")
    if result.tests_pass and changed_by_gates:
        sentences.append(f"The gates' last run itself changed: {abridged(changed_by_gates, _PATHS_NAMED)}.")
    result.summary = " ".join(sentences)


def _paths(event_data: list[Json], key: str) -> set[str]:
    return {path for data in event_data for path in data.get(key, ())}
