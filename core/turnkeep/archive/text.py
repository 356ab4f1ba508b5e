"""JSON text that any database and any file can hold, and the hashes that name content."""

import hashlib
import json
from typing import Any

from turnkeep.errors import InputError

_encode = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode


def to_json(value: Any) -> str:
    """NUL, which PostgreSQL refuses, and lone surrogates, which UTF-8 refuses, both become escapes."""
    try:
        text = _encode(value)
    except (TypeError, ValueError, RecursionError) as error:
        raise InputError(f"Only JSON values can be stored: {error}.") from None
    return text if text.isascii() else text.encode("utf-8", "backslashreplace").decode()


def content_hash(text: str) -> str:
    return hashlib.sha256(text.encode("utf-8", "surrogatepass")).hexdigest()[:32]
