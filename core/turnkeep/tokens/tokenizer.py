"""A vocabulary, and the framing that a chat model adds around messages."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from turnkeep.messages import Json, content_text
from turnkeep.tokens.schema import describe_tools

_CALL_FRAMING = 8
_TOOLS_FRAMING = 9
_MARKER = "\n[… {:,} characters cut …]\n"


@dataclass(frozen=True, slots=True)
class Tokenizer:
    """The default framing is OpenAI's published rule."""

    name: str
    count: Callable[[str], int]
    per_message: int = 3
    per_name: int = 1
    per_request: int = 3
    lines_add_up: bool = False
    """It always splits between a newline and a letter or a tag, so such lines can be counted apart."""

    def count_message(
        self, message: Mapping[str, Any], image_tokens: int = 500, count: Callable[[str], int] | None = None
    ) -> int:
        """Count a message in OpenAI chat form. `count` can stand in for `self.count` with a cached one."""
        count = count or self.count
        total = self.per_message + count(message["role"]) + count(content_text(message))
        if isinstance(content := message.get("content"), list):
            total += image_tokens * sum("text" not in part for part in content)
        if message.get("name") and message["role"] != "tool":
            total += self.per_name + count(message["name"])
        for call in message.get("tool_calls") or ():
            total += _CALL_FRAMING + count(call["function"]["name"]) + count(call["function"]["arguments"])
        return total + count(message.get("reasoning_content") or "")

    def count_tools(self, tools: Sequence[Json]) -> int:
        return _TOOLS_FRAMING + self.count(describe_tools(tools)) if tools else 0

    def count_request(self, request: Mapping[str, Any], image_tokens: int = 500) -> int:
        messages = sum(self.count_message(message, image_tokens) for message in request["messages"])
        return self.per_request + messages + self.count_tools(request.get("tools") or ())

    def clip(self, text: str, limit: int, size: int | None = None) -> str:
        """Cut the middle out of a text of `size` tokens until it fits. Cuts fall between characters, not tokens."""
        size = self.count(text) if size is None else size
        clipped, kept = text, len(text)
        while size > limit and kept:
            kept = max(0, min(kept - 2, kept * (limit - 4) // size))
            head, tail = text[: (kept + 1) // 2], text[len(text) - kept // 2 :]
            clipped = head + _MARKER.format(len(text) - kept) + tail if kept else "[…]"
            size = self.count(clipped)
        return clipped
