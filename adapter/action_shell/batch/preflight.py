"""Finds a bad option before any work, since it would otherwise fail every task."""

from __future__ import annotations

import os
import pickle
import tempfile
from pathlib import Path
from typing import Any, cast

from ..agent.caps import prices_by_model
from ..client.options import Options, check_names
from ..client.shell import Shell
from ..providers.table import PROVIDERS, model_choices
from ..runs.spec import ModelWork
from .settings import TaskSettings
from .urls import has_password


def absolute_options(options: Options) -> Options:
    """Tasks run in other folders."""
    check_names(options)
    if options.get("session"):
        raise ValueError("each attempt has a session of its own, so a batch takes no session name")
    made: dict[str, Any] = dict(options)
    for name in ("config", "state_dir", "binary"):
        if made.get(name):
            made[name] = os.path.abspath(made[name])
    if folders := made.get("also_read"):
        made["also_read"] = list(map(os.path.abspath, [folders] if isinstance(folders, str | os.PathLike) else folders))
    return cast(Options, made)


def model_names(settings: TaskSettings) -> list[str]:
    return [
        each if isinstance(each, str) else getattr(each, "__name__", type(each).__name__) for each in settings.models
    ]


def check_settings(settings: TaskSettings, *, is_local: bool) -> None:
    """A cluster's machines have their own keys, SDKs and binary, so less can be checked for them."""
    models = settings.models
    if models:
        prices_by_model(settings.caps, len(models))
    _check_sendable(models)
    names = [model for model in models if isinstance(model, str)]
    if is_local:
        _check_options(settings.options)
        if names and names == models:
            ModelWork("", names, settings.base_url, settings.caps).prepare()
        return
    for name in names:
        prefix, _, rest = name.partition(":")
        if not (rest and prefix in PROVIDERS and PROVIDERS[prefix].make_model):
            raise ValueError(f"--model must be {model_choices(':NAME')}, not {name!r}")
    urls = [settings.base_url] if isinstance(settings.base_url, str) else settings.base_url or []
    if any(map(has_password, urls)):
        raise ValueError("a base URL holds a password, which would go through the scheduler; set it on the workers")


def _check_sendable(models: list[Any]) -> None:
    for model in models:
        try:
            is_sendable = isinstance(model, str) or b"__main__" not in pickle.dumps(model)
        except (pickle.PicklingError, AttributeError, TypeError):
            is_sendable = False
        if not is_sendable:
            raise ValueError(
                "tasks run in other processes, so give each model as 'PROVIDER:NAME', "
                "or as a callable that can be pickled and is defined in a module other than the main script"
            )


def _check_options(options: Options) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        workspace = Path(scratch, "workspace")
        workspace.mkdir()
        Shell(workspace, **(options | {"state_dir": Path(scratch, "state")})).close()
