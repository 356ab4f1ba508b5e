"""The lines of messages that read the same on every turn. Most hits are such, so a replay seldom builds a line."""

from typing import NamedTuple

from turnkeep.engine import tags
from turnkeep.engine.meter import Meter
from turnkeep.engine.search.history import History


class Pick(NamedTuple):
    id: int
    text: str
    line: str
    tokens: int
    superseded_by: int | None = None
    brought_by: int | None = None
    """The hit that it came with, as its answer or in its chain."""


class PlainLines:
    def __init__(self, history: History, meter: Meter, chunk_tokens: int) -> None:
        self._history, self._meter, self._chunk_tokens = history, meter, chunk_tokens
        self._short: dict[int, Pick | None] = {}
        self._plain: dict[int, Pick | None] = {}
        self._checked = 0

    def catch_up(self) -> None:
        """A new message may correct or revoke any earlier one."""
        if self._checked != (settled := len(self._history.corpus)):
            self._checked, self._plain = settled, {}

    def get(self, id: int) -> Pick | None:
        """The line of a short message that nothing in the log has corrected, qualified or revoked."""
        if id not in self._plain:
            if id not in self._short:
                self._short[id] = self._whole(id)
            ledger = self._history.transcript.ledger
            touched = any(ledger.chain(id, self._checked)) or ledger.withdrawn(id, self._checked)
            self._plain[id] = None if touched else self._short[id]
        return self._plain[id]

    def pick(self, id: int, text: str) -> Pick:
        line = tags.line(f"{self._history.labels[id]}: {text}")
        return Pick(id, text, line, self._meter.text(line))

    def _whole(self, id: int) -> Pick | None:
        corpus = self._history.corpus
        if len(span := corpus.span(id)) != 1:
            return None
        pick = self.pick(id, corpus.passages[span.start])
        return None if pick.tokens > self._chunk_tokens > 0 else pick
