"""Finds the plain transcripts in JSON: loose messages, lists of messages, and objects that hold such a list."""

from functools import partial
from typing import Any

from turnkeep.entries import Setup
from turnkeep.logs import chat
from turnkeep.logs.collector import Collector
from turnkeep.logs.found import Found
from turnkeep.logs.values import as_dict, as_list, as_word, first
from turnkeep.messages import Json

_CONVERSATION_KEYS = ("conversation_id", "conversationId", "session_id", "sessionId", "thread_id", "chat_id")


def find(records: list[Any]) -> list[Found]:
    if any(chat.is_message(record) and chat.items_of(record) is None for record in records[:50]):
        groups: dict[str, list[Any]] = {}
        key = next(filter(None, map(_conversation_id, records)), "")
        for record in records:
            key = _conversation_id(record) or key
            groups.setdefault(key, []).append(record)
        records = [{"messages": items, "title": key} for key, items in groups.items()]
    bodies = [
        {"messages": record} if any(map(chat.is_message, as_list(record))) else as_dict(record) for record in records
    ]
    held = [(body, items) for body in bodies if (items := chat.items_of(body)) is not None]
    others = len(records) - len(held)
    return [
        Found(chat.format_of(body, items), _title(body, items), len(items), partial(_read, body, others))
        for body, items in held
    ]


def _conversation_id(record: Any) -> str:
    return as_word(first(as_dict(record), *_CONVERSATION_KEYS))


def _title(body: Json, items: list[Any]) -> str:
    return as_word(first(body, "title", "name")) or chat.opening(items)


def _read(body: Json, others: int, out: Collector) -> None:
    messages, tools = chat.read_request(body, out.left_out)
    out.left_out["records of the file without messages"] += others
    out.add(*([Setup(tools=tools)] if tools else []), *messages)
    answered = chat.is_response(body) or any(map(chat.is_message, as_list(body.get("output"))))
    if answered and (reply := chat.read_response(body, out.left_out)):
        out.add(reply)
    elif preferred := as_list(body.get("chosen")) or [item for item in [body.get("chosen")] if chat.is_message(item)]:
        out.add(*chat.read_items(preferred[-1:], out.left_out))
        out.left_out["other choices of reply"] += "rejected" in body
