"""Words what a review left out."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from ..values import Json, abridged

_FILES_NAMED = 10


def unreviewed_notes(unreviewed: Sequence[Json]) -> list[str]:
    """One for each reason, and within it for each set of lenses that missed the same files."""
    missed: dict[tuple[str, str], list[str]] = {}
    for gap in unreviewed:
        missed.setdefault((gap["reason"], gap["lens"]), []).extend(gap["files"])
    lenses: dict[tuple[str, str], list[str]] = {}
    for (reason, lens), files in missed.items():
        lenses.setdefault((reason, named(files)), []).append(lens)
    return [
        f"The review is incomplete, for {', '.join(names)}, in {files}. {reason}"
        for (reason, files), names in lenses.items()
    ]


def skipped_notes(skipped: Sequence[Json]) -> list[str]:
    files: dict[str, list[str]] = {}
    for each in skipped:
        files.setdefault(each["reason"].rstrip("."), []).append(each["file"])
    return [f"Not fully reviewed ({reason}): {named(names)}." for reason, names in files.items()]


def named(items: Iterable[str]) -> str:
    return abridged(list(dict.fromkeys(items)), _FILES_NAMED)
