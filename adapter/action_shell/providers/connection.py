"""Requests through an SDK's client, with a key that is renewed when it expires and kept out of errors."""

from __future__ import annotations

import threading
import traceback
from collections.abc import Callable
from typing import Any

from .errors import ModelError
from .wire import WireFormat, plain_copy, read_response

Key = str | Callable[[], str]
Request = Callable[[Any], object]
"""Makes one request through the client that it is given."""

_KEY_REFUSED = (401, 403)
_SHORTEST_SECRET = 8  # local servers take stand-ins such as "none", which are also ordinary words
_HIDDEN = "[key]"


class Connection:
    """One may be shared by runs on several threads."""

    def __init__(self, client: Any, wire: WireFormat, key: Key | None) -> None:
        self._client = client
        self._wire = wire
        self._ask_for_key = key if callable(key) else None
        self._keys: list[str] = []
        """Each key that has been used. The last is the current one."""
        self._lock = threading.Lock()
        if key is not None and not callable(key):
            self._use(key)

    def send(self, request: Request) -> object:
        try:
            return self._checked(self._send_with_fresh_key(request))
        except Exception as error:
            whole = "".join(traceback.format_exception(error))
            if self._hide_keys(whole) == whole:
                raise
            message = self._hide_keys(f"{type(error).__name__}: {error}")
        raise ModelError(message)  # outside the handler, so that the first error is not attached to it

    def _send_with_fresh_key(self, request: Request) -> object:
        if self._ask_for_key is None:
            return request(self._client)
        with self._lock:
            if not self._keys:
                self._use(self._ask_for_key())
            client, key = self._client, self._keys[-1]
        try:
            return request(client)
        except Exception as error:
            if getattr(error, "status_code", None) not in _KEY_REFUSED:
                raise
            with self._lock:
                if self._keys[-1] == key:  # otherwise another thread has renewed it
                    self._use(self._ask_for_key())
                if self._keys[-1] == key:
                    raise
        return request(self._client)

    def _use(self, key: object) -> None:
        text = key.strip() if isinstance(key, str) else ""  # one from a file or a program ends in a newline
        if not (text and text.isascii() and text.isprintable()):
            raise ValueError("api_key must be one line of ASCII text, or a function that returns one")
        self._client = self._client.with_options(api_key=text)
        self._keys.append(text)

    def _checked(self, response: object) -> object:
        if isinstance(response, str):
            # The SDKs hand over a body that is not JSON as text, which would pass for a final answer.
            raise ModelError(f"the server's answer is not JSON; check the base URL: {self._hide_keys(response)!r:.300}")
        shown = repr(plain_copy(response))
        if (hidden := self._hide_keys(shown)) != shown:
            try:  # an error inside it must be raised here, where the keys are known
                read_response(self._wire, response)
            except ModelError:
                raise
            except ValueError:
                raise ModelError(f"not a response in the {self._wire.name} format: {hidden:.300}") from None
        return response

    def _hide_keys(self, text: str) -> str:
        own = [getattr(self._client, name, None) for name in ("api_key", "auth_token")]
        keys = {key.strip() for key in [*self._keys, *own] if isinstance(key, str)}
        for key in sorted(keys, key=len, reverse=True):
            if len(key) >= _SHORTEST_SECRET:
                text = text.replace(key, _HIDDEN)
        return text
