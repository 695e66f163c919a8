"""Commits a patch to a branch of its own."""

from __future__ import annotations

import hashlib
import os
import re

from .git import Git, PublishError
from .repository import Repository

PREFIX = "action-shell/"
_NAME_CHARACTERS = 100


def branch_name(task_id: str) -> str:
    """An id that git would refuse is simplified, with a hash to keep it apart from others."""
    name = re.sub(r"[^\w.-]+|\.{2,}|^\.|\.(lock)?$", "-", task_id, flags=re.ASCII)
    if name != task_id or len(name) > _NAME_CHARACTERS:
        digest = hashlib.sha256(task_id.encode(errors="backslashreplace")).hexdigest()[:8]
        name = f"{name[:_NAME_CHARACTERS].strip('-.') or 'task'}-{digest}"
    return PREFIX + name


def commit_to_branch(repository: Repository, scratch: Git, branch: str, base: str, patch: bytes, message: str) -> str:
    """Returns the commit. A branch that already holds just this change is left as it is."""
    private = scratch.without_user_config()
    tree = _patched_tree(private, base, patch)
    commit = private.using(**repository.identity())("commit-tree", "-p", base, tree, input=message.encode())
    ref = f"refs/heads/{branch}"
    if present := repository.git.ask("rev-parse", "--verify", "--quiet", ref):
        if not is_same_change(scratch, present, commit):
            raise PublishError(
                f"{repository.git.folder} has a branch {branch} with other work; rename or delete it, "
                "or give the task another id"
            )
        return present
    repository.take_objects(private, commit, base)
    repository.git("update-ref", "--no-deref", ref, commit, "")  # the empty old value: only if there is none
    return commit


def is_same_change(git: Git, one: str, other: str) -> bool:
    """The same files on the same parent, whoever committed them and when."""
    return git("rev-parse", f"{one}^{{tree}}", f"{one}^@") == git("rev-parse", f"{other}^{{tree}}", f"{other}^@")


def _patched_tree(scratch: Git, base: str, patch: bytes) -> str:
    """The patch was made on checked-out files, whose line ends and encoding may not be the stored ones.

    So its files are checked out, patched and added again.
    """
    apply = ["apply", "--whitespace=nowarn"]
    # Each direction names one side of a rename.
    counts = "".join(scratch(*apply, "--numstat", "-z", *way, input=patch) for way in ((), ("--reverse",)))
    paths = {line.split("\t", 2)[2] for line in counts.split("\0") if line}
    scratch("read-tree", base)
    _refuse_filtered(scratch, paths)
    stored = paths.intersection(scratch("ls-files", "-z").split("\0"))
    scratch("checkout-index", "-z", "--stdin", input=_listed(stored))
    try:
        scratch(*apply, input=patch)
    except PublishError as error:
        raise PublishError(
            f"the patch does not fit commit {base[:12]}. If the folder had uncommitted changes, commit them and "
            f"run the task again with `--only solved`. {error}"
        ) from None
    scratch("update-index", "--add", "--remove", "--replace", "-z", "--stdin", input=_listed(paths))
    return scratch("write-tree", "--missing-ok")  # a partial clone lacks some contents


def _refuse_filtered(scratch: Git, paths: set[str]) -> None:
    """Without its filter, a file that is meant to be stored encrypted would be committed as plain text."""
    fields = scratch("check-attr", "--cached", "-z", "--stdin", "filter", input=_listed(paths)).split("\0")
    for path, name in zip(fields[::3], fields[2::3], strict=False):
        if name not in ("unspecified", "unset"):
            raise PublishError(f"{path} needs git's `{name}` filter, which is never run; apply patch.diff yourself")


def _listed(paths: set[str]) -> bytes:
    return b"".join(os.fsencode(path) + b"\0" for path in sorted(paths))
