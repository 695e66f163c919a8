"""Checks one entry of a task file, and makes a task of it."""

from __future__ import annotations

import difflib
import json
import os
import re
import shlex
import unicodedata
from contextlib import suppress
from functools import lru_cache
from typing import Any

from ..values import Json
from .store import OWN_FILES
from .task import Argv, BatchTask
from .urls import has_password, is_url

_ALIASES = {
    "instance_id": "id",
    "base_commit": "base",
    "problem_statement": "task",
    "FAIL_TO_PASS": "must_pass",
    "PASS_TO_PASS": "must_keep",
}
_NAMES = {name: name for name in BatchTask.__dataclass_fields__} | _ALIASES
_LONGEST_ID = 255
_SHELL_OPERATORS = {"&&", "||", "|", ";", ">", ">>", "<", "2>&1"}
_GITHUB_NAME = re.compile(r"\w[\w-]*/[\w.-]+")


def known_fields(entry: Any) -> Json:
    """By our own names. Data sets carry many other fields, so only one that looks like a slip is refused."""
    if not isinstance(entry, dict):
        raise ValueError(f"a task must be a JSON object, not {entry!r:.60}")
    fields: Json = {}
    for given, value in entry.items():
        value = os.fspath(value) if isinstance(value, os.PathLike) else value
        if given not in _NAMES:
            if (meant := _near_name(given)) and meant not in entry:
                raise ValueError(f"there is no field `{given}`; did you mean `{meant}`?")
        elif value is not None and fields.setdefault(_NAMES[given], value) != value:
            [alias] = (alias for alias, name in _ALIASES.items() if name == _NAMES[given])
            raise ValueError(f"`{_NAMES[given]}` and `{alias}` are one field, and they differ; keep one")
    return fields


def make_task(fields: Json, folder: str) -> BatchTask:
    """Paths count from `folder`."""
    for name in ("id", "repo"):
        if fields.get(name, "") == "":
            raise ValueError(f"the task has no `{name}`")
    id, base, config = _id(fields["id"]), _word(fields, "base").strip(), _word(fields, "config")
    return BatchTask(
        id=id,
        repo=_repo(_word(fields, "repo"), id, folder),
        base=base or None,
        task=_text(fields, "task"),
        setup=_argv(fields.get("setup", []), "`setup`"),
        test=_argv(fields.get("test", []), "`test`"),
        config=_path(config, folder) if config else None,
        recipes=_recipes(fields.get("recipes", [])),
        test_patch=_text(fields, "test_patch"),
        must_pass=_test_names(fields, "must_pass"),
        must_keep=_test_names(fields, "must_keep"),
    )


def folder_key(id: str) -> str:
    """Equal for ids that some file system would take for one folder."""
    return unicodedata.normalize("NFC", id).casefold()


@lru_cache(maxsize=256)
def _near_name(given: str) -> str | None:
    by_case = {name.lower(): name for name in _NAMES}
    near = difflib.get_close_matches(given.strip().lower(), by_case, n=1, cutoff=0.85)
    return by_case[near[0]] if near else None


def _id(value: Any) -> str:
    id = str(value) if type(value) is int else value
    if not isinstance(id, str):
        raise ValueError(f"`id` must be text or a whole number, not {value!r:.60}")
    if not id.isprintable() or id != id.strip() or id.startswith(".") or "/" in id or "\\" in id:
        rule = "it may hold no slash or control character, start with no dot, and have no space at either end"
    elif len(id.encode()) > _LONGEST_ID:
        rule = f"it is over {_LONGEST_ID} bytes long"
    elif folder_key(id) in OWN_FILES:
        rule = "the batch writes a file of that name"
    else:
        return id
    raise ValueError(f"the id {id!r:.300} cannot name the task's folder: {rule}")


def _repo(repo: str, id: str, folder: str) -> str:
    if has_password(repo):
        raise ValueError("`repo` holds a password, which would reach the results; give it to a git credential helper")
    path = _path(repo, folder)
    if os.path.exists(path):
        return path
    # SWE-bench names a repository as OWNER/NAME, and its tasks as OWNER__NAME-NUMBER.
    if _GITHUB_NAME.fullmatch(repo) and id.lower().startswith(repo.lower().replace("/", "__")):
        return f"https://github.com/{repo}.git"
    return repo if is_url(repo) else path


def _path(path: str, folder: str) -> str:
    return os.path.realpath(os.path.join(folder, os.path.expanduser(path)))


def _text(fields: Json, name: str) -> str:
    if not isinstance(text := fields.get(name, ""), str):
        raise ValueError(f"`{name}` must be text in quotes, not {text!r:.60}")
    return text


def _word(fields: Json, name: str) -> str:
    word = _text(fields, name)
    if word.lstrip().startswith("-") or not word.isprintable():
        raise ValueError(f"`{name}` may not start with a dash or hold a control character")
    return word


def _unwrapped(value: Any) -> Any:
    """Tables hold a list as JSON inside a string."""
    if isinstance(value, str) and value.lstrip().startswith("["):
        with suppress(ValueError, RecursionError):
            return json.loads(value)
    return [] if value == "" else value


def _is_words(value: Any) -> bool:
    return isinstance(value, list | tuple) and all(isinstance(word, str) and "\0" not in word for word in value)


def _argv(value: Any, what: str) -> Argv:
    argv = _unwrapped(value)
    if isinstance(argv, str):
        try:
            argv = shlex.split(argv)
        except ValueError as error:
            raise ValueError(f"{what} cannot be split into words: {error}") from None
        if operators := _SHELL_OPERATORS.intersection(argv):
            raise ValueError(f'{what} runs with no shell, so `{min(operators)}` will not work; use ["sh", "-c", "..."]')
    if not _is_words(argv) or (argv and not argv[0]):
        raise ValueError(f'{what} must be a program and its arguments, such as ["make", "all"], not {value!r:.60}')
    return tuple(argv)


def _recipes(value: Any) -> tuple[Argv, ...]:
    recipes = _unwrapped(value)
    # A bare word among them means that this is one argv, short of its outer brackets.
    if not isinstance(recipes, list | tuple) or any(isinstance(each, str) and " " not in each for each in recipes):
        raise ValueError(f'`recipes` must be a list of commands, such as [["ruff", "format"]], not {value!r:.60}')
    argvs = tuple(_argv(recipe, "a recipe") for recipe in recipes)
    if not all(argvs):
        raise ValueError("a recipe is empty")
    return argvs


def _test_names(fields: Json, name: str) -> tuple[str, ...]:
    names = _unwrapped(fields.get(name, []))
    if not _is_words(names) or not all(names):
        raise ValueError(f"`{name}` must be a JSON list of test names, not {fields[name]!r:.60}")
    return tuple(names)
