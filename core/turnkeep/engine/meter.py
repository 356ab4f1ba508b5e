"""Token counts and clipped messages for one log, each made once."""

import functools
import json
from dataclasses import replace
from typing import Any

from turnkeep.messages import Message, ToolCall
from turnkeep.tokens import Tokenizer

_SHORTEST_TEXT_TOKENS = 4


class Meter:
    def __init__(self, tokenizer: Tokenizer) -> None:
        self.tokenizer = tokenizer
        self.text = functools.lru_cache(200_000)(tokenizer.count)
        """Counts a text that will come up again, such as a line of a block."""
        self.clip_text = functools.lru_cache(4096)(self._clip_text)
        self._clip_call = functools.lru_cache(1024)(self._shorten_call)

    def message(self, message: Message, image_tokens: int) -> int:
        """Count a message as it is sent, with its framing."""
        return self.tokenizer.count_message(message.to_openai(), image_tokens, self.text)

    def clip(self, message: Message, limit: int, image_tokens: int) -> Message:
        """Shorten a message towards `limit` tokens. Its attachments and reasoning go only if nothing else helps."""
        sizes = [self.text(message.text), *(self.text(call.arguments) for call in message.calls)]
        room = limit - (self.message(message, image_tokens) - sum(sizes))
        if room < _SHORTEST_TEXT_TOKENS * len(sizes) and (any(p.content for p in message.parts) or message.reasoning):
            note = "".join(f"\n[{part.label} cut]" for part in message.parts if part.content)
            return self.clip(replace(message, text=message.text + note, parts=(), reasoning=None), limit, image_tokens)
        each = max(_SHORTEST_TEXT_TOKENS, fair_share(sizes, room))
        calls = tuple(self._clip_call(call, each) for call in message.calls)
        return replace(message, text=self.clip_text(message.text, each), calls=calls)

    def _clip_text(self, text: str, limit: int) -> str:
        return self.tokenizer.clip(text, limit, self.text(text))

    def _shorten_call(self, call: ToolCall, limit: int) -> ToolCall:
        """Shorten the long strings inside the arguments, so that they stay valid JSON."""
        if self.text(call.arguments) <= limit:
            return call
        try:
            shapes = [json.loads(call.arguments), {"cut": call.arguments}]
        except (ValueError, RecursionError):
            shapes = [{"cut": call.arguments}]
        for shape in shapes:
            each = limit
            while each >= 12:
                arguments = json.dumps(self._shorten(shape, each), ensure_ascii=False)
                if self.tokenizer.count(arguments) <= limit:
                    return replace(call, arguments=arguments)
                each = each * 3 // 4
        return replace(call, arguments="{}")

    def _shorten(self, value: Any, limit: int, depth: int = 0) -> Any:
        if depth > 50:
            return "[…]"
        if isinstance(value, dict):
            return {key: self._shorten(item, limit, depth + 1) for key, item in value.items()}
        if isinstance(value, list):
            return [self._shorten(item, limit, depth + 1) for item in value]
        return self.clip_text(value, limit) if isinstance(value, str) and len(value) > limit else value


def fair_share(sizes: list[int], room: int) -> int:
    """The highest limit at which the sizes, each cut to it, fit the room. Small ones stay whole."""
    for done, size in enumerate(sorted(sizes)):
        if size * (len(sizes) - done) > room:
            return room // (len(sizes) - done)
        room -= size
    return max(sizes, default=0)
