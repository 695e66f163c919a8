"""OpenAI's Responses format."""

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


class ResponsesFormat(WireFormat):
    name = tool_format = "openai-responses"

    def read(self, response: Any, assign_id: AssignId) -> Reply:
        if isinstance(response, list):
            response = {"output": response}
        if response.get("error"):
            raise ValueError("it reports an error")
        items = response["output"]
        stop_reason = (response.get("incomplete_details") or {}).get("reason")
        cut_off = response.get("status") == "incomplete"

        calls = []
        for item in blocks_of_type(items, "function_call"):
            partial = item.get("status") == "incomplete" or (cut_off and item is items[-1])
            call_id = assign_id(item.get("call_id") or "")
            arguments = or_no_arguments(item.get("arguments"))
            calls.append(ToolCall(call_id, item.get("name", ""), arguments, partial))
            item.update(call_id=call_id, arguments=arguments_json(arguments))

        parts = [part for message in blocks_of_type(items, "message") for part in message["content"]]
        refusal = "".join(part["refusal"] for part in blocks_of_type(parts, "refusal"))
        while items and items[-1].get("type") == "reasoning":  # the API refuses reasoning that nothing follows
            items.pop()
        return Reply(
            text=joined_text(parts) or refusal,
            calls=calls,
            format=self.name,
            native=items,
            cut_off=cut_off,
            refused=bool(refusal) or stop_reason == "content_filter",
            input_tokens=token_count(response.get("usage"), "input_tokens"),
            output_tokens=token_count(response.get("usage"), "output_tokens"),
        )

    def model_messages(self, text: str, calls: Sequence[ToolCall]) -> list[Json]:
        items = [_write_call(call) for call in calls]
        if text or not calls:
            items.insert(0, {"role": "assistant", "content": text or EMPTY})
        return items

    def result_messages(self, answered: AnsweredCalls) -> list[Json]:
        return [
            {"type": "function_call_output", "call_id": call.id, "output": result_text(event)}
            for call, event in answered
        ]


def _write_call(call: ToolCall) -> Json:
    return {"type": "function_call", "call_id": call.id, "name": call.name, "arguments": arguments_json(call.arguments)}
