"""A list of messages in any vendor's shape, and the object around it: a request, a response or a dataset's record."""

from collections import Counter
from itertools import groupby
from typing import Any

from turnkeep.errors import InputError
from turnkeep.logs import anthropic, langchain, responses, sharegpt
from turnkeep.logs.collector import merged
from turnkeep.logs.content import read_content
from turnkeep.logs.openai_chat import CONTENT_KEYS, ROLE_KEYS, TIME_KEYS, read_tools, split_message
from turnkeep.logs.times import day_comes_first
from turnkeep.logs.values import as_dict, as_list, decoded, dicts, first
from turnkeep.logs.words import role_of
from turnkeep.messages import Json, Message

NAME = "OpenAI chat"
_LIST_KEYS = ("messages", "traj", "conversations", "conversation", "input", "contents", "chat_messages", "history")
_SYSTEM_KEYS = ("system", "instructions", "system_prompt", "system_instruction", "systemInstruction")
_SHAPES = (langchain, sharegpt, responses)


def is_message(item: Any) -> bool:
    if not isinstance(item, dict):
        return False
    if any(key in item for key in ROLE_KEYS):
        return "role" in item or any(key in item for key in CONTENT_KEYS)
    typed = "call_id" in item or item.get("type") == "reasoning"
    return typed or ("from" in item and "value" in item) or langchain.matches(item)


def items_of(body: Json) -> list[Any] | None:
    """The messages that an object holds, or None if it is not the kind that holds any."""
    for key in _LIST_KEYS:
        held = decoded(body.get(key))
        items = as_list(as_dict(held).get("messages", held))
        if len(items) == 1 and isinstance(items[0], list):  # LangChain's callbacks get a batch of one
            items = items[0]
        if any(map(is_message, items)) or (key == "messages" and items):
            return items
    if any(map(is_message, as_list(body.get("data")))):
        return responses.oldest_first(body["data"]) if body.get("object") == "list" else as_list(body["data"])
    if isinstance(body.get("input"), str) and _is_responses_body(body):
        return [{"role": "user", "content": body["input"]}]
    return [] if is_response(body) and "role" not in body else None


def is_response(body: Json) -> bool:
    chosen = dicts(first(body, "choices", "candidates"))
    return bool(chosen) or body.get("object") == "response" or ("stop_reason" in body and body.get("type") == "message")


def format_of(body: Json, items: list[Any]) -> str:
    sample = dicts(items[:50])
    for shape in _SHAPES:
        if any(shape.matches(item) and is_message(item) for item in sample):
            return str(shape.NAME)
    if anthropic.matches(body, sample):
        return anthropic.NAME
    typed = any(item.get("type") == "message" for item in sample)
    return responses.NAME if typed or _is_responses_body(body) else NAME


def opening(items: list[Any]) -> str:
    """The first words of the user."""
    chats = map(_as_chat, dicts(items[:8]))
    users = (chat for chat in chats if role_of(first(chat, *ROLE_KEYS)) == "user")
    return next(filter(None, (read_content(first(chat, *CONTENT_KEYS)).text for chat in users)), "")


def read_request(body: Json, left_out: Counter[str]) -> tuple[list[Message], tuple[Json, ...]]:
    """The messages, led by the system text, and the tools."""
    settings = as_dict(first(body, "config", "input")) | body
    items = items_of(body) or []
    posing = [item["content"] for item in items if _is_definition(item)]
    listed = as_list(decoded(first(settings, "tools", "functions"))) or posing
    tools = read_tools(listed)
    left_out["tools that the provider runs"] += max(0, len(listed) - len(tools))
    messages = read_items([item for item in items if not _is_definition(item)], left_out, _is_responses_body(body))
    system = read_content(first(settings, *_SYSTEM_KEYS)).text
    if system and not (messages and (messages[0].role, messages[0].text) == ("system", system)):
        messages.insert(0, Message("system", system))
    return messages, tools


def read_items(items: list[Any], left_out: Counter[str], pieces: bool = False) -> list[Message]:
    """With `pieces`, or among Responses items, assistant items in a row are one reply."""
    day_first = day_comes_first(first(item, *TIME_KEYS) for item in dicts(items))
    messages: list[Message] = []
    for number, item in enumerate(items, 1):
        if isinstance(item, list) and len(item) == 2 and role_of(item[0]):
            item = {"role": item[0], "content": item[1]}
        if not isinstance(item, dict) or not item.keys() & {*ROLE_KEYS, *CONTENT_KEYS, "type", "from", "lc", "value"}:
            left_out["items that are not messages"] += 1
            continue
        pieces = pieces or (responses.matches(item) and not langchain.matches(item))
        chat = _as_chat(item)
        parallel = len(messages[-1].calls) if messages and sharegpt.matches(item) else 0
        try:
            for one in sharegpt.spread(chat, parallel):
                messages += split_message(one, day_first)
        except InputError as error:
            raise InputError(f"Message {number:,}: {error}") from None
        left_out["unreadable timestamps"] += bool(first(chat, *TIME_KEYS) and not messages[-1].time)
    if not pieces:
        return messages
    runs = [(role, list(run)) for role, run in groupby(messages, lambda message: message.role)]
    return [message for role, run in runs for message in ([merged(run)] if role == "assistant" else run)]


def _is_responses_body(body: Json) -> bool:
    return body.get("object") == "response" or ("input" in body and ("model" in body or "instructions" in body))


def _as_chat(item: Json) -> Json:
    return next((shape.as_chat(item) for shape in _SHAPES if shape.matches(item)), item)


def _is_definition(item: Any) -> bool:
    """Langfuse's LangChain handler appends each tool's definition to the input, as a message."""
    if as_dict(item).get("role") != "tool" or "tool_call_id" in item:
        return False
    content = as_dict(decoded(item.get("content")))
    return "function" in content or ("name" in content and bool(content.keys() & {"parameters", "input_schema"}))
