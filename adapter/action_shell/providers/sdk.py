"""Clients of the providers' own SDKs, which do the retrying and backing off."""

from __future__ import annotations

import importlib
import os
from typing import Any

_RETRIES = 4
_NO_KEY = "none"  # the SDKs insist on a key, even for a local server that needs none


def sdk_client(package: str, class_name: str, base_url: str | None, *, key_follows: bool = False) -> Any:
    """Imports the SDK only now, because it is an optional extra."""
    try:
        sdk = importlib.import_module(package)
    except ModuleNotFoundError as error:
        raise ImportError(f"this model needs the {package} package: pip install {package}") from error
    prefix = package.upper()
    has_key = os.environ.get(f"{prefix}_API_KEY") or os.environ.get(f"{prefix}_AUTH_TOKEN")
    other_server = base_url or os.environ.get(f"{prefix}_BASE_URL")
    api_key = _NO_KEY if key_follows or (other_server and not has_key) else None
    try:
        return getattr(sdk, class_name)(base_url=base_url, api_key=api_key, max_retries=_RETRIES)
    except getattr(sdk, f"{class_name}Error") as error:
        raise ValueError(str(error)) from error
