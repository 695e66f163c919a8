"""Gemini's format."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ..values import Json, ToolCall
from .errors import ModelError
from .images import image_of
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

_CUT_OFF_REASONS = ("MAX_TOKENS", "CONTINUATION")
_MALFORMED_REASONS = (
    "MALFORMED_FUNCTION_CALL",
    "MALFORMED_RESPONSE",
    "UNEXPECTED_TOOL_CALL",
    "TOO_MANY_TOOL_CALLS",
    "OTHER",
    "FINISH_REASON_UNSPECIFIED",
)
_NO_SIGNATURE = "skip_thought_signature_validator"  # Google's stand-in, for a call that Gemini did not sign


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
        if finish_reason == "MISSING_THOUGHT_SIGNATURE":
            raise ModelError("Gemini found a call without its thought signature; send its replies back unchanged")
        stopped_early = finish_reason not in (None, "STOP")
        cut_off = finish_reason in _CUT_OFF_REASONS
        malformed = finish_reason in _MALFORMED_REASONS
        text = joined_text([part for part in parts if not part.get("thought")])

        calls = []
        for part in parts:
            if call := part.get("functionCall"):
                partial = stopped_early and part is parts[-1]
                # Ids are optional here, so each call keeps the one that it came with, or none.
                calls.append(ToolCall(call.get("id") or "", call.get("name", ""), call.get("args") or {}, partial))

        prompt_blocked = _camel_case(response.get("promptFeedback") or {}).get("blockReason")
        reply_blocked = stopped_early and not (cut_off or malformed)
        usage = _camel_case(response.get("usageMetadata") or {})
        return Reply(
            text=text,
            calls=calls,
            format=self.name,
            native=[_model_content(parts)],
            cut_off=cut_off,
            refused=bool(prompt_blocked) or reply_blocked,
            commentary=any(part.get("thought") for part in parts) and not text.strip(),
            malformed=malformed,
            input_tokens=token_count(usage, "promptTokenCount"),
            output_tokens=token_count(usage, "candidatesTokenCount", "thoughtsTokenCount"),
            cache_read_tokens=token_count(usage, "cachedContentTokenCount"),
        )

    def user_message(self, text: str) -> Json:
        return {"role": "user", "parts": [{"text": text}]}

    def model_messages(self, text: str, calls: Sequence[ToolCall]) -> list[Json]:
        parts: list[Json] = [{"text": text}] if text else []
        for call in calls:
            parts.append({"functionCall": {"id": call.id, "name": call.name, "args": arguments_object(call.arguments)}})
        if calls:
            parts[-len(calls)]["thoughtSignature"] = _NO_SIGNATURE
        return [_model_content(parts)]

    def result_messages(self, answered: AnsweredCalls) -> list[Json]:
        parts: list[Json] = []
        for call, event in answered:
            result = {"name": call.name, "response": {"output" if event.ok else "error": result_text(event)}}
            if call.id:
                result["id"] = call.id
            parts.append({"functionResponse": result})
        for image in filter(None, (image_of(event) for _, event in answered)):
            parts.append({"inlineData": {"mimeType": image.media_type, "data": image.base64}})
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
