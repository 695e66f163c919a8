"""`python -m action_shell.batch.reproduce [FOLDER]`: tries a failed task again from its folder, with no model."""

from __future__ import annotations

import argparse
import json
import sys
from pathlib import Path
from typing import Any

from ..agent.caps import Caps
from .settings import TaskSettings
from .solve import TASK_FILE, solve
from .store import PATCH, RESULT
from .task import BatchTask


def main() -> int:
    parser = argparse.ArgumentParser(
        prog="python -m action_shell.batch.reproduce",
        description="Run a failed task's recipes again, or judge its model's patch again.",
    )
    parser.add_argument(
        "folder", nargs="?", default=".", type=Path, help="a task's folder, or one of its attempts' (.)"
    )
    folder = parser.parse_args().folder
    try:
        if not (folder / TASK_FILE).exists():  # the task's result names the attempt that it shows
            folder /= Path(json.loads((folder / RESULT).read_bytes())["folder"]).name
        saved = json.loads((folder / TASK_FILE).read_bytes())
        task = BatchTask(**{name: _frozen(value) for name, value in saved["task"].items()})
        settings = TaskSettings(
            caps=Caps(seconds=saved["seconds"]), options=saved["options"], private=tuple(saved["private"])
        )
        patch = (folder / PATCH).read_bytes().decode(errors="surrogateescape") if saved["by_model"] else ""
    except (OSError, ValueError, KeyError, TypeError) as error:
        parser.error(f"{folder} is not the folder of a failed task: {error}")
    outcome = solve(task, settings, patch=patch or None)
    report = f"{outcome.evidence}\n\n{outcome.class_}: {outcome.reason}\n"
    sys.stdout.buffer.write(report.encode(errors="replace"))
    return 0 if outcome.class_ == "solved" else 1


def _frozen(value: Any) -> Any:
    return tuple(map(_frozen, value)) if isinstance(value, list) else value


if __name__ == "__main__":
    sys.exit(main())
