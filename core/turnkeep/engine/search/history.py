"""The index of a log's settled messages. What it holds for a message depends on that message and earlier ones alone."""

import math
import re
from collections.abc import Iterator
from datetime import datetime, timedelta

import numpy as np

from turnkeep.engine.search import passages
from turnkeep.engine.search.arrays import Column
from turnkeep.engine.search.corpus import Corpus
from turnkeep.engine.search.words import CUES, WORDS, fold, terms
from turnkeep.engine.transcript import Transcript
from turnkeep.messages import Message

_SITTING_GAP = timedelta(hours=3)
_STRETCH_MESSAGES = 30
_CHEAP_BYTES = 48
"""Being shorter than this earns a message nothing more."""
_EMBEDDED_BYTES = {"user": 3000, "assistant": 1200, "tool": 0, "system": 0}
"""How much of a long message gets vectors. Keywords cover all of it."""
_SHOWN = {kind: re.compile(patterns["shown"]) for kind, patterns in WORDS["answers"].items()}
_SPECIFIC = re.compile(r'(?<=[a-z] )(?!I\b)[A-Z]|[\d"“《]')
_NOT_IN_LABELS = re.compile(r"[^\w.'-]+")

STATEMENT = {
    "base": 0.15,
    "new_terms": 0.045,
    "first_person": 0.035,
    "specific": 0.02,
    "asks": -0.06,
    "opens_sitting": 0.05,
    "graded": 0.04,
    "bare": -0.2,
    "length": -0.11,
}
"""What each of a message's traits adds to its score, whatever the question."""


class History:
    def __init__(self, transcript: Transcript) -> None:
        self.transcript = transcript
        self.corpus = Corpus()
        self.labels: list[str] = []
        """Each message's speaker, as a retrieved line names them."""
        self.names: dict[str, int] = {}
        """Each person's folded name, and each first name, with the first message that bears it."""
        self.times = Column(np.float64)
        self.speakers = Column(np.int32)
        """The first message with the same name, or -1."""
        self.from_user = Column(np.bool_)
        self.has_text = Column(np.bool_)
        self.personal = Column(np.bool_)
        """The user tells something about themselves."""
        self.sittings = Column(np.intp)
        self.stretches = Column(np.intp)
        """Sittings, with the long ones divided."""
        self.asks = Column(np.float32)
        self.statement = Column(np.float32)
        self.shows = {kind: Column(np.bool_) for kind in _SHOWN}
        self._sitting = self._stretch = self._sitting_start = 0

    def catch_up(self) -> None:
        for id in range(len(self.corpus), self.transcript.settled):
            self._add(id, self.transcript.messages[id])

    def pauses(self, id: int, time: datetime) -> bool:
        """Whether a message with this id and time starts a new sitting."""
        return id > 0 and abs(time - self.transcript.times[id - 1]) > _SITTING_GAP

    def answers(self, id: int) -> bool:
        """Whether a message is the reply to a question."""
        message, before = self.transcript.messages[id], self.transcript.messages[id - 1]
        return bool(self.asks.first(id)[-1]) and message.role != before.role and bool(message.text.strip())

    def fragments(self, id: int) -> Iterator[tuple[int, str]]:
        """The texts that stand for a message among the vectors, each with its passage."""
        message, span = self.transcript.messages[id], self.corpus.span(id)
        if len(span) == 1 and message.role != "tool":
            yield from ((span.start, text) for text in passages.fragments(message.text))
            return
        room = _EMBEDDED_BYTES[message.role] if message.text else 0
        for number in span:
            passage = self.corpus.passages[number]
            if (room := room - passages.size(passage)) < 0:
                return
            texts = passages.fragments(passage) if message.role == "user" else [passage.strip()]
            yield from ((number, text) for text in texts if text)

    def _add(self, id: int, message: Message) -> None:
        text = "" if message.role == "system" or self.transcript.ledger.readings[id].command else message.full_text
        pieces = (passages.rows if message.role == "tool" else passages.passages)(text) if text.strip() else []
        folded = [fold(piece) for piece in pieces]
        found = [terms(piece) for piece in folded]
        self._place(id)
        traits = self._traits(id, text, folded, found)
        self.statement.extend([sum(STATEMENT[name] * value for name, value in traits.items())])
        self.asks.extend([traits["asks"]])
        for kind, pattern in _SHOWN.items():
            self.shows[kind].extend([any(map(pattern.search, folded))])
        self.speakers.extend([self._meet(id, message)])
        self.from_user.extend([message.role == "user"])
        self.personal.extend([message.role == "user" and len(folded) == 1 and _tells_of_self(folded[0])])
        self.has_text.extend([bool(pieces)])
        self.labels.append(self._label(id, message))
        self.corpus.add(pieces, found)

    def _meet(self, id: int, message: Message) -> int:
        name = fold(message.name or "").replace("_", " ").strip()
        if not name or message.role not in ("user", "assistant") or name == message.role:
            return -1
        first = self.names.setdefault(name, id)
        self.names.setdefault(name.split()[0], first)
        return first

    def _place(self, id: int) -> None:
        time = self.transcript.times[id]
        if self.pauses(id, time):
            self._sitting, self._sitting_start = self._sitting + 1, id
        self._stretch += id > 0 and (id - self._sitting_start) % _STRETCH_MESSAGES == 0
        self.times.extend([time.timestamp()])
        self.sittings.extend([self._sitting])
        self.stretches.extend([self._stretch])

    def _traits(self, id: int, text: str, folded: list[str], found: list[list[str]]) -> dict[str, float]:
        """Signs that a message tells something, and its cost. A long one is judged by its opening or by a row."""
        reading = self.transcript.ledger.readings[id]
        opening, size = "".join(folded[:2]), len(self.corpus.passages)
        sent = passages.size(text) / (max(1, len(found)) if self.transcript.messages[id].role == "tool" else 1)
        new = sum(not self.corpus.keywords.frequency(term, size) for term in set(found[0] if found else ()))
        return {
            "base": 1,
            "new_terms": math.log1p(min(new, 8)),
            "first_person": math.log1p(min(len(CUES["first_person"].findall(opening)), 4)),
            "specific": bool(_SPECIFIC.search(text, 0, len(opening))),
            "asks": "?" in opening,
            "opens_sitting": id - self._sitting_start < 2,
            "graded": reading.grade != "C",
            "bare": reading.bare and passages.size(text) <= _CHEAP_BYTES,
            "length": math.log(4 + min(max(sent, _CHEAP_BYTES), passages.SHORT_BYTES) / 4) - 2,
        }

    def _label(self, id: int, message: Message) -> str:
        name = message.speaker
        if id in self.transcript.call_of:
            caller, position = self.transcript.call_of[id]
            name = self.transcript.messages[caller].calls[position].name
        name = _NOT_IN_LABELS.sub(" ", name).strip()[:64] or message.role
        return f"tool {name}" if message.role == "tool" and name != "tool" else name


def _tells_of_self(folded: str) -> bool:
    return bool(CUES["first_person"].search(folded)) and not CUES["asks"].search(folded)
