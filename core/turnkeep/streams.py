"""Puts the chunks of a streamed chat completion together again."""

import json
from dataclasses import replace
from typing import Any

from turnkeep.messages import Json, Message, ToolCall, Usage


class StreamedReply:
    """The first choice of a stream. Servers differ, so what has an unexpected shape is passed over."""

    def __init__(self) -> None:
        self.finish_reason: str | None = None
        """None after the last chunk means that the stream was cut."""
        self._text: list[str] = []
        self._reasoning: list[str] = []
        self._calls: list[dict[str, str]] = []
        self._call_at: dict[int, dict[str, str]] = {}
        self._usage: Usage | None = None

    def add(self, chunk: Any) -> str:
        """Take a chunk, or a whole completion, as JSON or as the openai package gives it. Returns the new text."""
        if hasattr(chunk, "model_dump"):
            chunk = chunk.model_dump(warnings=False)
        usage = _get(chunk, "usage", dict)
        if prompt := _get(usage, "prompt_tokens", int):
            cached = _get(_get(usage, "prompt_tokens_details", dict), "cached_tokens", int)
            self._usage = Usage(prompt, _get(usage, "completion_tokens", int), cached)
        choice = next((each for each in _get(chunk, "choices", list) if not _get(each, "index", int)), None)
        delta = _get(choice, "delta", dict) or _get(choice, "message", dict)
        self.finish_reason = _get(choice, "finish_reason", str) or self.finish_reason
        self._reasoning.append(_get(delta, "reasoning_content", str) or _get(delta, "reasoning", str))
        for call in _get(delta, "tool_calls", list):
            self._add_call(call)
        if legacy := _get(delta, "function_call", dict):
            self._add_call({"function": legacy})
        parts = "".join(_get(part, "text", str) for part in _get(delta, "content", list))
        self._text.append(_get(delta, "content", str) or parts or _get(delta, "refusal", str))
        return self._text[-1]

    def message(self) -> Message:
        return Message(
            "assistant",
            "".join(self._text),
            calls=tuple(ToolCall(**call) for call in self._calls),
            reasoning="".join(self._reasoning) or None,
            usage=self._usage,
            finish_reason=self.finish_reason,
        )

    def so_far(self) -> Message:
        """The reply of a stream that was stopped. Half a call cannot be run, so it has none."""
        return replace(self.message(), calls=(), finish_reason="stopped")

    def _add_call(self, piece: Json) -> None:
        """Some servers give every call the index 0, or none, so a new id also starts a new call."""
        index, id, function = _get(piece, "index", int), _get(piece, "id", str), _get(piece, "function", dict)
        call, name = self._call_at.get(index), _get(function, "name", str)
        if call is None or (name and call["id"] and id not in ("", call["id"])):
            call = self._call_at[index] = {"id": "", "name": "", "arguments": ""}
            self._calls.append(call)
        call["id"] = call["id"] or id
        call["name"] = call["name"] or name
        whole = _get(function, "arguments", dict)
        call["arguments"] += json.dumps(whole, ensure_ascii=False) if whole else _get(function, "arguments", str)


def _get(item: Any, key: str, kind: type) -> Any:
    """The field if it is of this kind, and otherwise that kind's empty value."""
    value = item.get(key) if isinstance(item, dict) else None
    return value if isinstance(value, kind) else kind()
