"""Telling which thing a value belongs to.

A false link presents a true value as stale, so a value changes a thing only when it names the same thing, or when the
speaker says that it is a correction.
"""

import re
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from turnkeep.engine.reading.book import Book
from turnkeep.engine.reading.cues import Cue, fold
from turnkeep.engine.reading.values import Mention, Value, magnitude
from turnkeep.engine.reading.words import naming, terms
from turnkeep.facts import Fact

_UNNAMED, _COPULA, _PASSING, _MISTAKE, _CHANGE, _ANOTHER, _BOUGHT, _NEWS, _SOURCE = (
    Cue("values", name)
    for name in ("unnamed", "copula", "passing", "mistake", "change", "another", "bought", "news", "source")
)
_MINE = re.compile(r"\b(?:my|our)\b|我们?的")
UNIQUE = ("id", "phone", "email", "address")
NEAR, FAR = 8, 40
"""In messages: how far back a change, and an admitted mistake, reach without naming their thing."""
COMPARED = 6
_SMALL_CHANGE, _LIKELY_CHANGE = 1.2, 1.5


class Context(NamedTuple):
    """What a sentence's surroundings say about its values."""

    revises: Literal["", "change", "mistake"] = ""
    doubtful: bool = False
    """Asked, supposed or hedged."""
    subject: str = ""
    """The heading above it, or what the question that it answers was about."""
    question: int | None = None
    listed: bool = False
    looked_up: bool = False
    """The assistant gives it in reply. "The hotel's number is" may then be about any hotel."""
    asked: bool = False
    """It answers a question."""
    opening: str = ""
    """The folded sentence before it in its message."""


class Record(NamedTuple):
    message: int
    fact: Fact
    value: Value | None
    """None for a qualifier."""
    current: bool
    """It set or repeated the thing's value, rather than only bearing on it."""


@dataclass(eq=False, slots=True)
class Thing:
    kind: str
    terms: frozenset[str]
    marks: frozenset[str]
    """The ids, names and owner that tell it from others of its kind."""
    label: str
    defined: bool
    """It was stated as "X is V", which a later "X is W" contradicts."""
    records: list[Record] = field(default_factory=list)

    @property
    def latest(self) -> Record:
        return next(record for record in reversed(self.records) if record.current)


