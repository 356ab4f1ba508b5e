"""A phrase to look for, and the messages of a log that say it."""

import bisect
import re
from dataclasses import dataclass
from typing import NamedTuple
from weakref import WeakKeyDictionary

from turnkeep.analysis.matching import fold
from turnkeep.analysis.run import Run
from turnkeep.engine.transcript import Transcript
from turnkeep.errors import InputError
from turnkeep.facts import Fact

_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|(?<=[。！？])|\n")
_PHRASE_CHARS = 160
_folded: WeakKeyDictionary[Transcript, list[str]] = WeakKeyDictionary()


class Mention(NamedTuple):
    message: int
    turn: int
    """A user message or tool result belongs to the turn that it causes, and a reply to the next."""


@dataclass(frozen=True, slots=True)
class Phrase:
    text: str
    folded: str
    messages: frozenset[int]
    """Every message that says it, in the whole log."""

    @classmethod
    def find(cls, text: str, transcript: Transcript) -> "Phrase":
        if not (folded := fold(text)):
            raise InputError("The text to look for is empty.")
        saying = frozenset(id for id, message in enumerate(_folded_messages(transcript)) if folded in message)
        return cls(text.strip(), folded, saying)

    def within(self, text: str) -> bool:
        return self.folded in fold(text)

    def facts(self, transcript: Transcript, upto: int) -> list[Fact]:
        """The statements before `upto` that hold the phrase, and so could carry it in memory or the summary."""
        stated = (fact for id in sorted(self.messages) if id < upto for fact in transcript.ledger.stated(id))
        return [fact for fact in stated if self.within(fact.text)]


def turn_of(message: int, run: Run) -> int:
    """The first turn that could see a message. For a last reply, that is the turn still to come."""
    return bisect.bisect_left(run.transcript.turns, message, key=lambda mark: mark.cause) + 1


def sentences(text: str) -> list[str]:
    return [part.strip() for part in _SENTENCE_END.split(text) if re.search(r"\w", part)]


def phrases_of(message: int, transcript: Transcript) -> list[str]:
    """What is worth tracing in a message, best first: its statements, their values, then its longest sentences."""
    text, facts = transcript.messages[message].full_text, transcript.ledger.stated(message)
    longest = sorted(sentences(text), key=len, reverse=True)[:3] or [text]
    offered = [*(fact.text for fact in facts), *(value for fact in facts for value in fact.values), *longest]
    whole = fold(text)
    return [phrase for phrase in dict.fromkeys(map(_shortened, offered)) if phrase and fold(phrase) in whole]


def _shortened(text: str) -> str:
    return text.strip() if len(text) <= _PHRASE_CHARS else text[:_PHRASE_CHARS].strip().rsplit(" ", 1)[0]


def _folded_messages(transcript: Transcript) -> list[str]:
    """Each is folded once. A question that is only being tried is not kept."""
    known = _folded.get(transcript, [])
    known = known + [fold(message.full_text) for message in transcript.messages[len(known) :]]
    _folded[transcript] = known[: transcript.settled]
    return known
