"""Anthropic's Messages format."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ..values import Event, Json, ToolCall
from .images import image_of
from .wire import (
    EMPTY,
    AnsweredCalls,
    AssignId,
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


class AnthropicFormat(WireFormat):
    name = tool_format = "anthropic"

    def read(self, response: Any, assign_id: AssignId) -> Reply:
        if isinstance(response, list):
            response = {"content": response}
        content = response["content"]
        blocks = [{"type": "text", "text": content}] if isinstance(content, str) else content
        cut_off = response.get("stop_reason") in _CUT_OFF_REASONS
        refused = response.get("stop_reason") == "refusal"
        malformed = response.get("stop_reason") == "schema_enforcement_failed"
        if malformed:  # the API says to discard such a reply, and to run none of its calls
            blocks = []
        text = joined_text(blocks)
        thought = blocks_of_type(blocks, "thinking") or blocks_of_type(blocks, "redacted_thinking")

        calls = []
        for block in blocks_of_type(blocks, "tool_use"):
            partial = (cut_off or refused) and block is blocks[-1]
            call_id = assign_id(block.get("id") or "")
            arguments = or_no_arguments(block.get("input"))
            calls.append(ToolCall(call_id, block.get("name", ""), arguments, partial))
            block.update(id=call_id, input=arguments_object(arguments))

        native = _assistant_message(blocks)
        return Reply(
            text=text,
            calls=calls,
            format=self.name,
            native=[native],
            cut_off=cut_off,
            refused=refused,
            commentary=bool(thought) and not text.strip(),
            malformed=malformed,
            input_tokens=token_count(response.get("usage"), *_INPUT_COUNTS),
            output_tokens=token_count(response.get("usage"), "output_tokens"),
            cache_read_tokens=token_count(response.get("usage"), "cache_read_input_tokens"),
            cache_write_tokens=token_count(response.get("usage"), "cache_creation_input_tokens"),
        )

    def model_messages(self, text: str, calls: Sequence[ToolCall]) -> list[Json]:
        if not calls:
            return [{"role": "assistant", "content": text or EMPTY}]
        return [_assistant_message([{"type": "text", "text": text}, *map(_write_call, calls)])]

    def result_messages(self, answered: AnsweredCalls) -> list[Json]:
        blocks = [
            {"type": "tool_result", "tool_use_id": call.id, "content": _result_content(event), "is_error": not event.ok}
            for call, event in answered
        ]
        return [{"role": "user", "content": blocks}]


def _result_content(event: Event) -> str | list[Json]:
    if (image := image_of(event)) is None:
        return result_text(event)
    source = {"type": "base64", "media_type": image.media_type, "data": image.base64}
    return [{"type": "text", "text": result_text(event)}, {"type": "image", "source": source}]


def _assistant_message(blocks: list[Json]) -> Json:
    """Leaves out blank text blocks, which the API refuses."""
    kept = [block for block in blocks if block.get("type") != "text" or block["text"].strip()]
    return {"role": "assistant", "content": kept or EMPTY}


def _write_call(call: ToolCall) -> Json:
    return {"type": "tool_use", "id": call.id, "name": call.name, "input": arguments_object(call.arguments)}
