"""ShareGPT: `from` and `value`. Calls are JSON inside a string, and results follow them in order, without ids."""

from turnkeep.logs.values import as_list, as_word, decoded, dicts
from turnkeep.logs.words import plain
from turnkeep.messages import Json

NAME = "ShareGPT"


def matches(item: Json) -> bool:
    return "from" in item or (is_call(item) and "role" in item)


def is_call(item: Json) -> bool:
    return plain(as_word(item.get("from", item.get("role")))[:40]) in ("functioncall", "toolcall")


def as_chat(item: Json) -> Json:
    value = item.get("value", item.get("content", item.get("text")))
    if not is_call(item):
        return item | {"role": item["from"], "content": value}
    thought, _, text = value.rpartition("</think>") if isinstance(value, str) else ("", "", value)
    written = decoded(text)
    if calls := dicts(as_list(written) or [written]):
        reasoning = thought.replace("<think>", "").strip()
        return item | {"role": "assistant", "content": None, "tool_calls": calls, "reasoning": reasoning}
    return item | {"role": "assistant", "content": None, "tool_calls": [{"arguments": value}]}


def spread(result: Json, calls: int) -> list[Json]:
    """Parallel calls share one observation, which is a list with a result for each."""
    results = as_list(decoded(result.get("content"))) if calls > 1 else []
    return [result | {"content": one} for one in results] if results and len(results) == calls else [result]
