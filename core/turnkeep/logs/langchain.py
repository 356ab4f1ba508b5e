"""LangChain's messages, from `messages_to_dict`, `dumpd` or `model_dump`. They are read as data and never loaded."""

from turnkeep.logs.openai_chat import TIME_KEYS
from turnkeep.logs.values import as_dict, as_list, as_word, dicts, first
from turnkeep.logs.words import role_of
from turnkeep.messages import Json

NAME = "LangChain"
_BESIDE = ("finish_reason", "stop_reason", "function_call", "tool_call_id", "reasoning_content", "refusal", *TIME_KEYS)


def matches(item: Json) -> bool:
    if "lc" in item:
        return "kwargs" in item and "messages" not in as_dict(item["kwargs"])
    if "role" in item:
        return "additional_kwargs" in item
    return ("data" in item or "content" in item) and (role_of(_class(item)) is not None or _class(item) == "chat")


def as_chat(item: Json) -> Json:
    fields = as_dict(first(item, "kwargs", "data")) or item
    extra, metadata = as_dict(fields.get("additional_kwargs")), as_dict(fields.get("response_metadata"))
    beside = {key: value for key, value in (metadata | extra).items() if key in _BESIDE}
    parsed = dicts(fields.get("tool_calls")) + dicts(fields.get("invalid_tool_calls"))
    written = dicts(extra.get("tool_calls"))  # the same calls again, with their arguments as the model wrote them
    return {**beside, **{key: value for key, value in fields.items() if value is not None}} | {
        "role": fields.get("role") or _class(item),
        "tool_calls": written if len(written) >= len(parsed) else parsed,
        "usage": fields.get("usage_metadata") or first(metadata, "token_usage", "tokenUsage", "usage"),
    }


def _class(item: Json) -> str:
    path = as_list(item.get("id")) or [item.get("type")]
    return as_word(path[-1]).removesuffix("Chunk").removesuffix("Message").lower()
