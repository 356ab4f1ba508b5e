"""A log, with what can be worked out from it under any settings: times, turns, tool pairs and readings."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from turnkeep.engine.reading import Ledger
from turnkeep.engine.tags import escape
from turnkeep.entries import Command, Entry, Setup
from turnkeep.messages import Message

STEP = timedelta(minutes=1)
"""The time between messages where the log gives none."""
_START = datetime(2000, 1, 1, tzinfo=UTC)
_NOT_IN_NAMES = re.compile(r"[\s<>|\\/]+")


class TurnMark(NamedTuple):
    cause: int
    """The message that caused the turn."""
    stop: int
    """How many steps come before the model's call."""
    question: str | None = None
    """Set where the message is only being tried, so that replays can tell one such turn from the next."""


class Transcript:
    def __init__(self) -> None:
        self.messages: list[Message] = []
        self.times: list[datetime] = []
        self.days: list[str] = []
        """Each message's date, or empty while the log has given no time."""
        self.first_timed: int | None = None
        self.steps: list[int | Setup | Command] = []
        """What the engine acts on, in order. A message stands as its id."""
        self.turns: list[TurnMark] = []
        """The last one is provisional while it is unanswered."""
        self.answered = 0
        """How many turns have their reply, and so never change."""
        self.ledger = Ledger()
        self.call_of: dict[int, tuple[int, int]] = {}
        """For each paired result, the message and the position of its call."""
        self.results: dict[int, list[int]] = {}
        self.settled = 0
        """How many messages are there for good. Past them there may be a question that is only being tried."""
        self._waiting: list[tuple[int, int]] = []
        self._sendable: list[Message] = []

    def append(self, entry: Entry) -> None:
        if isinstance(entry, Message):
            self._add(entry)
            self.settled = len(self.messages)
        elif isinstance(entry, Setup | Command):
            self.steps.append(entry)
            if len(self.turns) > self.answered:
                self.turns[-1] = self.turns[-1]._replace(stop=len(self.steps))

    @contextmanager
    def asking(self, question: str) -> Iterator[None]:
        """Hold a user message, one step after the last message, for the length of the block."""
        provisional, waiting = self.turns[self.answered :], self._waiting
        self._add(Message("user", question))
        self.turns[-1] = self.turns[-1]._replace(question=question)
        try:
            yield
        finally:
            for column in (self.messages, self.times, self.days, self.steps, self._sendable):
                column.pop()
            self.ledger.pop()
            self.turns[self.answered :], self._waiting = provisional, waiting

    def sendable(self, id: int, upto: int) -> Message:
        """A message as a request carries it, with only those of its calls that were answered before `upto`."""
        message = self._sendable[id]
        if not message.calls:
            return message
        answered = sorted(self.call_of[result][1] for result in self.results.get(id, ()) if result < upto)
        if len(answered) == len(message.calls):
            return message
        return replace(message, calls=tuple(message.calls[position] for position in answered))

    def _add(self, message: Message) -> None:
        id = len(self.messages)
        time = message.time or (self.times[-1] + STEP if id else _START)
        self.ledger.add(message, time)
        self.messages.append(message)
        self.times.append(time)
        if self.first_timed is None and message.time:
            self.first_timed = id
        self.days.append("" if self.first_timed is None else time.date().isoformat())
        self._sendable.append(self._pair(id, _cleaned(id, message)))
        self._mark_turn(id, message)

    def _pair(self, id: int, message: Message) -> Message:
        """Match a result to the nearest unanswered call since the last user message."""
        if message.role == "user":
            self._waiting = []
        elif message.calls:
            self._waiting += [(id, position) for position in reversed(range(len(message.calls)))]
        elif message.role == "tool":
            for caller, position in reversed(self._waiting):
                call = self._sendable[caller].calls[position]
                if message.call_id in (call.id, None, ""):
                    self._waiting.remove((caller, position))
                    self.call_of[id] = (caller, position)
                    self.results.setdefault(caller, []).append(id)
                    return replace(message, call_id=call.id)
        return message

    def _mark_turn(self, id: int, message: Message) -> None:
        self.steps.append(id)
        if message.role == "assistant":
            self.answered = len(self.turns)
        elif message.role != "tool" or id in self.call_of:
            self.turns[self.answered :] = [] if message.role == "system" else [TurnMark(id, len(self.steps))]
        elif len(self.turns) > self.answered:
            self.turns[-1] = self.turns[-1]._replace(stop=len(self.steps))


def _cleaned(id: int, message: Message) -> Message:
    """Escape the engine's own tags, and give names and call ids a form that providers accept."""
    text = escape(message.text)
    name = message.name and _NOT_IN_NAMES.sub("_", message.name)[:64]
    calls = tuple(
        call if call.id else replace(call, id=f"call_{id}_{position}")
        for position, call in enumerate(message.calls if message.role == "assistant" else ())
    )
    if (text, name, calls) == (message.text, message.name, message.calls):
        return message
    return replace(message, text=text, name=name, calls=calls)
