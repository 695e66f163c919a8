"""Where a review by models begins."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

from ..agent.caps import Caps
from ..agent.deadline import Deadline
from ..agent.result import Step, StepHook, Usage
from ..agent.result_file import STDOUT, ResultFile
from ..agent.routing import routes
from ..client.options import Options, check_names
from ..providers.model import Model
from ..providers.wire import Format
from ..values import Event, StrPath
from .budget import Budget
from .change import open_change
from .panel import Panel
from .panel_run import PanelRun, Setting, part_bytes
from .result import Review

if TYPE_CHECKING:
    from typing_extensions import Unpack

DEFAULT_TURNS = 200


def review(
    workspace: StrPath,
    model: Model | Sequence[Model],
    *,
    base: str | None = None,
    head: str | None = None,
    diff: StrPath | bytes | None = None,
    panel: Panel | None = None,
    format: Format | None = None,
    caps: Caps | None = None,
    on_step: StepHook | None = None,
    out: StrPath | None = None,
    html: StrPath | None = None,
    sarif: StrPath | None = None,
    github: StrPath | None = None,
    **options: Unpack[Options],
) -> Review:
    """Has a panel review a change that `workspace` holds. Check the result's `complete` before you trust its silence.

    Name the change by one of `base` (a git revision), `diff` (a file, or its bytes) and `session`. `model`, `format`
    and `on_step` are as for `run`, and `caps` hold for the whole panel. The other options are those of `Shell`.
    """
    check_names(options)
    source = _source(workspace, base, head, diff, options.pop("session", None))
    if base is not None and (sandbox := options.get("sandbox")) and isinstance(source, list):
        source.append(f"--sandbox={sandbox}")
    panel = panel or Panel()
    caps = caps or Caps(turns=DEFAULT_TURNS)
    deadline = Deadline(caps.seconds)
    budget = Budget(caps, Usage(), deadline)

    def say(text: str) -> None:
        if on_step:
            on_step(Step("note", round(deadline.elapsed(), 3), text, event=Event("ok", text)))

    setting = Setting(Path(workspace).resolve(), options, panel, routes(model, format, caps), budget, say, on_step)
    outputs = {"output": out, "html": html, "sarif": sarif, "github": github}
    if STDOUT in map(str, outputs.values()):
        raise ValueError("each output of a review must be a file, and not standard output")
    _check_distinct({"diff": None if isinstance(diff, bytes) else diff, "config": options.get("config"), **outputs})
    with open_change(source, part_bytes(panel, budget), options) as change:
        run = PanelRun(setting, change)
        # Written first as unreviewed, so that a bad path shows at once and a kill leaves no older verdict standing.
        unstarted = run.conclude(outputs)
        file = ResultFile(out, unstarted.to_dict()) if out else None
        try:
            deadline.start()
            run.run()
        finally:
            deadline.cancel()
            budget.usage.seconds = round(deadline.elapsed(), 3)
            result = run.conclude(outputs | {"output": None})
            if file:
                file.finish(result.to_dict() | {"usage": asdict(result.usage)})
    return result


def _source(
    workspace: StrPath, base: str | None, head: str | None, diff: StrPath | bytes | None, session: str | None
) -> list[str] | bytes:
    if sum(each is not None for each in (base, diff, session)) != 1:
        raise ValueError("name the change with exactly one of base, diff and session")
    if head is not None and base is None:
        raise ValueError("head needs a base")
    if diff is not None:
        return diff if isinstance(diff, bytes) else Path(diff).read_bytes()
    if session is not None:
        return [f"--session={session}"]
    # Git's paths start at the root, and reviewers and file rules must mean the same files by them.
    if not os.path.lexists(Path(workspace, ".git")):
        raise ValueError(f"{workspace} is not the root of a git working tree; name the root, or give a diff")
    return [f"--repo={os.fspath(workspace)}", f"--base={base}", *([] if head is None else [f"--head={head}"])]


def _check_distinct(files: dict[str, StrPath | None]) -> None:
    seen: dict[str, str] = {}
    for name, path in files.items():
        if path and os.fspath(path) != os.devnull and (other := seen.setdefault(os.path.realpath(path), name)) != name:
            raise ValueError(f"the {name} file would overwrite the {other} file; name another")
