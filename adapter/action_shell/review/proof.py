"""Runs a finding's test and fix in a fork. Nothing else makes a finding proved."""

from __future__ import annotations

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from ..agent.changes import changed_by, is_test_file
from ..agent.deadline import Deadline
from ..agent.gates import passed
from ..agent.workspace_copy import fork, working_copy
from ..client.options import Options
from ..client.shell import Shell
from ..values import Event, Json, abridged
from .claims import Claim
from .notes import named
from .suggestion import suggestion
from .tree import Tree, read_whole

_NAMES_SHOWN = 3


class NotProved(Exception):
    """The message says why."""


@contextmanager
def prover(workspace: Path, tree: Tree, options: Options, deadline: Deadline) -> Iterator[Prover]:
    with (
        tempfile.TemporaryDirectory(prefix="action-shell-proof-", ignore_cleanup_errors=True) as folder,
        working_copy(workspace, Path(folder, workspace.name), options) as copy,
    ):
        yield Prover(workspace, copy, tree, options, deadline)


class Prover:
    def __init__(self, workspace: Path, copy: Path, tree: Tree, options: Options, deadline: Deadline) -> None:
        self._workspace = workspace
        self._copy = copy
        self._tree = tree
        # These bound what a model does to the user's tree, and would only keep the test from being written.
        self._options: Options = {**options, "read_only": False, "write": "**", "limit": None, "repeats": None}
        self._deadline = deadline
        self._baseline: Event | None = None

    def prove(self, claim: Claim) -> Json:
        """Returns the keys that a proved finding gains, or raises `NotProved`."""
        file = claim.candidate["file"]
        test = _strings(claim.test, "test", ("path", "content"))
        fix = _strings(claim.fix, "fix", ("old", "new"))
        if not is_test_file(test["path"]):
            raise NotProved(f"{test['path']} is not named like a test")
        if is_test_file(file) or _fields(claim.fix).get("path", file) != file:
            raise NotProved("a fix may change only the finding's own file, and never a test")
        self._deadline.check()
        options = self._options
        fork(self._workspace, self._copy, True, state_dir=options.get("state_dir"), binary=options.get("binary"))
        with Shell(self._copy, **options) as shell:
            # Asked of each fork, since the user may go on working during a review.
            if files := named(self._tree.differing(shell)):
                raise NotProved(f"the workspace is not as the change leaves it, in {files}")
            if self._baseline is None:
                self._baseline = shell.host("test", stop=self._deadline.expired)
                self._deadline.check()
            # Without it, a test that fails already would count as new. A project's first test has no such run.
            if not self._baseline.ok and self._baseline.code != "no_command":
                raise NotProved(f"the suite could not be run as it is: {_headline(self._baseline)}")
            return _Trial(shell, self._deadline, self._baseline).run(claim.candidate, test, fix)


