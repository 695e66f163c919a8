"""OpenAI's Chat Completions format, which most other servers speak too."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ..values import Json, ToolCall
from .errors import ModelError, raise_if_reported
from .images import image_of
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

_CUT_OFF_REASONS = ("length", "model_length", "max_tokens", "model_context_window_exceeded")
_REFUSED_REASONS = ("content_filter", "refusal", "sensitive")
_FAILED_REASONS = ("error", "abort", "network_error", "insufficient_system_resource")
_REASONING_FIELDS = ("reasoning_content", "reasoning", "reasoning_details", "thinking_blocks")
_SIGNATURE_FIELDS = ("extra_content", "provider_specific_fields")


class ChatFormat(WireFormat):
    name = tool_format = "openai"

    def read(self, response: Any, assign_id: AssignId) -> Reply:
        choice = (response.get("choices") or [response])[0]
        raise_if_reported(choice)
        finish_reason = choice.get("finish_reason")
        if finish_reason in _FAILED_REASONS:
            raise ModelError(f"the provider ended the reply with the reason {finish_reason!r}")
        message = choice.get("message", choice)
        has_chat_keys = message.keys() & {"role", "content", "tool_calls"}
        if not has_chat_keys or blocks_of_type(message.get("content"), "tool_use"):
            raise ValueError("it holds no chat message")
        cut_off = finish_reason in _CUT_OFF_REASONS
        filtered = finish_reason in _REFUSED_REASONS
        items = message.get("tool_calls") or []
        calls = [_read_call(item, assign_id, (cut_off or filtered) and item is items[-1]) for item in items]
        text = joined_text(message.get("content")) or message.get("refusal") or ""

        [native] = self.model_messages(text, calls)
        reasoning = _fields_set(message, *_REASONING_FIELDS)
        if blocks_of_type(message.get("content"), "thinking"):  # Mistral's is a part of the content
            reasoning["content"] = message["content"]
        native |= reasoning | _fields_set(message, "extra_content")
        for written, item in zip(native.get("tool_calls", []), items, strict=True):
            written |= _fields_set(item, *_SIGNATURE_FIELDS)
        usage = response.get("usage")
        cache = (usage or {}).get("prompt_tokens_details")
        return Reply(
            text=text,
            calls=calls,
            format=self.name,
            native=[native],
            cut_off=cut_off,
            refused=bool(message.get("refusal")) or filtered,
            commentary=any(reasoning.values()) and not text.strip(),
            malformed=finish_reason == "tool_calls" and not calls and not text.strip(),
            input_tokens=token_count(usage, "prompt_tokens"),
            output_tokens=token_count(usage, "completion_tokens"),
            cache_read_tokens=token_count(cache, "cached_tokens") or token_count(usage, "prompt_cache_hit_tokens"),
            cache_write_tokens=token_count(cache, "cache_write_tokens")
            or token_count(usage, "cache_creation_input_tokens"),
        )

    def model_messages(self, text: str, calls: Sequence[ToolCall]) -> list[Json]:
        if not calls:
            return [{"role": "assistant", "content": text or EMPTY}]
        return [{"role": "assistant", "content": text or None, "tool_calls": [_write_call(call) for call in calls]}]

    def result_messages(self, answered: AnsweredCalls) -> list[Json]:
        results: list[Json] = [
            {"role": "tool", "tool_call_id": call.id, "content": result_text(event)} for call, event in answered
        ]
        # A tool message takes text only.
        images = filter(None, (image_of(event) for _, event in answered))
        parts = [{"type": "image_url", "image_url": {"url": image.url}} for image in images]
        return [*results, {"role": "user", "content": parts}] if parts else results


def _read_call(item: Json, assign_id: AssignId, cut_off: bool) -> ToolCall:
    function = item.get("function") or item.get("custom") or {}
    name = function.get("name") or "unnamed"
    arguments = function.get("arguments", function.get("input"))
    if item.get("custom") and name == "apply_patch":
        name, arguments = "patch", {"diff": arguments}
    return ToolCall(assign_id(item.get("id") or ""), name, or_no_arguments(arguments), cut_off)


def _write_call(call: ToolCall) -> Json:
    function = {"name": call.name, "arguments": arguments_json(call.arguments)}
    return {"id": call.id, "type": "function", "function": function}


def _fields_set(fields: Json, *names: str) -> Json:
    """An empty field counts as set: DeepSeek refuses a history that lacks one."""
    return {name: fields[name] for name in names if fields.get(name) is not None}
