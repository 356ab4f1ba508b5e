"""The life of a user's rules, constraints, preferences and identity: stated, repeated, replaced and revoked."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from typing import NamedTuple

from turnkeep.engine.reading import revocation
from turnkeep.engine.reading.book import Book
from turnkeep.engine.reading.cues import Cue, fold, table
from turnkeep.engine.reading.revocation import Said
from turnkeep.engine.reading.sentences import Sentence, is_request
from turnkeep.engine.reading.statements import KINDS, Statement
from turnkeep.facts import Ending, Fact

_JUST_SAID, _CHANGED, _CONDITIONAL, _LASTING = (
    Cue("rules", name) for name in ("just_said", "changed", "conditional", "lasting")
)
_DIRECTIVE, _KIN = Cue("statements", "directive"), Cue("statements", "kin")
_ONE_AT_A_TIME = ("name", "home", "work")
_COMPARED = 60
"""How many of the latest statements of each sort a new sentence is compared with."""


class Held(NamedTuple):
    fact: Fact
    kind: str
    said: Said


class Standing:
    def __init__(self, book: Book) -> None:
        self._book = book
        self._rules: list[Held] = []
        self._others: list[Held] = []
        self._identity: dict[tuple[str, str], Held] = {}

    def revoke(self, sentence: Sentence) -> str:
        """End what a user's sentence takes back, and return the words that did so."""
        own = sentence.own.strip()
        if not own or not (self._rules or self._others) or (sentence.asks and not is_request(sentence)):
            return ""
        if cue := _JUST_SAID.match(own):
            targets = [held for held in self._live() if held.fact.sources[-1] >= self._book.id - 2][-1:]
            said = None
        elif cue := revocation.cue(own):
            said = Said.of(sentence.folded)
            targets = self._named(sentence, said) or self._pointed_at(own)
        else:
            return ""
        for held in targets:
            self._end(held, said)
        return cue[0] if targets else ""

    def add(self, statement: Statement) -> None:
        book, kind, folded = self._book, KINDS[statement.kind], fold(statement.text)
        said = Said.of(folded)
        same = [held for held in self._live() if held.fact.field == kind.field and _repeats(held, folded, said)]
        old = [] if same else self._replaced(statement.kind, folded, said)
        fact = book.draft(
            kind.field,
            statement.text,
            confirmed=True,
            persistent=kind.persistent,
            priority=kind.priority,
            supersedes=tuple(held.fact.id for held in old),
            expires=_expiry(folded, book.time) if statement.kind == "rule" else None,
        )
        book.state(fact, same[0].fact if same else None)
        for held in old:
            self._end(held, said, fact)
        self._hold(Held(fact, statement.kind, said))

    def _hold(self, held: Held) -> None:
        self._book.push(self._rules if held.kind == "rule" else self._others, held)
        if held.kind in _ONE_AT_A_TIME:
            self._book.put(self._identity, (held.fact.speaker, held.kind), held)

    def _live(self) -> list[Held]:
        book = self._book
        recent = (*self._others[-_COMPARED:], *self._rules[-_COMPARED:])
        return [held for held in recent if held.fact.id not in book.endings and held.fact.speaker == book.speaker]

    def _named(self, sentence: Sentence, said: Said) -> list[Held]:
        """The statements that a revoking sentence is about, and that it goes against."""
        scored = [
            (len(said.terms & held.said.terms) + len(aspects), held)
            for held in self._live()
            if held.fact.sources[-1] < self._book.id and held.kind not in _ONE_AT_A_TIME
            if (aspects := said.aspects & held.said.aspects) or said.terms & held.said.terms
            if (
                revocation.ends_rule(sentence, held.said)
                if held.kind == "rule"
                else revocation.ends_circumstance(sentence, held.said, held.fact.text)
            )
        ]
        best = max((score for score, _ in scored), default=0)
        return [held for score, held in scored if score == best or said.aspects & held.said.aspects]

    def _pointed_at(self, own: str) -> list[Held]:
        """The rules meant by "that rule" or "all my rules"."""
        rules = [held for held in self._live() if held.kind == "rule" and held.fact.sources[-1] < self._book.id]
        which = revocation.points_at(own) if rules else ""
        return (
            ([held for held in rules if held.said.aspects] or rules)[-1:]
            if which == "latest"
            else rules
            if which
            else []
        )

    def _replaced(self, kind: str, folded: str, said: Said) -> list[Held]:
        if kind in _ONE_AT_A_TIME:
            old = self._identity.get((self._book.speaker, kind))
            fresh = old and old.fact.id not in self._book.endings and old.fact.sources[-1] < self._book.id
            return [old] if old and fresh and (kind != "work" or _CHANGED.search(folded)) else []
        earlier = [held for held in self._live() if held.fact.sources[-1] < self._book.id]
        return [held for held in earlier if held.kind not in _ONE_AT_A_TIME and _conflict(held, kind, folded, said)]

    def _end(self, held: Held, said: Said | None, successor: Fact | None = None) -> None:
        """End a statement and its repeats. The other half of "answer in French and keep it short" lives on."""
        book = self._book
        origin = book.origins.get(held.fact.id, held.fact.id)
        for other in (held, *self._live()):
            if book.origins.get(other.fact.id, other.fact.id) == origin:
                book.end(other.fact, Ending("superseded" if successor else "revoked", book.id, successor))
        for text in _untouched(held.fact.text, said) if said and held.kind == "rule" else ():
            rest = replace(held.fact, id=book.draft("constraints", text).id, text=text, supersedes=())
            self._hold(Held(book.state(rest), "rule", Said.of(fold(text))))


def _repeats(held: Held, folded: str, said: Said) -> bool:
    return (said == held.said and bool(said.terms)) or folded == fold(held.fact.text)


def _conflict(held: Held, kind: str, folded: str, said: Said) -> bool:
    old = held.said
    if kind == held.kind == "rule" and said.aspects & old.aspects:
        if _CONDITIONAL.search(folded) or _CONDITIONAL.search(fold(held.fact.text)):
            return False
        return bool(said.terms & old.terms) if said.negative != old.negative else not said.negative
    if said.terms and said.terms == old.terms:
        return said.negative != old.negative
    if (kind == "rule") != (held.kind == "rule") or bool(_KIN.search(folded)) != bool(
        _KIN.search(fold(held.fact.text))
    ):
        return False
    numbers = frozenset(term for term in said.terms ^ old.terms if term[0].isdigit())
    if len(numbers) >= 2 and said.terms - numbers == old.terms - numbers != frozenset():
        return True
    shared = len(said.terms & old.terms)
    turned = bool(_CHANGED.search(folded)) and (said.negative != old.negative or kind == held.kind == "preference")
    return turned and shared * 2 >= max(len(said.terms), len(old.terms), 1)


def _untouched(text: str, said: Said) -> Sequence[str]:
    """The parts of a rule that are orders of their own, and about something else."""
    parts = [(part, Said.of(fold(part))) for part in revocation.PART_BREAK.split(text)]
    orders = [(part, its) for part, its in parts if (its.terms or its.aspects) and _DIRECTIVE.search(fold(part))]
    kept = [part for part, its in orders if not (its.terms & said.terms or its.aspects & said.aspects)]
    return kept if len(kept) < len(orders) else ()


def _expiry(folded: str, time: datetime) -> datetime | None:
    if not (span := _LASTING.search(folded)):
        return None
    hours = next((hours for unit, hours in table("rules")["hours"].items() if unit in span[0]), 24)
    return time + timedelta(hours=hours * int(span["count"] or 1)) if time.year < 9000 else None