class _Trial:
    def __init__(self, shell: Shell, deadline: Deadline, baseline: Event) -> None:
        self._shell = shell
        self._deadline = deadline
        self._baseline = baseline
        self._edited: list[str] = []

    def run(self, finding: Json, test: Json, fix: Json) -> Json:
        file = finding["file"]
        if self._shell.host("read", {"path": test["path"], "lines": 1}).code != "not_found":
            raise NotProved(f"the test must be a new file in the workspace, and {test['path']} is not")
        before = read_whole(self._shell, "read", {"path": file})
        if before is None:
            raise NotProved(f"{file} cannot be read")
        self._edited.append(file)
        self._edit("the test could not be written", "write", test)
        failing = self._test()
        names = self._new_failures(failing)

        fixed = self._edit("the fix did not apply", "patch", {"path": file, **fix})
        after = read_whole(self._shell, "read", {"path": file})
        if fixed.data.get("files") != [file] or after is None:
            raise NotProved(f"the fix did not change {file} alone")
        if not passed(self._test(names)):
            raise NotProved("the test does not pass after the fix")
        self._check_suite(failing, self._test())

        # A test that is flaky, or remembers its first run, would pass whatever the fix was.
        self._edit("the fix could not be taken back", "undo", {})
        if not _names(self._test(names)) & set(names):
            raise NotProved("the test passes without the fix too")
        offered = suggestion(before, after, finding["line"])
        return {"proved": True, "suggestion": offered, "test": test | {"names": names}}

    def _edit(self, trouble: str, tool: str, arguments: Json) -> Event:
        event = self._shell.call(tool, arguments, stop=self._deadline.expired)
        self._deadline.check()
        if not event.ok:
            raise NotProved(f"{trouble}: {_headline(event)}")
        self._edited += event.data.get("files", ())
        return event

    def _test(self, select: Sequence[str] = ()) -> Event:
        event = self._shell.host("test", {"select": select} if select else {}, stop=self._deadline.expired)
        self._deadline.check()
        if not event.ok:
            raise NotProved(f"the tests could not be run: {_headline(event)}")
        if "changed_count" in event.data or set(changed_by(event)) & set(self._edited):
            raise NotProved("running the tests changed the test or the source")
        return event

    def _new_failures(self, event: Event) -> list[str]:
        known = _names(self._baseline)
        new = [failure for failure in event.data.get("failures", ()) if failure["name"] not in known]
        if not new and _did_not_load(self._baseline):
            raise NotProved(f"the test was not seen to fail, and the suite has errors already ({_headline(event)})")
        if any(failure.get("suite") for failure in new) or (event.data.get("errors") and not new):
            raise NotProved("the test did not load or compile")
        if not (new or event.data.get("runners")):
            raise NotProved(f"the test command named no tests ({_headline(event)}); check it with --test")
        # Where the list of failures was cut short, a name that it lacks may be an old failure.
        failed = _count(self._baseline, "failed")
        if not new or (len(known) < failed and _count(event, "failed") <= failed):
            raise NotProved(f"the test was not seen to fail ({_headline(event)})")
        return list(dict.fromkeys(failure["name"] for failure in new))

    def _check_suite(self, failing: Event, fixed: Event) -> None:
        if broken := sorted(_names(fixed) - _names(self._baseline)):
            raise NotProved(f"the fix breaks {abridged(broken, _NAMES_SHOWN)}")
        was_failing = self._baseline.data.get("status") == "failed"
        if not (passed(fixed) or was_failing) or _count(fixed, "failed") > _count(self._baseline, "failed"):
            raise NotProved(f"the suite does not pass after the fix ({_headline(fixed)})")
        # A fault that crashes the runner, as a panic does in Go, also keeps it from reaching the suite's usual skips.
        ran = _count(fixed, "passed", "failed")
        has_more_skips = _count(fixed, "skipped") > max(_count(run, "skipped") for run in (failing, self._baseline))
        if has_more_skips and (not was_failing or ran < _count(failing, "passed", "failed")):
            raise NotProved("more tests are skipped after the fix")
        if ran <= _count(self._baseline, "passed", "failed"):
            raise NotProved("no more tests run with the test and the fix than without them")


def _fields(value: object) -> Json:
    return value if isinstance(value, dict) else {}


def _strings(value: object, what: str, keys: tuple[str, str]) -> Json:
    found = {key: _fields(value).get(key) for key in keys}
    if not all(isinstance(each, str) for each in found.values()):
        raise NotProved(f"it needs a `{what}` with `{keys[0]}` and `{keys[1]}`, as strings")
    return found


def _names(event: Event) -> set[str]:
    return {failure["name"] for failure in event.data.get("failures", ())}


def _did_not_load(event: Event) -> bool:
    return bool(event.data.get("errors")) or any(failure.get("suite") for failure in event.data.get("failures", ()))


def _count(event: Event, *outcomes: str) -> int:
    return sum(event.data.get("counts", {}).get(outcome, 0) for outcome in outcomes)


def _headline(event: Event) -> str:
    return event.text.partition("\n")[0].rstrip(".")
