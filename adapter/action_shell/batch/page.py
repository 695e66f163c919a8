"""A batch's report: one page that loads nothing, written a row at a time."""

from __future__ import annotations

import base64
import hashlib
import html
from collections.abc import Iterable, Iterator
from importlib import resources
from itertools import chain, islice
from urllib.parse import quote

from ..values import Json
from .outcome import CLASSES, REPORT_FILE
from .progress import amount, duration, plain
from .store import PATCH, RESULT
from .tally import BatchResult, counted_attempts

_PAGE_ROWS = 100
_TEXT_CHARACTERS = 300
_SHOWN_K = (1, 2, 3, 5, 10, 25, 50, 100)
# Red is the work's failure, amber needs a person's judgement, and grey says nothing of the work.
_TONES = {"solved": "good", "tests_failed": "bad", "coverage_regression": "bad", "no_change": "warn"}
_TONES |= {"unproved": "warn", "flaky": "warn", "budget_exhausted": "warn"}


def page(name: str, tally: BatchResult, results: Iterable[Json]) -> Iterator[str]:
    """In pieces. A browser is slow to lay out many rows, so they lie in the page as text, for its script to show."""
    style, script = (resources.files(__package__).joinpath(f"page.{kind}").read_text() for kind in ("css", "js"))
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    policy = f"default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-{digest}'"
    yield (
        '<!doctype html>\n<html lang="en">\n<meta charset="utf-8">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f'<meta http-equiv="Content-Security-Policy" content="{policy}">\n'
        f"<title>Batch {_text(name)}</title>\n<style>{style}</style>\n<h1>Batch {_text(name)}</h1>\n"
        f'<p class="note">{_text(tally.stopped)}</p>\n{_figures(tally)}\n{_chart(tally)}\n{_controls(tally)}\n'
    )
    columns = {"Task": "", "Class": "", "Reason": "", "Time": "number"}
    columns |= {"Cost": "number"} if tally.cost else {}
    columns |= {"Solved": "number"} if len(tally.pass_at) > 1 else {}
    headings = "".join(f'<th class="{kind}"><button>{label}</button>' for label, kind in columns.items())
    rows = (_row(result, columns) for result in results)
    first = list(islice(rows, _PAGE_ROWS))
    yield f'<table>\n<thead><tr>{headings}<th></thead>\n<tbody data-size="{_PAGE_ROWS}">\n{"".join(first)}</table>\n'
    if tally.finished > _PAGE_ROWS:
        yield f"<noscript>These are the first {_PAGE_ROWS} tasks, and results.jsonl has them all.</noscript>\n"
    yield '<script type="text/plain" id="rows">\n'
    yield from chain(first, rows)
    yield f"</script>\n<script>{script}</script>\n"


def _figures(tally: BatchResult) -> str:
    figures = {"task" if tally.tasks == 1 else "tasks": f"{tally.tasks:,}", "solved": f"{tally.classes['solved']:,}"}
    if left := tally.tasks - tally.finished:
        figures["not done"] = f"{left:,}"
    if tally.cost:
        figures["cost"] = amount(tally.cost)
    if len(rates := tally.pass_at) > 1:
        figures |= {f"pass@{k}": f"{rate:.1%}" for k, rate in rates.items() if k in _SHOWN_K or k == len(rates)}
        if tally.left_out:
            figures["left out of pass@k"] = f"{tally.left_out:,}"
    items = "".join(f"<li><b>{value}</b>{label}" for label, value in figures.items())
    return f'<ul class="figures">{items}</ul>'


def _chart(tally: BatchResult) -> str:
    bars = (
        f'<span>{name}</span><i class="{_tone(name)}" style="width: {count / tally.finished:.1%}"></i>'
        f'<b>{count:,}</b><span class="note">{count / tally.finished:.1%}</span>\n'
        for name in CLASSES
        if (count := tally.classes[name])
    )
    return f'<section class="chart" aria-label="Tasks by class">\n{"".join(bars)}</section>'


def _controls(tally: BatchResult) -> str:
    options = "".join(f"<option>{name}" for name in CLASSES if tally.classes[name])
    return (
        '<nav hidden><input id="find" type="search" placeholder="Find" aria-label="Find a task or reason">'
        f'<select id="class" aria-label="Class"><option value="">every class{options}</select>'
        '<span id="range" class="note" role="status"></span>'
        '<button id="previous">Previous</button><button id="next">Next</button></nav>'
    )


def _row(result: Json, columns: Iterable[str]) -> str:
    seconds, cost, attempts = result.get("seconds") or 0, result.get("cost"), counted_attempts(result)
    solved = attempts.count("solved")
    error = result.get("publication", {}).get("error")
    unpublished = f"<strong>Not published: {_text(error)}</strong>" if error else ""
    cells = {
        "Task": f"<td>{_text(result['id'])}",
        "Class": f'<td><span class="badge {_tone(result["class"])}">{_text(result["class"])}</span>',
        "Reason": f"<td>{_text(result.get('reason', ''))}{unpublished}",
        "Time": f'<td data-n="{seconds:.2f}">{duration(seconds)}',
        "Cost": "<td>" if cost is None else f'<td data-n="{cost:g}">{amount(cost)}',
        "Solved": f'<td data-n="{solved / (len(attempts) or 1):g}">{solved} of {len(attempts)}',
    }
    return f"<tr>{''.join(cells[name] for name in columns)}<td>{_links(result)}\n"


def _links(result: Json) -> str:
    paths = {"diff": f"{result['id']}/{PATCH}", "result": f"{result['id']}/{RESULT}"}
    if REPORT_FILE in result.get("files", ()):
        paths["session"] = f"{result['folder']}/{REPORT_FILE}"
    links = {label: quote(path, errors="surrogateescape") for label, path in paths.items()}
    if (url := result.get("publication", {}).get("pull_request") or "").startswith(("https://", "http://")):
        links["PR"] = html.escape(plain(url))
    return " ".join(f'<a href="{link}">{label}</a>' for label, link in links.items())


def _tone(class_: str) -> str:
    return _TONES.get(class_, "plain")


def _text(text: str) -> str:
    """On one line, since the script takes each line for a row."""
    line = " ".join(text.split())
    line = line if len(line) <= _TEXT_CHARACTERS else line[: _TEXT_CHARACTERS - 3] + "..."
    return html.escape(plain(line), quote=False)
