"""Loose access to decoded JSON. A log may hold anything anywhere, so a value of the wrong type reads as empty."""

import json
import math
from collections.abc import Callable
from typing import Any

from turnkeep.errors import InputError
from turnkeep.logs import limits
from turnkeep.messages import Json, well_formed


def as_dict(value: Any) -> Json:
    return value if isinstance(value, dict) else {}


def as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def dicts(value: Any) -> list[Json]:
    return [item for item in as_list(value) if isinstance(item, dict)]


def as_word(value: Any) -> str:
    """A name, id or type."""
    return str(value) if isinstance(value, str | int) and not isinstance(value, bool) else ""


def as_text(value: Any) -> str:
    """A string as it is, and any other value as JSON."""
    if value is None or isinstance(value, str):
        return value or ""
    return json.dumps(kept(value), ensure_ascii=False)


def as_count(value: Any) -> int:
    if isinstance(value, str) and value.isdecimal() and len(value) < 13:
        return int(value)
    return int(value) if isinstance(value, int | float) and 0 <= value < 1e12 else 0


def first(record: Json, *keys: str) -> Any:
    """The value of the first of `keys` that holds one."""
    for key in keys:
        if (value := record.get(key)) is not None and value != "":
            return value
    return None


def decoded(value: Any) -> Any:
    """The value inside a string that holds JSON, however often it was encoded. Anything else stays as it is."""
    inner = value
    while isinstance(inner, str) and inner.lstrip()[:1] in ("{", "[", '"'):
        try:
            inner = json.loads(inner, strict=False)
        except (ValueError, RecursionError):
            return value
    return inner


def kept(value: Any, clean: Callable[[str], str] = well_formed, depth: int = 0) -> Any:
    """A copy that can be stored and sent: its text is well formed and its nesting is within the limit."""
    if isinstance(value, str):
        return clean(value)
    if isinstance(value, float) and not math.isfinite(value):
        return None
    if depth > limits.NESTING:
        raise InputError(f"A value is nested more than {limits.NESTING} levels deep, which is the limit.")
    if isinstance(value, dict):
        return {clean(key): kept(item, clean, depth + 1) for key, item in value.items()}
    return [kept(item, clean, depth + 1) for item in value] if isinstance(value, list) else value
