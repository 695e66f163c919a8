"""Each provider's wire format: tool calls out of its responses, and events into its tool results."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol

from ..values import Event, Json, ToolCall

Format = Literal["openai", "openai-responses", "anthropic", "gemini"]
Answered = list[tuple[ToolCall, Event]]
Label = Callable[[str], str]
"""Gives the id that a call has in the conversation, from the id that the server sent."""

_NOTHING = "(empty)"  # providers refuse an empty message, and a model cannot tell one from a fault


@dataclass
class Reply:
    """A response, in the same terms for every provider."""

    text: str
    calls: list[ToolCall]
    messages: list[Json] = field(default_factory=list)
    """The response as the next request repeats it, with any reasoning and signatures."""
    cut_off: bool = False
    refused: bool = False
    input_tokens: int = 0
    output_tokens: int = 0


class Dialect(Protocol):
    def read(self, response: Any, label: Label) -> Reply: ...
    def results(self, answered: Answered) -> list[Json]: ...
    def user(self, text: str) -> Json:
        return {"role": "user", "content": text}


class _Chat(Dialect):
    def read(self, response: Any, label: Label) -> Reply:
        choice = (response.get("choices") or [response])[0]
        message = choice.get("message", choice)
        if not message.keys() & {"role", "content", "tool_calls"} or _blocks(message.get("content"), "tool_use"):
            raise ValueError("it holds no chat message")
        cut_off = choice.get("finish_reason") == "length"
        given = message.get("tool_calls") or []
        calls, repeated = [], []
        for item in given:
            function = item.get("function") or item.get("custom") or {}
            arguments = function.get("arguments", function.get("input"))
            name = function.get("name") or "unnamed"
            call = ToolCall(label(item.get("id") or ""), name, _or_empty(arguments), cut_off and item is given[-1])
            calls.append(call)
            function = {"name": name, "arguments": _repeatable(arguments)}
            repeated.append(_only(item, "extra_content") | {"id": call.id, "type": "function", "function": function})
        text = _text(message.get("content")) or message.get("refusal") or ""
        said: Json = {"role": "assistant", "content": text or (None if calls else _NOTHING)}
        said |= _only(message, "reasoning_content", "reasoning_details") | ({"tool_calls": repeated} if calls else {})
        refused = bool(message.get("refusal")) or choice.get("finish_reason") == "content_filter"
        usage = response.get("usage")
        tokens = _total(usage, "prompt_tokens"), _total(usage, "completion_tokens")
        return Reply(text, calls, [said], cut_off, refused, *tokens)

    def results(self, answered: Answered) -> list[Json]:
        return [{"role": "tool", "tool_call_id": call.id, "content": _shown(event)} for call, event in answered]


class _Responses(Dialect):
    def read(self, response: Any, label: Label) -> Reply:
        if isinstance(response, list):
            response = {"output": response}
        if response.get("error"):
            raise ValueError("it reports an error")
        items = response["output"]
        stopped = (response.get("incomplete_details") or {}).get("reason")
        cut_off = response.get("status") == "incomplete"
        calls = []
        for item in _blocks(items, "function_call"):
            partial = item.get("status") == "incomplete" or (cut_off and item is items[-1])
            item["call_id"] = label(item.get("call_id") or "")
            calls.append(ToolCall(item["call_id"], item.get("name", ""), _or_empty(item.get("arguments")), partial))
            item["arguments"] = _repeatable(item.get("arguments"))
        parts = [part for message in _blocks(items, "message") for part in message["content"]]
        refusal = "".join(part["refusal"] for part in _blocks(parts, "refusal"))
        while items and items[-1].get("type") == "reasoning":  # refused unless what it led to follows
            items.pop()
        usage = response.get("usage")
        tokens = _total(usage, "input_tokens"), _total(usage, "output_tokens")
        refused = bool(refusal) or stopped == "content_filter"
        return Reply(_text(parts) or refusal, calls, items, cut_off, refused, *tokens)

    def results(self, answered: Answered) -> list[Json]:
        kind = "function_call_output"
        return [{"type": kind, "call_id": call.id, "output": _shown(event)} for call, event in answered]


class _Anthropic(Dialect):
    def read(self, response: Any, label: Label) -> Reply:
        if isinstance(response, list):
            response = {"content": response}
        content = response["content"]
        blocks = [{"type": "text", "text": content}] if isinstance(content, str) else content
        stopped = response.get("stop_reason")
        cut_off = stopped in ("max_tokens", "model_context_window_exceeded", "pause_turn")
        calls = []
        for block in _blocks(blocks, "tool_use"):
            partial = (cut_off or stopped == "refusal") and block is blocks[-1]
            block["id"] = label(block.get("id") or "")
            calls.append(ToolCall(block["id"], block.get("name", ""), _or_empty(block.get("input")), partial))
            block["input"] = json.loads(_repeatable(block.get("input")))
        kept = [block for block in blocks if block.get("type") != "text" or block["text"].strip()]
        said = {"role": "assistant", "content": kept or _NOTHING}
        usage = response.get("usage")
        read = _total(usage, "input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")
        return Reply(_text(blocks), calls, [said], cut_off, stopped == "refusal", read, _total(usage, "output_tokens"))

    def results(self, answered: Answered) -> list[Json]:
        blocks = [
            {"type": "tool_result", "tool_use_id": call.id, "content": _shown(event), "is_error": not event.ok}
            for call, event in answered
        ]
        return [{"role": "user", "content": blocks}]


class _Gemini(Dialect):
    def read(self, response: Any, label: Label) -> Reply:
        response = _camel(response)
        if not response.keys() & {"candidates", "promptFeedback", "content", "parts"}:
            raise ValueError("it holds no candidate")
        candidate = _camel((response.get("candidates") or [response])[0])
        parts = [_camel(part) for part in candidate.get("content", candidate).get("parts") or []]
        stopped = candidate.get("finishReason")
        cut_off = stopped in ("MAX_TOKENS", "MALFORMED_FUNCTION_CALL")
        calls = [
            ToolCall(call.get("id") or "", call.get("name", ""), call.get("args") or {}, cut_off and part is parts[-1])
            for part in parts
            if (call := part.get("functionCall"))
        ]
        text = _text([part for part in parts if not part.get("thought")])
        said = {"role": "model", "parts": parts or [{"text": _NOTHING}]}
        blocked = _camel(response.get("promptFeedback") or {}).get("blockReason")
        refused = bool(blocked) or not (cut_off or stopped in (None, "STOP"))
        usage = _camel(response.get("usageMetadata") or {})
        tokens = _total(usage, "promptTokenCount"), _total(usage, "candidatesTokenCount", "thoughtsTokenCount")
        return Reply(text, calls, [said], cut_off, refused, *tokens)

    def results(self, answered: Answered) -> list[Json]:
        parts = []
        for call, event in answered:
            result = {"name": call.name, "response": {"output" if event.ok else "error": _shown(event)}}
            parts.append({"functionResponse": result | ({"id": call.id} if call.id else {})})
        return [{"role": "user", "parts": parts}]

    def user(self, text: str) -> Json:
        return {"role": "user", "parts": [{"text": text}]}


_DIALECTS: dict[str, Dialect] = {
    "openai": _Chat(),
    "openai-responses": _Responses(),
    "anthropic": _Anthropic(),
    "gemini": _Gemini(),
}


def dialect(format: str) -> Dialect:
    if format not in _DIALECTS:
        raise ValueError(f"unknown format {format!r}; the formats are {', '.join(_DIALECTS)}")
    return _DIALECTS[format]


def read_reply(format: str, response: object, label: Label = str) -> Reply:
    speaker = dialect(format)
    if isinstance(response, str):
        role = "model" if format == "gemini" else "assistant"
        return Reply(response, [], [speaker.user(response or _NOTHING) | {"role": role}])
    try:
        return speaker.read(_plain(response), label)
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise ValueError(f"not a response in the {format} format: {response!r:.300}") from error


def tool_calls(format: Format, response: object) -> list[ToolCall]:
    """The calls in a response: an SDK's object or its JSON. Only a whole response shows which were cut off."""
    return read_reply(format, response).calls


