"""Facts kept: of the rules and key values stated so far and still live, those that a turn's request holds."""

import re
from dataclasses import dataclass
from typing import NamedTuple

from turnkeep.analysis.matching import fold, request_text
from turnkeep.analysis.run import Run
from turnkeep.facts import Fact
from turnkeep.trace import Section, Trace, Turn

_DISTINCT_CHARS = 5
"""A shorter value, such as "$5", turns up by chance, so it counts only in its own sentence or beside its subject."""


class KeptFact(NamedTuple):
    fact: Fact
    held: bool
    section: Section | None
    """Where the statement itself is. None when it is absent, or when only other words carry its values."""


@dataclass(frozen=True, slots=True)
class Kept:
    facts: tuple[KeptFact, ...]
    """In the order in which they were stated. The same under all settings, but for `held` and `section`."""

    @property
    def total(self) -> int:
        return len(self.facts)

    @property
    def held(self) -> int:
        return sum(item.held for item in self.facts)

    @property
    def lost(self) -> list[Fact]:
        return [item.fact for item in self.facts if not item.held]


def facts_kept(run: Run, turn: int = -1) -> Kept:
    if not len(run):
        return Kept(())
    built = run.turn(turn)
    return kept_in(built, run.transcript.ledger.live(built.trace.message + 1))


def kept_in(turn: Turn, facts: list[Fact]) -> Kept:
    """Which of some facts a turn's request holds."""
    trace, text = turn.trace, request_text(turn.request)
    whole = {slot.message: slot.section for slot in trace.slots if slot.limit is None}
    digests: dict[str, Section] = {item.id: "summary" for item in trace.summary.items}
    digests.update({item.id: "memory" for item in trace.memory.items})
    found = []
    for fact in facts:
        section = next((whole[id] for id in fact.sources[:1] if id in whole), None) or digests.get(fact.id)
        held = section is not None or fold(fact.text) in text or _holds_values(fact, text)
        found.append(KeptFact(fact, held, section or (_place(fact, trace) if held else None)))
    return Kept(tuple(found))


def _holds_values(fact: Fact, text: str) -> bool:
    """A key value is kept when all its values are there whole: "$45" is not in "$450"."""
    if fact.field != "key_data" or not fact.values:
        return False
    values = [fold(value) for value in fact.values]
    if not all(value in text for value in values):
        return False
    if max(map(len, values)) < _DISTINCT_CHARS and not (fact.subject and fold(fact.subject) in text):
        return False
    return all(re.search(rf"(?<![0-9a-z]){re.escape(value)}(?![0-9a-z]|[.,]\d)", text) for value in values)


def _place(fact: Fact, trace: Trace) -> Section | None:
    if any(id in trace.retrieval.sources for id in fact.sources):
        return "retrieved"
    return next((slot.section for slot in trace.slots if slot.message in fact.sources), None)
