"""Whether a request holds a text: a substring after NFKC, case and whitespace folding, and never by meaning."""

import unicodedata
from collections.abc import Iterator, Mapping
from typing import Any

from turnkeep.engine.tags import escape
from turnkeep.messages import Json, content_text

APART = " \0 "
"""Joins pieces of text so that no phrase matches across two of them."""


def fold(text: str) -> str:
    """The form in which texts are compared. The engine escapes its own tags, so both sides are escaped."""
    plain = text if text.isascii() else unicodedata.normalize("NFKC", text)
    return " ".join(escape(plain).casefold().split())


def message_text(message: Mapping[str, Any]) -> str:
    """All that a model reads in a message in OpenAI chat form. Calls read as in `Message.full_text`."""
    calls = (f"{call['function']['name']}({call['function']['arguments']})" for call in message.get("tool_calls") or ())
    return "\n".join(filter(None, [content_text(message), *calls, message.get("reasoning_content")]))


def tools_text(request: Json) -> str:
    """The names, descriptions and values in a request's tool definitions."""
    return APART.join(_strings(request.get("tools") or []))


def request_text(request: Json) -> str:
    """A whole request, folded."""
    return fold(APART.join([tools_text(request), *map(message_text, request["messages"])]))


def _strings(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, Mapping):
        for key, item in value.items():
            if key == "properties" and isinstance(item, Mapping):
                yield from item
            yield from _strings(item)
    elif isinstance(value, list | tuple):
        for item in value:
            yield from _strings(item)
