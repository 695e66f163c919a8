"""Live OpenTelemetry spans, if its API is installed. They hold names and counts, never a task, argument or result."""

from __future__ import annotations

import importlib
import re
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from functools import cache
from typing import Any

from ..providers.wire import Reply
from .result import Usage

_CONVENTIONS = "https://opentelemetry.io/schemas/1.41.0"


class Span:
    def __init__(self, span: Any = None) -> None:
        self._span = span
        self.failed = False

    def set(self, attributes: Mapping[str, object]) -> None:
        if self._span is not None:
            self._span.set_attributes({name: value for name, value in attributes.items() if value is not None})

    def count(self, usage: Usage | Reply, cost: float | None) -> None:
        self.set(
            {
                "gen_ai.usage.input_tokens": usage.input_tokens,
                "gen_ai.usage.output_tokens": usage.output_tokens,
                "gen_ai.usage.cache_read.input_tokens": usage.cache_read_tokens,
                "gen_ai.usage.cache_creation.input_tokens": usage.cache_write_tokens,
                "action_shell.cost": cost,
            }
        )

    def fail(self, error_type: str) -> None:
        self.failed = True
        if self._span is not None:
            self._span.set_attribute("error.type", error_type)
            self._span.set_status(_api().StatusCode.ERROR)


@contextmanager
def span(operation: str, subject: str, attributes: Mapping[str, object]) -> Iterator[Span]:
    api = _api()
    if api is None:
        yield Span()
        return
    with api.get_tracer("action_shell", schema_url=_CONVENTIONS).start_as_current_span(
        f"{operation} {subject}",
        kind=api.SpanKind.CLIENT if operation == "chat" else api.SpanKind.INTERNAL,
        attributes={"gen_ai.operation.name": operation, **attributes},
        record_exception=False,  # a provider's message may quote the prompt
        set_status_on_exception=False,
    ) as started:
        current = Span(started)
        try:
            yield current
        except BaseException as error:
            if not current.failed:
                current.fail(type(error).__name__)
            raise


def tool_span(tool: object) -> AbstractContextManager[Span]:
    """A model may put anything in a tool's name, even a whole request."""
    name = tool if isinstance(tool, str) and re.fullmatch(r"[\w.-]{1,64}", tool) else "unknown"
    return span("execute_tool", name, {"gen_ai.tool.name": name})


@cache
def _api() -> Any:
    try:
        return importlib.import_module("opentelemetry.trace")
    except ImportError:
        return None