class Things:
    def __init__(self, book: Book) -> None:
        self._book = book
        self.index: dict[tuple[str, str], list[Thing]] = {}
        """By kind and a term, "=" and a value, or "" for all."""

    def link(
        self, value: Value, mention: Mention, about: frozenset[str], context: Context, current: list[Value]
    ) -> tuple[Thing | None, str]:
        """The thing that a value belongs to, and whether it "repeats", "changes" or only "bears" on its value."""
        kind, marks, named = value.kind, self.marks(mention) - {value.key}, naming(about)
        for thing in reversed(self.index.get((kind, f"={value.key}"), [])[-COMPARED:]):
            near = self._book.id - thing.latest.message <= NEAR
            alike = kind in UNIQUE or (
                (_same(named, naming(thing.terms)) or (near and not named)) and not _differ(marks, thing)
            )
            if alike and thing.latest.value and thing.latest.value.key == value.key:
                return thing, "repeats"
        if context.doubtful or sum(other.kind == kind for other in current) > 1:
            return None, ""
        if context.revises == "change" and kind == "id" and (len(current) > 1 or not mention.before.strip()):
            return None, ""
        if context.revises and not (kind in UNIQUE and _ANOTHER.search(mention.before)):
            revised, how = self._revised(value, mention, about, context)
            old = revised.latest.value if revised else None
            if old and old.is_range != value.is_range:
                return None, ""
            return revised, "repeats" if old and old.key == value.key else how
        if kind != "id" and defines(mention, context) and (marks or not context.looked_up):
            for thing in self._candidates(kind, about):
                if (
                    thing.defined
                    and thing.marks == marks
                    and (naming(thing.terms) == named if kind in UNIQUE and named else thing.terms == about)
                ):
                    return thing, "changes"
        elif kind == "amount" and not (context.listed or context.subject or value.is_range):
            return self._restated(value, mention, named, context)
        return None, ""

    def _restated(
        self, value: Value, mention: Mention, named: frozenset[str], context: Context
    ) -> tuple[Thing | None, str]:
        """A speaker gives a second amount, with no word of correction and no name for it."""
        things, book = self.index.get((value.kind, ""), [])[-2:], self._book
        if not things or not 0 < book.id - (last := things[-1].latest).message <= NEAR:
            return None, ""
        thing = things[-1]
        if last.fact.speaker != book.speaker or not _comparable(value, thing):
            return None, ""
        opening = f"{context.opening} {mention.before}"
        after_news = opening
        while news := _NEWS.search(after_news):
            after_news = after_news[news.end() :]
        unnamed = not naming(mention.terms) and not _bought(mention)
        introduced = context.asked or _ANOTHER.search(opening) or naming(terms(after_news))
        alone = len(things) == 1 or book.id - things[0].latest.message > NEAR
        # Having just been qualified, the first amount is still what the talk is about.
        remarks, latest = book.remarks_by(book.speaker, last.message), thing.records[-1]
        qualified = latest.value is None and all(id <= latest.message for id, _ in remarks)
        dwelt_on = qualified or (after_news != opening and remarks)
        if unnamed and alone and dwelt_on and not introduced and _comparable(value, thing, _LIKELY_CHANGE):
            return thing, "changes"
        return (None, "") if named or context.looked_up else (thing, "bears")

    def _revised(
        self, value: Value, mention: Mention, about: frozenset[str], context: Context
    ) -> tuple[Thing | None, str]:
        kinds = ("amount", "quantity", "percent", "id") if value.kind == "number" else (value.kind,)
        marks = self.marks(mention) - {other.key for other in mention.values if other.kind == value.kind}
        for former in (other for other in mention.values if other.former and other is not value):
            for thing in self.index.get((former.kind, f"={former.key}"), [])[-1:]:
                if thing.kind in kinds and thing.latest.value and thing.latest.value.key == former.key:
                    return thing, "changes"
        someone_else = value.kind in UNIQUE and context.revises == "change" and mention.lead
        unnamed = not someone_else and _UNNAMED.search(mention.before[-60:])
        bought = _bought(mention) if context.revises == "change" else frozenset()
        own = bought if unnamed else _own_name(mention, context)
        named = own or naming(terms(fold(context.subject)))
        others = [t for kind in kinds for t in self._candidates(kind, about | marks) if not _differ(marks, t)]
        # Further back, only a thing's own, nearly whole name finds it.
        others = [
            t
            for t in others
            if self._book.id - t.latest.message <= FAR or marks & t.marks or len(own) * 3 >= len(naming(t.terms))
        ]
        if alike := [t for t in others if marks & t.marks or (named and _same(named, naming(t.terms)))]:
            return max(alike, key=lambda t: (len(about & t.terms), t.latest.message)), "changes"
        reach = FAR if context.revises == "mistake" else NEAR
        recent = [t for kind in kinds for t in self.index.get((kind, ""), [])[-COMPARED:] if not _differ(marks, t)]
        recent = [
            t for t in recent if self._book.id - t.latest.message > 0 and self._book.id - t.records[-1].message <= reach
        ]
        if not recent or context.listed:
            return None, ""
        thing = max(reversed(recent), key=lambda t: (_comparable(value, t), t.records[-1].message))
        rivals = sum(other.latest.message == thing.latest.message and _comparable(value, other) for other in recent)
        if not own and rivals <= 1 and (context.revises == "mistake" or (not named and _comparable(value, thing))):
            return thing, "changes"
        follows = thing.latest.fact.speaker == self._book.speaker and not (context.subject or defines(mention, context))
        likely = context.revises == "mistake" or (follows and _comparable(value, thing, _SMALL_CHANGE))
        return (thing, "bears") if likely and value.kind not in UNIQUE else (None, "")

    def _candidates(self, kind: str, about: frozenset[str]) -> list[Thing]:
        """Things of earlier messages that share a term, newest first."""
        found = {thing: None for term in sorted(about) for thing in self.index.get((kind, term), [])[-COMPARED:]}
        earlier = [thing for thing in found if thing.latest.message < self._book.id]
        return sorted(earlier, key=lambda thing: -thing.latest.message)

    def marks(self, mention: Mention) -> frozenset[str]:
        marks = {value.key for value in mention.values if value.kind in ("id", "name")}
        return frozenset(marks | {f"@{self._book.speaker}"} if _MINE.search(mention.before[-30:]) else marks)


def defines(mention: Mention, context: Context) -> bool:
    own = naming(mention.terms) or _MINE.search(mention.before)
    return bool(
        own and not context.listed and _COPULA.search(mention.before[-24:]) and not _PASSING.search(mention.before)
    )


def _own_name(mention: Mention, context: Context) -> frozenset[str]:
    """What a correction calls its thing, apart from the words that make it a correction."""
    doubted = context.revises == "change" and (mention.values[0].kind != "amount" or len(mention.lead) > 2)
    lead = mention.lead if doubted else frozenset()
    labelled = context.revises == "change" and mention.values[-1].kind in UNIQUE
    before = mention.before if labelled else re.split("[:：] ?(?=.)", mention.before)[-1]
    if mention.values[0].kind in ("amount", "number") and (source := _SOURCE.search(before)):
        before = before[source.end() :]
    own = naming((mention.terms | lead) & terms(_CHANGE.remove(_MISTAKE.remove(before))))
    after = naming(mention.terms & terms(_CHANGE.remove(_MISTAKE.remove(fold(mention.text))))) - terms(mention.before)
    return own or (after if len(after) > 1 else frozenset())


def _bought(mention: Mention) -> frozenset[str]:
    """What a value is said to be for, as in "it's $25 for the premium plan"."""
    after = fold(mention.text.rpartition(mention.values[-1].text)[2]).lstrip()
    found = _BOUGHT.match(after) or _BOUGHT.match(mention.before)
    return naming(terms(found[0])) if found else frozenset()


def _differ(marks: frozenset[str], thing: Thing) -> bool:
    return bool(marks and thing.marks and not marks & thing.marks)


def _same(one: frozenset[str], other: frozenset[str]) -> bool:
    """One name is the other, perhaps shortened. "Basic plan" and "premium plan" are two things."""
    return bool(one and other) and (one <= other or other <= one or len(one & other) > 2 * len(one - other))


def _comparable(value: Value, thing: Thing, factor: float = 3) -> bool:
    if value.kind not in ("amount", "number", "quantity") or not thing.latest.value:
        return True
    new, old = magnitude(value), magnitude(thing.latest.value)
    return not (new and old) or 1 / factor <= new / old <= factor
