"""One chat call of an application, read from the bytes that it sent."""

import functools
import json
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any
from urllib.parse import unquote

from turnkeep.errors import InputError
from turnkeep.logs.openai_chat import split_message
from turnkeep.messages import Json, Message

SESSION_HEADER = "X-Turnkeep-Session"
_KEY_HEADERS = ("authorization", "api-key", "x-api-key", "x-goog-api-key")
_SHORTEST_KEY = 12
"""A shorter one is a placeholder such as "ollama", which a conversation may well mention."""
_LONGEST_NAME = 200
_REMEMBERED_CHARS = 2000
_KEPT_FIELDS = {"messages", "tools", "functions", "model", "tool_choice", "response_format", "stop", "reasoning_effort"}
"""With the numbers and switches. Other fields are not stored, since gateways take keys in them."""


@dataclass(frozen=True, slots=True)
class Call:
    request: Json
    """As it is stored: without the client's key, should its text hold that."""
    name: str
    """The session that its header names, if any."""
    user: str
    """The end user that its body names, if any. Calls for different users are never grouped."""
    keys: tuple[str, ...]
    time: datetime

    def __repr__(self) -> str:
        return f"<Call at {self.time}>"


def read_call(body: bytes, headers: Mapping[str, str], time: datetime) -> Call:
    """`headers` must ignore case."""
    keys = keys_in(headers)
    sent = read_body(without_keys(body, keys))
    request = {field: value for field, value in sent.items() if field in _KEPT_FIELDS or isinstance(value, int | float)}
    user = str(sent.get("user") or sent.get("safety_identifier") or "")
    name = unquote(headers.get(SESSION_HEADER, "")).strip()
    if len(name) > _LONGEST_NAME or not name.isprintable():
        raise InputError(f"{SESSION_HEADER} takes up to {_LONGEST_NAME} printable characters.")
    return Call(request, name, user, keys, time)


def messages_of(call: Call) -> list[Message]:
    """A client sends its whole history again with each call, so plain messages are read once and remembered."""
    return [message for item in call.request["messages"] for message in _read(item)]


def _read(item: Any) -> list[Message]:
    match item:
        case {"role": str(role), "content": str(text)} if len(item) == 2 and len(text) <= _REMEMBERED_CHARS:
            return _read_plain(role, text)
    return split_message(item)


@functools.lru_cache(20_000)
def _read_plain(role: str, text: str) -> list[Message]:
    return split_message({"role": role, "content": text})


def read_body(body: bytes) -> Json:
    try:
        sent = json.loads(body)
    except (ValueError, RecursionError):
        raise InputError("The request's body is not valid JSON.") from None
    if not isinstance(sent, dict) or not isinstance(sent.get("messages"), list) or not sent["messages"]:
        raise InputError("The request has no `messages`.")
    return sent


def keys_in(headers: Mapping[str, str]) -> tuple[str, ...]:
    return tuple(value.split()[-1] for header in _KEY_HEADERS if (value := headers.get(header, "").strip()))


def without_keys(data: bytes, keys: tuple[str, ...]) -> bytes:
    for key in keys:
        if len(key) >= _SHORTEST_KEY:
            data = data.replace(key.encode(), b"[key]")
    return data
