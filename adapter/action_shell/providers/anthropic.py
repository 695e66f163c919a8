"""Anthropic's Messages format, and models behind its SDK."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ..values import Json, ToolCall
from .sdk import sdk_client
from .wire import (
    EMPTY,
    AnsweredCalls,
    AssignId,
    Format,
    Reply,
    WireFormat,
    arguments_object,
    blocks_of_type,
    joined_text,
    or_no_arguments,
    result_text,
    token_count,
)

_CUT_OFF_REASONS = ("max_tokens", "model_context_window_exceeded", "pause_turn")
_INPUT_COUNTS = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")


class AnthropicModel:
    """A model at Anthropic, or at any compatible server. `params` go into every request."""

    def __init__(self, name: str, *, base_url: str | None = None, client: Any = None, **params: Any) -> None:
        self.format: Format = "anthropic"
        self._client = client or sdk_client("anthropic", "Anthropic", base_url)
        self._params = {"model": name, "max_tokens": 8192, **params}

    def __call__(self, messages: list[Any], tools: list[Any]) -> object:
        return self._client.messages.create(messages=messages, tools=tools, **self._params)


class AnthropicFormat(WireFormat):
    name = tool_format = "anthropic"

    def read(self, response: Any, assign_id: AssignId) -> Reply:
        if isinstance(response, list):
            response = {"content": response}
        content = response["content"]
        blocks = [{"type": "text", "text": content}] if isinstance(content, str) else content
        cut_off = response.get("stop_reason") in _CUT_OFF_REASONS
        refused = response.get("stop_reason") == "refusal"

        calls = []
        for block in blocks_of_type(blocks, "tool_use"):
            partial = (cut_off or refused) and block is blocks[-1]
            call_id = assign_id(block.get("id") or "")
            arguments = or_no_arguments(block.get("input"))
            calls.append(ToolCall(call_id, block.get("name", ""), arguments, partial))
            block.update(id=call_id, input=arguments_object(arguments))

        native = _assistant_message(blocks)
        return Reply(
            text=joined_text(blocks),
            calls=calls,
            format=self.name,
            native=[native],
            cut_off=cut_off,
            refused=refused,
            input_tokens=token_count(response.get("usage"), *_INPUT_COUNTS),
            output_tokens=token_count(response.get("usage"), "output_tokens"),
        )

    def model_messages(self, text: str, calls: Sequence[ToolCall]) -> list[Json]:
        if not calls:
            return [{"role": "assistant", "content": text or EMPTY}]
        return [_assistant_message([{"type": "text", "text": text}, *map(_write_call, calls)])]

    def result_messages(self, answered: AnsweredCalls) -> list[Json]:
        blocks = [
            {"type": "tool_result", "tool_use_id": call.id, "content": result_text(event), "is_error": not event.ok}
            for call, event in answered
        ]
        return [{"role": "user", "content": blocks}]


def _assistant_message(blocks: list[Json]) -> Json:
    """Leaves out blank text blocks, which the API refuses."""
    kept = [block for block in blocks if block.get("type") != "text" or block["text"].strip()]
    return {"role": "assistant", "content": kept or EMPTY}


def _write_call(call: ToolCall) -> Json:
    return {"type": "tool_use", "id": call.id, "name": call.name, "input": arguments_object(call.arguments)}
