"""The image that `read` can give, on its way to a model."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace

from ..values import Event

# The base64 of a PNG, JPEG, GIF or WebP file, as a whole JSON string or the end of a data URL.
_PIXELS = re.compile(r'(?<=[",])(?:iVBORw0KGg|/9j/|R0lGOD|UklGR)[A-Za-z0-9+/]*=*(?=")')
_STAND_IN = "." * 6400  # about the 1,600 tokens to which providers scale an image down


@dataclass(frozen=True)
class Image:
    media_type: str
    base64: str

    @property
    def url(self) -> str:
        return f"data:{self.media_type};base64,{self.base64}"


def image_of(event: Event) -> Image | None:
    """None also for a repeated event, which has the image's type but not its pixels."""
    image = event.data.get("image") or {}
    return Image(image["media_type"], image["base64"]) if image.get("base64") else None


def without_pixels(event: Event) -> Event:
    if (image := image_of(event)) is None:
        return event
    return replace(event, data=event.data | {"image": {"media_type": image.media_type}})


def as_counted(request: str) -> str:
    """A request's JSON, with each image at the size that it takes in a context window."""
    return _PIXELS.sub(_STAND_IN, request)
