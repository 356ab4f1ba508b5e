"""Gathers one conversation. Every result that it keeps answers a call, and whatever it leaves out is counted."""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace

from turnkeep.entries import Entry, Recorded, Setup
from turnkeep.errors import InputError
from turnkeep.logs import limits
from turnkeep.logs.values import kept
from turnkeep.messages import Message, ToolCall, well_formed


class Collector:
    def __init__(self) -> None:
        self.entries: list[Entry] = []
        self.left_out: Counter[str] = Counter()
        self._messages = 0
        self._waiting: list[ToolCall] = []
        """Unanswered calls since the last user message. The last is the next to be answered."""

    def add(self, *entries: Entry) -> None:
        for entry in entries:
            if isinstance(entry, Message):
                self._add_message(entry)
            elif isinstance(entry, Setup):
                tools = entry.tools and tuple(kept(tool, _composed) for tool in entry.tools)
                self.entries.append(replace(entry, system=kept(entry.system, _composed), tools=tools))
            elif isinstance(entry, Recorded):
                self.entries.append(replace(entry, request=kept(entry.request, _composed)))
            else:
                self.entries.append(entry)

    def _add_message(self, message: Message) -> None:
        if (size := len(message.full_text)) > limits.MESSAGE_CHARACTERS:
            raise InputError(
                f"Message {self._messages + 1:,} has {size:,} characters, "
                f"and the limit is {limits.MESSAGE_CHARACTERS:,}. Shorten it."
            )
        if not (message.text.isascii() and (message.name or "").isascii()):
            message = replace(message, text=_composed(message.text), name=message.name and _composed(message.name))
        if message.role == "user":
            self._waiting = []
        elif message.calls:
            message = replace(message, calls=tuple(self._named(message.calls)))
            self._waiting += reversed(message.calls)
        elif message.role == "tool":
            if not (call := self._answered_by(message)):
                self.left_out["tool results without a call"] += 1
                return
            message = replace(message, call_id=call.id)
        self.entries.append(message)
        self._messages += 1

    def _named(self, calls: Iterable[ToolCall]) -> Iterable[ToolCall]:
        for position, call in enumerate(calls):
            yield ToolCall(call.id or f"call_{self._messages}_{position}", call.name, _composed(call.arguments))

    def _answered_by(self, result: Message) -> ToolCall | None:
        """The nearest unanswered call with the result's id. Without an id, the tool's name decides, then the order."""
        nearest = range(len(self._waiting) - 1, max(-1, len(self._waiting) - 1 - limits.OPEN_CALLS), -1)
        if result.call_id:
            at = next((n for n in nearest if self._waiting[n].id == result.call_id), None)
        else:
            at = next((n for n in nearest if self._waiting[n].name == result.name), nearest[0] if nearest else None)
        return None if at is None else self._waiting.pop(at)


def merged(pieces: Sequence[Message]) -> Message:
    """One message from the items or lines that a format splits it into. Each piece may repeat the usage."""
    if len(pieces) == 1:
        return pieces[0]
    return replace(
        pieces[0],
        text="\n\n".join(piece.text for piece in pieces if piece.text),
        calls=tuple(call for piece in pieces for call in piece.calls),
        parts=tuple(part for piece in pieces for part in piece.parts),
        reasoning="\n\n".join(piece.reasoning for piece in pieces if piece.reasoning) or None,
        failed=any(piece.failed for piece in pieces),
        usage=next((piece.usage for piece in reversed(pieces) if piece.usage), None),
        finish_reason=next((piece.finish_reason for piece in reversed(pieces) if piece.finish_reason), None),
    )


def _composed(text: str) -> str:
    """An accent that was saved as a character of its own, as macOS does, reads like any other."""
    return unicodedata.normalize("NFC", well_formed(text))
