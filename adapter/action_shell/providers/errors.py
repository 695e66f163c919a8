"""How a provider says that a request failed, and which failures mean that the conversation is too long."""

from __future__ import annotations

import re

from ..values import Json

_OVERFLOW_WORDINGS = (
    r"context[ _](length|window|size)[ _]exceeded",  # OpenAI's code, and many others'
    r"exceeds? (the |this )?(model's )?(available |maximum )?context",  # OpenAI, Anthropic, llama.cpp, Ollama
    r"maximum (context|prompt|model) length",  # OpenAI, OpenRouter, DeepSeek, vLLM, Mistral, xAI
    r"(prompt|input) (is )?too long",  # Anthropic, Bedrock, Ollama
    r"request_too_large",  # Anthropic, for a request of too many bytes
    r"input token count.{0,40} exceeds the maximum",  # Gemini
    r"input tokens exceed the configured limit",  # OpenAI
    r"reduce the length of the messages",  # Groq
    r"(greater|longer) than the (model's )?context length",  # LM Studio, SGLang
    r"exceeded model token limit",  # Moonshot
)
_OVERFLOW = re.compile("|".join(_OVERFLOW_WORDINGS), re.IGNORECASE)
_BAD_REQUEST = (400, 422)
_UNUSABLE_CONTENT = (*_BAD_REQUEST, 415)
_TOO_LARGE = 413
_RATE_LIMITED = 429
_BUSY = (_RATE_LIMITED, 502, 503, 504, 529)  # not 500, with which llama.cpp refuses an image


class ModelError(ValueError):
    """A provider's report that it could not answer, such as an error inside a response with status 200."""


def is_overflow(error: BaseException) -> bool:
    """Whether a shorter conversation might succeed. No status code says so, and each provider has its own words."""
    status = _status(error)
    if status == _RATE_LIMITED:  # a limit on tokens a minute can be worded much like one on the window
        return False
    return status == _TOO_LARGE or bool(_OVERFLOW.search(f"{getattr(error, 'code', '')} {error}"))


def may_be_about_images(error: BaseException) -> bool:
    """Whether a request might succeed without its images. Many servers only say that it is malformed."""
    if _status(error) == _TOO_LARGE:
        return True
    if _status(error) in _BUSY:  # its words may name a limit on images, or a vision model
        return False
    names_images = re.search(r"\b(image|multi-?modal|vision)", str(error), re.IGNORECASE)
    return not is_overflow(error) and (_status(error) in _UNUSABLE_CONTENT or bool(names_images))


def _status(error: BaseException) -> object:
    return getattr(error, "status_code", None) or getattr(error, "code", None)


def raise_if_reported(fields: Json) -> None:
    """Gateways send their status before the model has answered, so a failure can only go in the body."""
    error = fields.get("error")
    if not error:
        return
    if isinstance(error, dict) and error.get("message"):
        # OpenRouter keeps the words of the provider behind it under `metadata`.
        details = [error.get("code") or error.get("type"), error.get("metadata")]
        error = " ".join([str(error["message"]), *(f"({detail})" for detail in details if detail)])
    raise ModelError(f"the provider reported an error: {error}")


def objects_to(error: Exception, field: str) -> bool:
    """Whether a server turned a request down because of this field."""
    return getattr(error, "status_code", None) in _BAD_REQUEST and field in str(error)
