"""OpenAI's Responses format."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ..values import Event, Json, ToolCall
from .apply_patch import PatchCall, is_patch_item, read_patch_item
from .errors import ModelError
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

_UNANSWERED = ("failed", "cancelled", "queued", "in_progress")
_FOREIGN_CALLS = ("custom_tool_call", "shell_call", "local_shell_call", "computer_call")


class ResponsesFormat(WireFormat):
    name = tool_format = "openai-responses"

    def read(self, response: Any, assign_id: AssignId) -> Reply:
        if isinstance(response, list):
            response = {"output": response}
        if response.get("status") in _UNANSWERED:
            raise ModelError(f"the response holds no answer: its status is {response['status']!r}")
        items = _without_foreign_calls(response["output"])
        stop_reason = (response.get("incomplete_details") or {}).get("reason")
        cut_off = response.get("status") == "incomplete"

        calls = []
        for item in items:
            if item.get("type") == "function_call" or is_patch_item(item):
                partial = item.get("status") == "incomplete" or (cut_off and item is items[-1])
                calls.append(_read_call(item, assign_id, partial))

        messages = blocks_of_type(items, "message")
        answers = [message for message in messages if message.get("phase") != "commentary"]
        parts = [part for message in answers or messages for part in message["content"]]
        all_parts = [part for message in messages for part in message["content"]]
        refusal = "".join(part["refusal"] for part in blocks_of_type(all_parts, "refusal"))
        commentary = messages[-1].get("phase") == "commentary" if messages else bool(blocks_of_type(items, "reasoning"))
        malformed = len(items) < len(response["output"])
        while items and items[-1].get("type") == "reasoning":  # the API refuses reasoning that nothing follows
            items.pop()
        usage = response.get("usage")
        cache = (usage or {}).get("input_tokens_details")
        return Reply(
            text=joined_text(parts) or refusal,
            calls=calls,
            format=self.name,
            native=items,
            cut_off=cut_off or any(message.get("status") == "incomplete" for message in messages),
            refused=bool(refusal) or stop_reason == "content_filter",
            commentary=commentary,
            malformed=malformed,
            input_tokens=token_count(usage, "input_tokens"),
            output_tokens=token_count(usage, "output_tokens"),
            cache_read_tokens=token_count(cache, "cached_tokens"),
            cache_write_tokens=token_count(cache, "cache_write_tokens"),
        )

    def model_messages(self, text: str, calls: Sequence[ToolCall]) -> list[Json]:
        items = [_write_call(call) for call in calls]
        if text or not calls:
            items.insert(0, {"role": "assistant", "content": text or EMPTY})
        return items

    def result_messages(self, answered: AnsweredCalls) -> list[Json]:
        return [_write_result(call, event) for call, event in answered]


def _without_foreign_calls(items: list[Json]) -> list[Json]:
    """Leaves out calls to tools that are not ours, since the API refuses a history in which one has no result."""
    answered = {item.get("call_id") for item in items if item.get("type", "").endswith("_output")}
    return [
        item
        for item in items
        if item.get("type") not in _FOREIGN_CALLS or is_patch_item(item) or item.get("call_id") in answered
    ]


def _read_call(item: Json, assign_id: AssignId, cut_off: bool) -> ToolCall:
    """Also mends the item, so that it can go back in the history."""
    item["call_id"] = assign_id(item.get("call_id") or "")
    if is_patch_item(item):
        return read_patch_item(item, cut_off or item.get("status") == "in_progress")
    arguments = or_no_arguments(item.get("arguments"))
    item["arguments"] = arguments_json(arguments)
    return ToolCall(item["call_id"], item.get("name", ""), arguments, cut_off)


def _write_call(call: ToolCall) -> Json:
    if isinstance(call, PatchCall):
        return call.call_item()
    return {"type": "function_call", "call_id": call.id, "name": call.name, "arguments": arguments_json(call.arguments)}


def _write_result(call: ToolCall, event: Event) -> Json:
    if isinstance(call, PatchCall):
        return call.result_item(event)
    output: str | list[Json] = result_text(event)
    if image := image_of(event):
        output = [{"type": "input_text", "text": output}, {"type": "input_image", "image_url": image.url}]
    return {"type": "function_call_output", "call_id": call.id, "output": output}
