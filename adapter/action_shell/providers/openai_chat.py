"""OpenAI's Chat Completions format, which most other servers speak too."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ..values import Json, ToolCall
from .wire import (
    EMPTY,
    AnsweredCalls,
    AssignId,
    Reply,
    WireFormat,
    arguments_json,
    blocks_of_type,
    joined_text,
    or_no_arguments,
    result_text,
    token_count,
)


class ChatFormat(WireFormat):
    name = tool_format = "openai"

    def read(self, response: Any, assign_id: AssignId) -> Reply:
        choice = (response.get("choices") or [response])[0]
        message = choice.get("message", choice)
        has_chat_keys = message.keys() & {"role", "content", "tool_calls"}
        if not has_chat_keys or blocks_of_type(message.get("content"), "tool_use"):
            raise ValueError("it holds no chat message")
        finish_reason = choice.get("finish_reason")
        cut_off = finish_reason == "length"
        items = message.get("tool_calls") or []
        calls = [_read_call(item, assign_id, cut_off and item is items[-1]) for item in items]
        text = joined_text(message.get("content")) or message.get("refusal") or ""

        [native] = self.model_messages(text, calls)
        native |= _fields_set(message, "reasoning_content", "reasoning_details")
        for written, item in zip(native.get("tool_calls", []), items, strict=True):
            written |= _fields_set(item, "extra_content")
        return Reply(
            text=text,
            calls=calls,
            format=self.name,
            native=[native],
            cut_off=cut_off,
            refused=bool(message.get("refusal")) or finish_reason == "content_filter",
            input_tokens=token_count(response.get("usage"), "prompt_tokens"),
            output_tokens=token_count(response.get("usage"), "completion_tokens"),
        )

    def model_messages(self, text: str, calls: Sequence[ToolCall]) -> list[Json]:
        if not calls:
            return [{"role": "assistant", "content": text or EMPTY}]
        return [{"role": "assistant", "content": text or None, "tool_calls": [_write_call(call) for call in calls]}]

    def result_messages(self, answered: AnsweredCalls) -> list[Json]:
        return [{"role": "tool", "tool_call_id": call.id, "content": result_text(event)} for call, event in answered]


def _read_call(item: Json, assign_id: AssignId, cut_off: bool) -> ToolCall:
    function = item.get("function") or item.get("custom") or {}
    name = function.get("name") or "unnamed"
    arguments = function.get("arguments", function.get("input"))
    return ToolCall(assign_id(item.get("id") or ""), name, or_no_arguments(arguments), cut_off)


def _write_call(call: ToolCall) -> Json:
    function = {"name": call.name, "arguments": arguments_json(call.arguments)}
    return {"id": call.id, "type": "function", "function": function}


def _fields_set(fields: Json, *names: str) -> Json:
    return {name: fields[name] for name in names if fields.get(name)}
