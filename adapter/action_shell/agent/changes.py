"""What a session changed, and whether that touches its tests."""

from __future__ import annotations

import codecs
import re

from ..client.shell import Shell
from ..values import Event, ShellError

_CACHE = re.compile(r"(^|/)(__pycache__|\.\w+_cache|\.hypothesis|\.coverage)(/|$)")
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
    return [path for path in event.data.get("changed", ()) if not _CACHE.search(path)]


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
    # The event's list is capped, and a test file must not hide beyond the cap.
    return diff, files if len(files) >= pages[0].data.get("file_count", 0) else _paths_in(diff)


def _paths_in(diff: str) -> list[str]:
    paths = set()
    for header, moved in re.findall(r"^(?:diff --git (.*)|rename (?:from|to) (.*))$", diff, re.MULTILINE):
        old, new = header[: len(header) // 2], header[len(header) // 2 + 1 :]
        if moved:
            paths.add(_unquoted(moved))
        elif old.replace("a/", "b/", 1) == new:
            paths.add(_unquoted(new)[2:])
    return sorted(paths)


def _unquoted(name: str) -> str:
    if not name.startswith('"'):
        return name
    return codecs.decode(name[1:-1].encode(), "unicode_escape").encode("latin-1").decode(errors="replace")
