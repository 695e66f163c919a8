"""What a session changed, and whether that touches its tests."""

from __future__ import annotations

import codecs
import re

from ..client.shell import Shell
from ..values import Event, ShellError

_CACHE = re.compile(r"(^|/)(__pycache__|\.\w+_cache|\.hypothesis|\.coverage)(/|$)")
_PATH_LINE = re.compile(r"^(?:diff --git (.*)|rename (?:from|to) (.*))$", re.MULTILINE)
_TEST_FILE = re.compile(
    r"""(?x)
      (^|/) (?i: tests? | __tests__ | specs? | testdata | __snapshots__ | __mocks__ ) /
    | (^|/) ( test[_-][^/]* | tests?\.\w+ | conftest\.py | \.?pytest\.(ini|toml) | tox\.ini ) $
    | (^|/) (jest|vitest)\.config\.\w+ $
    | ( [._-](tests?|spec) | [a-z0-9]Tests? ) \.\w+ $
    | \.snap $
    """
)


def changed_by(event: Event) -> list[str]:
    """The files that a command changed, but for the caches that tools rewrite on every run."""
    return [path for path in event.data.get("changed", ()) if not is_cache(path)]


def is_cache(path: str) -> bool:
    return bool(_CACHE.search(path))


def is_test_file(path: str) -> bool:
    return bool(_TEST_FILE.search(path)) and "__pycache__/" not in path


def session_diff(shell: Shell) -> tuple[str, list[str]]:
    """The whole diff, and the paths in it."""
    pages = [shell.host("diff")]
    while following := pages[-1].data.get("next"):
        pages.append(shell.host("diff", following))
    if not pages[-1].ok:
        raise ShellError(pages[-1].text)
    diff = "".join(page.output for page in pages)
    files = pages[0].data.get("files", [])
    is_whole = len(files) >= pages[0].data.get("file_count", 0)
    # The event's list is capped, and a test file must not hide beyond the cap.
    return diff, files if is_whole else _paths_in(diff)


def still_changed(shell: Shell, paths: set[str]) -> set[str]:
    """Those of `paths` that differ from the start, side effects included. All of them, if that cannot be told."""
    if not paths:
        return paths
    event = shell.host("diff", {"all": True})
    files = event.data.get("files", [])
    is_whole = event.ok and len(files) >= event.data.get("file_count", 0)
    return paths.intersection(files) if is_whole else paths


def _paths_in(diff: str) -> list[str]:
    paths = set()
    for header, renamed in _PATH_LINE.findall(diff):
        if renamed:
            paths.add(_unquoted(renamed))
            continue
        # Names may hold spaces, but unless the file was renamed, the header's two halves name the same one.
        middle = len(header) // 2
        old, new = header[:middle], header[middle + 1 :]
        if old.replace("a/", "b/", 1) == new:
            paths.add(_unquoted(new).removeprefix("b/"))
    return sorted(paths)


def _unquoted(name: str) -> str:
    if not name.startswith('"'):
        return name
    # Git escapes bytes, not characters, and Latin-1 turns each back into the byte of the same number.
    unescaped = codecs.decode(name[1:-1].encode(), "unicode_escape")
    return unescaped.encode("latin-1").decode(errors="replace")
