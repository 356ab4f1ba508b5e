"""A model's reply, from a vendor's response body or from whatever a tracing tool kept of it."""

from collections import Counter
from dataclasses import replace
from typing import Any

from turnkeep.logs import chat, responses
from turnkeep.logs.collector import merged
from turnkeep.logs.openai_chat import read_message, read_reply
from turnkeep.logs.times import read_time
from turnkeep.logs.usage import read_usage
from turnkeep.logs.values import as_dict, as_list, as_text, decoded, dicts, first
from turnkeep.messages import Json, Message

_MESSAGE_KEYS = {"tool_calls", "toolCalls", "content", "parts", "completion"}


def read_any_reply(given: Any, left_out: Counter[str]) -> Message | None:
    value = decoded(given)
    body = as_dict(value)
    if generations := as_list(body.get("generations")):  # LangChain's LLMResult
        generation = as_dict((as_list(generations[0]) or generations)[0])
        value = body = as_dict(generation.get("message")) or {"role": "assistant", "text": generation.get("text")}
    if choices := dicts(first(body, "choices", "candidates")):
        left_out["other choices of reply"] += len(choices) - 1
        return read_reply(body) if "choices" in body else _candidate(body, choices[0])
    if body.get("object") == "response" or any(map(chat.is_message, as_list(body.get("output")))):
        reply = _joined(dicts(body.get("output")), left_out)
        usage, time = read_usage(body.get("usage")), read_time(body.get("created_at"))
        return reply and replace(reply, usage=usage, finish_reason=responses.finish_reason(body) or None, time=time)
    items = dicts(as_list(value) or [body.get("message", value)])
    if any(map(chat.is_message, items)):
        return _joined(items, left_out)
    if fields := _without_role(body, items):
        return _joined([fields | {"role": "assistant"}], left_out)
    return Message("assistant", as_text(value if isinstance(value, str) else given)) if value else None


def _joined(items: list[Json], left_out: Counter[str]) -> Message | None:
    replies = [message for message in chat.read_items(items, left_out) if message.role == "assistant"]
    return merged(replies) if replies else None


def _candidate(response: Json, candidate: Json) -> Message:
    """Gemini's form of a choice."""
    usage, finish = (
        first(response, "usageMetadata", "usage_metadata"),
        first(candidate, "finishReason", "finish_reason"),
    )
    return read_message(candidate | {"role": "assistant", "usage": usage, "finish_reason": finish})


def _without_role(body: Json, items: list[Json]) -> Json:
    """A reply that was logged as only its calls, its fields or its blocks. Any other JSON is what the model wrote."""
    if items and all("tool.name" in item for item in items):
        return {"tool_calls": [{"name": item["tool.name"], "args": item.get("tool.args")} for item in items]}
    if items and all("toolName" in item or item.get("type") == "function" for item in items):
        return {"tool_calls": items}
    if body.keys() & _MESSAGE_KEYS:
        return {"content": body.get("completion")} | body
    return (
        {"content": items}
        if items and all(item.get("type") in ("text", "tool_use", "thinking") for item in items)
        else {}
    )
