"""Finds the plain transcripts in JSON: loose messages, lists of messages, and objects that hold such a list."""

from functools import partial
from typing import Any

from turnkeep.entries import Setup
from turnkeep.logs import chat
from turnkeep.logs.collector import Collector
from turnkeep.logs.found import Found
from turnkeep.logs.replies import read_any_reply
from turnkeep.logs.values import as_dict, as_list, as_word, first
from turnkeep.messages import Json

_CONVERSATION_KEYS = ("conversation_id", "conversationId", "session_id", "sessionId", "thread_id", "chat_id")
_SAMPLE = 50
"""How many records decide what kind of file it is."""
_REPLY_KEYS = ("output", "response", "completion", "chosen", "preferred_output")


def find(records: list[Any]) -> list[Found]:
    if any(chat.is_message(record) and chat.items_of(record) is None for record in records[:_SAMPLE]):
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
    formats = (chat.format_of(body, items) for body, items in held[:_SAMPLE])
    format = next((name for name in formats if name != chat.NAME), chat.NAME)
    return [Found(format, _title(body, items), len(items), partial(_read, body, others)) for body, items in held]


def _conversation_id(record: Any) -> str:
    return as_word(first(as_dict(record), *_CONVERSATION_KEYS))


def _title(body: Json, items: list[Any]) -> str:
    return as_word(first(body, "title", "name")) or chat.opening(items)


def _read(body: Json, others: int, out: Collector) -> None:
    messages, tools = chat.read_request(body, out.left_out)
    out.left_out["records of the file without messages"] += others
    out.add(*([Setup(tools=tools)] if tools else []), *messages)
    given: Any = (
        body
        if chat.is_response(body) or any(map(chat.is_message, as_list(body.get("output"))))
        else first(body, *_REPLY_KEYS)
    )
    if len(as_list(given)) > 1 and "chosen" in body:
        given = given[-1]  # a preference set repeats the prompt in each answer
    reply = read_any_reply(given, out.left_out)
    if reply and not (messages and messages[-1].role == "assistant" and messages[-1].text == reply.text):
        out.add(reply)
    out.left_out["other choices of reply"] += bool(first(body, "rejected", "non_preferred_output"))
