"""Gemini's format."""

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
    arguments_object,
    joined_text,
    result_text,
    token_count,
)

_CUT_OFF_REASONS = ("MAX_TOKENS", "MALFORMED_FUNCTION_CALL")


class GeminiFormat(WireFormat):
    name = tool_format = "gemini"

    def read(self, response: Any, assign_id: AssignId) -> Reply:
        response = _camel_case(response)
        if not response.keys() & {"candidates", "promptFeedback", "content", "parts"}:
            raise ValueError("it holds no candidate")
        candidate = _camel_case((response.get("candidates") or [response])[0])
        content = candidate.get("content", candidate)
        parts = [_camel_case(part) for part in content.get("parts") or []]
        finish_reason = candidate.get("finishReason")
        cut_off = finish_reason in _CUT_OFF_REASONS

        calls = []
        for part in parts:
            if call := part.get("functionCall"):
                partial = cut_off and part is parts[-1]
                # Ids are optional here, so each call keeps the one that it came with, or none.
                calls.append(ToolCall(call.get("id") or "", call.get("name", ""), call.get("args") or {}, partial))

        prompt_blocked = _camel_case(response.get("promptFeedback") or {}).get("blockReason")
        reply_blocked = not cut_off and finish_reason not in (None, "STOP")
        usage = _camel_case(response.get("usageMetadata") or {})
        return Reply(
            text=joined_text([part for part in parts if not part.get("thought")]),
            calls=calls,
            format=self.name,
            native=[_model_content(parts)],
            cut_off=cut_off,
            refused=bool(prompt_blocked) or reply_blocked,
            input_tokens=token_count(usage, "promptTokenCount"),
            output_tokens=token_count(usage, "candidatesTokenCount", "thoughtsTokenCount"),
        )

    def user_message(self, text: str) -> Json:
        return {"role": "user", "parts": [{"text": text}]}

    def model_messages(self, text: str, calls: Sequence[ToolCall]) -> list[Json]:
        parts: list[Json] = [{"text": text}] if text else []
        for call in calls:
            parts.append({"functionCall": {"id": call.id, "name": call.name, "args": arguments_object(call.arguments)}})
        return [_model_content(parts)]

    def result_messages(self, answered: AnsweredCalls) -> list[Json]:
        parts = []
        for call, event in answered:
            result = {"name": call.name, "response": {"output" if event.ok else "error": result_text(event)}}
            if call.id:
                result["id"] = call.id
            parts.append({"functionResponse": result})
        return [{"role": "user", "parts": parts}]


def _model_content(parts: list[Json]) -> Json:
    return {"role": "model", "parts": parts or [{"text": EMPTY}]}


def _camel_case(fields: Json) -> Json:
    """Gemini's SDK spells keys in snake case, and its REST API in camel case."""
    respelled = {}
    for key, value in fields.items():
        if value is not None:
            first, *rest = key.split("_")
            respelled[first + "".join(word.title() for word in rest)] = value
    return respelled
