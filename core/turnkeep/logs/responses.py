"""OpenAI Responses: typed items. One reply is several of them, and a result names its call by `call_id`."""

from typing import Any

from turnkeep.logs.openai_chat import ROLE_KEYS
from turnkeep.logs.values import as_count, as_dict, as_word, dicts
from turnkeep.logs.words import role_of
from turnkeep.messages import Json

NAME = "OpenAI Responses"


def matches(item: Json) -> bool:
    return item.keys().isdisjoint(ROLE_KEYS) and bool(as_word(item.get("type")))


def as_chat(item: Json) -> Json:
    kind = as_word(item["type"])
    if kind.endswith(("_output", "_result")):
        return {"role": "tool", "content": [item | {"type": "tool_result"}]}
    if kind == "function_call" or (kind.endswith("_call") and "call_id" in item):
        return {"role": "assistant", "tool_calls": [item]}
    return {"role": "user" if kind.startswith("input_") else "assistant", "content": [item]}


def oldest_first(listing: list[Any]) -> list[Any]:
    """The API lists items newest first unless asked otherwise, and the listing does not say which it did."""
    items = dicts(listing)
    times = [time for item in items if (time := as_count(item.get("created_at")))]
    paired = [as_word(item.get("type")) for item in items if "call_id" in item]
    roles = [role for item in items if (role := role_of(item.get("role")))] or ["user"]
    if times and times[0] != times[-1]:
        forward = times[0] < times[-1]
    elif paired:
        forward = not paired[0].endswith("_output")
    else:
        forward = roles[0] == "system" or (roles[0], roles[-1]) == ("user", "assistant")
    return listing if forward else listing[::-1]


def finish_reason(response: Json) -> str:
    return as_word(as_dict(response.get("incomplete_details")).get("reason")) or as_word(response.get("status"))
