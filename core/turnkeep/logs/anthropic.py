"""Anthropic's messages. Their blocks are in the shared vocabulary of `content`, so only the sign is here."""

from turnkeep.logs.values import as_word, dicts
from turnkeep.messages import Json

NAME = "Anthropic"
_BLOCKS = ("tool_use", "tool_result", "thinking", "redacted_thinking", "server_tool_use", "document")


def matches(body: Json, items: list[Json]) -> bool:
    blocks = (block for item in items for block in dicts(item.get("content")))
    return "system" in body or any(as_word(block.get("type")) in _BLOCKS or "source" in block for block in blocks)
