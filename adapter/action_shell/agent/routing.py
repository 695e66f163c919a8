"""A run's models, in the order in which they are tried, and the signs that one is stuck."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from ..providers.model import Model
from ..providers.table import DEFAULT_FORMAT, wire_format
from ..providers.wire import Format, WireFormat
from ..values import Event, ToolCall
from .caps import Caps, Prices, prices_by_model
from .staleness import call_key

_MOST_REJECTIONS = 3
_MOST_REPEATS = 5  # by default the shell refuses the fourth in a row, so a model has had its warning


@dataclass(frozen=True)
class Route:
    model: Model
    name: str
    wire: WireFormat
    prices: Prices | None


class ModelGaveOut(Exception):
    """This model cannot go on, though another might. The message is a sentence that says why."""


def routes(models: Model | Sequence[Model], format: Format | None, caps: Caps) -> list[Route]:
    """In a list, `format` is only for the models that do not name their own."""
    listed = [models] if callable(models) else list(models)
    if not listed or not all(map(callable, listed)):
        raise ValueError("model must be a callable, such as OpenAIModel(NAME), or a list of one or more of them")
    found = []
    for model, prices in zip(listed, prices_by_model(caps, len(listed)), strict=True):
        own = getattr(model, "format", None)
        chosen = (format or own) if callable(models) else (own or format)
        found.append(Route(model, _name(model), wire_format(chosen or DEFAULT_FORMAT), prices))
    return found


def _name(model: Model) -> str:
    names = (getattr(model, attribute, None) for attribute in ("name", "__name__"))
    return next((name for name in names if isinstance(name, str)), type(model).__name__)


class Progress:
    """Watches one model's turns."""

    def __init__(self) -> None:
        self.idle_replies = 0
        self.rejections = 0
        """How often it claimed to be done, and was not."""
        self._calls_since_change: Counter[tuple[str, str]] = Counter()

    def saw(self, call: ToolCall, event: Event) -> None:
        self.idle_replies = 0
        if "change" in event.data:
            self._calls_since_change.clear()
        else:
            self._calls_since_change[call_key(call)] += 1

    def why_stuck(self) -> str | None:
        if self.rejections >= _MOST_REJECTIONS:
            return f"The model's work was checked {self.rejections} times, and did not pass."
        for (tool, _), count in self._calls_since_change.most_common(1):
            if count >= _MOST_REPEATS:
                return f"The model made the same `{tool}` call {count} times, and changed no file."
        return None
