"""A run described by plain data, which can be pickled and carried out in another process."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import partial
from typing import Protocol

from ..agent.caps import Caps, prices_by_model
from ..agent.proposals import Proposal
from ..agent.repair import DEFAULT_MAX_STEPS, repair
from ..agent.result import Result, StepHook
from ..agent.workspace_copy import working_copy
from ..client.options import Options
from ..client.shell import Shell
from ..providers.model import Model
from ..providers.table import named_model
from ..review.panel import Panel
from ..values import Event, StrPath
from .run import run


@dataclass(frozen=True)
class ModelWork:
    task: str
    model: str | Sequence[str]
    """One or more, each as `PROVIDER:NAME`. A key is no part of it: it is read where the run takes place."""
    base_url: str | Sequence[str] | None = None
    """One for all the models, or one for each, where an empty one is the provider's own."""
    caps: Caps = field(default_factory=Caps)
    strict: bool = False
    verify: bool = True
    review: bool | Panel = False

    def prepare(self) -> Callable[..., Result]:
        # A wrong count of prices is refused before anything is copied.
        prices_by_model(self.caps, 1 if isinstance(self.model, str) else len(self.model))
        models = named_models(self.model, self.base_url)
        return partial(
            run,
            task=self.task,
            model=models,
            caps=self.caps,
            strict=self.strict,
            verify=self.verify,
            review=self.review,
        )


def named_models(model: str | Sequence[str], base_url: str | Sequence[str] | None) -> list[Model]:
    names = [model] if isinstance(model, str) else model
    return [named_model(name, url or None) for name, url in zip(names, _base_urls(names, base_url), strict=True)]


def _base_urls(names: Sequence[str], base_url: str | Sequence[str] | None) -> Sequence[str]:
    urls = [base_url] if isinstance(base_url, str) else list(base_url or [""])
    # One provider's key must not go to a server that was meant for another's models.
    is_one_provider = len({name.partition(":")[0] for name in names}) == 1
    if len(urls) == 1 and (is_one_provider or not urls[0]):
        return urls * len(names)
    if len(urls) != len(names):
        raise ValueError("give one --base-url for each --model, in order, with '' for a provider's own server")
    return urls


@dataclass(frozen=True)
class RepairWork:
    proposals: Sequence[Proposal]
    max_steps: int = DEFAULT_MAX_STEPS
    strict: bool = False
    verify: bool = True

    def prepare(self) -> Callable[..., Result]:
        return partial(
            repair, proposals=self.proposals, max_steps=self.max_steps, strict=self.strict, verify=self.verify
        )


@dataclass(frozen=True)
class RunSpec:
    workspace: StrPath
    work: ModelWork | RepairWork
    options: Options = field(default_factory=lambda: Options())
    copy_to: StrPath | None = None


class PreparedRun(Protocol):
    def __call__(self, *, on_step: StepHook | None = None, out: StrPath | None = None) -> Result: ...


@contextmanager
def prepare_run(spec: RunSpec, approve: Callable[[Event], bool] | None = None) -> Iterator[PreparedRun]:
    """Makes the model, the copy and the shell. It is a step of its own, so a bad set-up is told from a failed run."""
    work = spec.work.prepare()
    with ExitStack() as stack:
        workspace = spec.workspace
        if spec.copy_to:
            _check_options(spec)
            workspace = stack.enter_context(working_copy(workspace, spec.copy_to, spec.options))
        shell = stack.enter_context(Shell(workspace, approve=approve, **spec.options))
        yield partial(work, shell)


def _check_options(spec: RunSpec) -> None:
    """A bad option must not leave a copy that blocks the next try."""
    options = spec.options.copy()
    options["session"] = None
    Shell(spec.workspace, **options).close()
