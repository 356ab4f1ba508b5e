"""Lines up a re-sent history with the transcript that is known so far.

An application sends its history again with every call, and may have trimmed, clipped, summarised or added to it.
The newest known message that a request carries is its anchor. What follows the anchor is new. What precedes it is
either known, or was put there by the application and is no part of the conversation.
"""

from bisect import bisect_left
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass

from turnkeep.entries import Entry, Recorded, Setup
from turnkeep.logs.openai_chat import read_messages, read_tools
from turnkeep.messages import Json, Message

_SAME_OPENING = 24
"""Characters that a clipped message must share with the whole one."""


def fingerprint(message: Message) -> Hashable:
    """Equal for a message and its re-sent copy, which may have lost its time, usage, reasoning or outer spaces."""
    return message.role, message.text.strip(), message.call_id or "", *[call.id or call.name for call in message.calls]


@dataclass(frozen=True, slots=True)
class Alignment:
    ids: tuple[int | None, ...]
    """For each sent message, its id in the transcript; None if it is new or the application's own."""
    altered: frozenset[int]
    """Positions whose text differs from the transcript's, as when a result was clipped."""
    new: tuple[int, ...]
    """Positions of the messages that the transcript should gain. Empty for a retry."""
    resumes: int
    """How many of the transcript's messages the request comes after: all of them if it continues the transcript,
    fewer if a reply is asked for again or a message was edited, and 0 if the two share nothing."""

    @property
    def injected(self) -> tuple[int, ...]:
        """Positions of what the application made up: summaries, retrieved text, a changed system prompt."""
        new = set(self.new)
        return tuple(position for position, id in enumerate(self.ids) if id is None and position not in new)


class History:
    """A transcript, indexed so that aligning a request takes time in proportion to the request alone."""

    def __init__(self, entries: Iterable[Entry] = ()) -> None:
        self.messages: list[Message] = []
        self._prints: list[Hashable] = []
        self._ids: dict[Hashable, list[int]] = {}
        self._system: str | None = None
        self._tools: tuple[Json, ...] = ()
        self.extend(entries)

    def extend(self, entries: Iterable[Entry]) -> None:
        for entry in entries:
            if isinstance(entry, Message):
                if entry.role == "system" and not self.messages:
                    self._system = entry.text
                self._prints.append(fingerprint(entry))
                self._ids.setdefault(self._prints[-1], []).append(len(self.messages))
                self.messages.append(entry)
            elif isinstance(entry, Setup):
                self._system = self._system if entry.system is None else entry.system
                self._tools = self._tools if entry.tools is None else entry.tools

    def align(self, sent: Sequence[Message]) -> Alignment:
        prints = [fingerprint(message) for message in sent]
        spoken = [position for position, message in enumerate(sent) if message.role != "system"]
        ids: list[int | None] = [None] * len(sent)
        anchor, at = self._anchor([prints[position] for position in spoken])
        self._match_back(sent, prints, spoken[: anchor + 1], at, ids)
        rest = spoken[anchor + 1 :]
        while anchor >= 0 and len(rest) > 1 and at + 1 < len(self.messages) and self._stands_for(sent[rest[0]], at + 1):
            at += 1
            ids[rest.pop(0)] = at
        if not self.messages:
            rest = list(range(spoken[-1] + 1 if spoken else len(sent)))
        elif anchor < 0:
            rest = rest[max((n for n, position in enumerate(rest) if sent[position].role == "user"), default=0) :]
        for position, message in enumerate(sent):
            if message.role == "system" and (known := self._ids.get(prints[position])):
                ids[position] = known[-1]
        altered = [
            position for position, id in enumerate(ids) if id is not None and self._prints[id] != prints[position]
        ]
        return Alignment(tuple(ids), frozenset(altered), tuple(rest), at + 1)

    def entries_for(self, request: Json, source: str, sent: Sequence[Message] | None = None) -> list[Entry]:
        """What a log gains from a chat request: a changed setup, the new messages, and the request itself.

        Pass them to `extend` once they are stored. `sent` is the request's messages, if they are already read.
        """
        sent = read_messages(request["messages"]) if sent is None else sent
        alignment = self.align(sent)
        new = [sent[position] for position in alignment.new]
        if not new and alignment.resumes < len(self.messages):
            new = [message for message in sent if message.role == "user"][-1:]  # it was answered, and is asked again
        tools = read_tools(request.get("tools"))
        setup = Setup(self._changed_system(sent), None if tools == self._tools else tools)
        return [*([] if setup == Setup() else [setup]), *new, Recorded(request, source)]

    def _changed_system(self, sent: Sequence[Message]) -> str | None:
        """Text that is added to the system prompt, such as a summary, is the application's way of remembering."""
        if self._system is None or not sent or sent[0].role != "system" or self._system.strip() in sent[0].text:
            return None
        return sent[0].text

    def _anchor(self, prints: Sequence[Hashable]) -> tuple[int, int]:
        """The position and the id of the newest known message. Among repeats, the longest run before it decides."""
        at = max((self._ids[key][-1] for key in prints if key in self._ids), default=-1)
        best, longest = -1, 0
        for position in reversed(range(len(prints) if at >= 0 else 0)):
            if longest > position + 1:
                break
            run = 0
            while run <= min(position, at) and prints[position - run] == self._prints[at - run]:
                run += 1
            if run and run >= longest:
                best, longest = position, run
        return best, at

    def _match_back(
        self, sent: Sequence[Message], prints: Sequence[Hashable], positions: list[int], at: int, ids: list[int | None]
    ) -> None:
        for position in reversed(positions):
            known = self._ids.get(prints[position], [])
            earlier = bisect_left(known, at + 1)
            if not known and at >= 0 and _resembles(sent[position], self.messages[at]):
                ids[position], at = at, at - 1
            elif earlier:
                ids[position], at = known[earlier - 1], known[earlier - 1] - 1
            elif known:
                ids[position] = known[-1]

    def _stands_for(self, message: Message, id: int) -> bool:
        """Right after the anchor, a reply is the known reply however the application rewrote it."""
        return message.role == self.messages[id].role == "assistant" or _resembles(message, self.messages[id])


def _resembles(sent: Message, known: Message) -> bool:
    """Whether one is the other clipped, masked, or wrapped in a template."""
    if sent.role != known.role:
        return False
    if sent.call_id and known.call_id:
        return sent.call_id == known.call_id
    if sent.calls or known.calls:
        return [call.name for call in sent.calls] == [call.name for call in known.calls]
    text, whole = sent.text.strip(), known.text.strip()
    opening = max(_SAME_OPENING, len(text) // 3)
    clipped = opening <= len(text) < 0.9 * len(whole) and text[:opening] == whole[:opening]
    return clipped or (bool(text) and text in whole)