def tool_results(format: Format, answered: Iterable[tuple[ToolCall, Event]]) -> list[Any]:
    """The messages that carry these events back to the model."""
    speaker, pairs = dialect(format), list(answered)
    return speaker.results(pairs) if pairs else []


def _plain(value: Any) -> Any:
    """A copy in the wire's spelling, made of dicts and lists."""
    if hasattr(value, "model_dump"):
        return value.model_dump(by_alias=True, exclude_none=True, warnings=False)
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return value


def _camel(fields: Json) -> Json:
    """Gemini's SDK spells keys in snake case, and its REST API in camel case."""
    spelled = ((key.split("_"), value) for key, value in fields.items() if value is not None)
    return {first + "".join(map(str.title, rest)): value for (first, *rest), value in spelled}


def _repeatable(arguments: object) -> str:
    """Arguments as the history may hold them: servers refuse a request that repeats broken JSON."""
    try:
        text = arguments if isinstance(arguments, str) else json.dumps(arguments)
        parsed = json.loads(text)
        json.dumps(parsed, allow_nan=False, ensure_ascii=False).encode()  # Python reads more than JSON allows
        return text if isinstance(parsed, dict) else "{}"
    except (ValueError, RecursionError):
        return "{}"


def _shown(event: Event) -> str:
    return (event.text if event.text.strip() else _NOTHING) if event.ok else f"{event.code}: {event.text}"


def _or_empty(arguments: object) -> object:
    return {} if arguments is None else arguments


def _blocks(content: object, kind: str) -> list[Json]:
    return [block for block in content if block.get("type") == kind] if isinstance(content, list) else []


def _text(content: str | list[Json] | None) -> str:
    return content if isinstance(content, str) else "".join(part.get("text") or "" for part in content or [])


def _only(fields: Json, *names: str) -> Json:
    return {name: fields[name] for name in names if fields.get(name)}


def _total(usage: Json | None, *names: str) -> int:
    return sum(int((usage or {}).get(name) or 0) for name in names)
