"""Version chains: which values belong to one thing, which of them is current, and what qualifies it.

A false link presents a true value as stale, so a value supersedes another only when it names the same thing, or when
the speaker says that it is a correction.
"""

import re
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

from turnkeep.engine.reading.book import Book
from turnkeep.engine.reading.cues import Cue, fold
from turnkeep.engine.reading.sentences import Sentence
from turnkeep.engine.reading.statements import FIRM, PLAIN, STANDING
from turnkeep.engine.reading.values import Mention, Value, magnitude
from turnkeep.engine.reading.words import naming, phrase, terms
from turnkeep.facts import Ending, Fact

_UNNAMED, _COPULA, _QUALIFIER, _THAT_VALUE, _MISTAKE, _CHANGE = (
    Cue("values", name) for name in ("unnamed", "copula", "qualifier", "that_value", "mistake", "change")
)
_PASSING, _PRONOUN = Cue("values", "passing"), Cue("values", "pronoun")
_MINE = re.compile(r"\b(?:my|our)\b|我们?的")
_UNIQUE = ("id", "phone", "email", "address")
_NEAR, _FAR = 8, 40
"""In messages: how far back a change, and an admitted mistake, reach without naming their thing."""
_SMALL_CHANGE = 1.2
_COMPARED = 6
_LONGEST_CHAIN = 12
_SUBJECT_WIDTH = 48


class Chain(NamedTuple):
    """The other records of the things whose values a message states."""

    related: tuple[int, ...] = ()
    """Messages with their other values, corrections and qualifiers, newest first."""
    superseded_by: int | None = None
    """The message with the current value, if this one's is stale."""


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
    remarks: list[tuple[int, int]] = field(default_factory=list)
    """Messages that bear on it, each with the later message that showed so."""

    @property
    def latest(self) -> Record:
        return next(record for record in reversed(self.records) if record.current)


class Versions:
    def __init__(self, book: Book) -> None:
        self._book = book
        self._index: dict[tuple[str, str], list[Thing]] = {}
        """By kind and a term, a value, or "" for all."""
        self._things: dict[int, list[Thing]] = {}
        self._disputed: dict[str, Thing] = {}

    def add(self, mention: Mention, context: Context) -> Fact:
        book = self._book
        subject = context.subject
        about = mention.terms | terms(fold(subject)) | (frozenset() if context.revises else mention.lead)
        values = [value for value in mention.values if value.kind != "name"]
        current = [value for value in values if not value.former] if context.revises else values
        current = current or values
        links = [(value, *self._link(value, mention, about, context, current)) for value in current]
        changed = [thing for _, thing, how in links if thing and how == "changes"]
        disputed = [thing for thing in changed if not book.by_user and thing.latest.fact.confirmed]
        stale = [fact for thing in changed if thing not in disputed for fact in self._live(thing)]
        if changed and not (naming(changed[0].terms) <= about and changed[0].marks <= self._marks(mention)):
            subject = changed[0].label
        known = [thing.latest.fact for _, thing, how in links if thing and how == "repeats"]
        repeats = known[0] if known and len(known) == len(mention.values) else None
        remembered = book.by_user and any(old.persistent for old in stale)
        vital = stale or (book.by_user and any(value.kind in _UNIQUE for value in values))
        fact = book.draft(
            "key_data",
            mention.text,
            values=tuple(dict.fromkeys(v.text for v in mention.values if v in current or v.kind == "name")),
            subject=subject,
            supersedes=tuple(dict.fromkeys(old.id for old in stale)),
            confirmed=book.by_user and not context.doubtful and not known,
            requires_confirmation=context.doubtful or bool(disputed),
            priority=max([FIRM if vital else PLAIN, *(old.priority for old in stale)]),
            persistent=remembered,
        )
        book.state(fact, repeats)
        for old in stale:
            book.end(old, Ending("superseded", book.id, fact))
        for value, thing, how in links:
            if thing in disputed:
                book.put(self._disputed, fact.id, thing)
            if thing and how != "repeats" and value.kind in ("amount", "number", "percent"):
                self._keep_remarks(thing)
            sets = not thing or (how != "bears" and thing not in disputed)
            thing = thing or self._new(value, mention, about, subject, context)
            self._record(thing, Record(book.id, fact, value, sets))
        return fact

    def qualify(self, sentence: Sentence, values: list[Value]) -> Fact | None:
        """Attach a sentence such as "that price excludes VAT" to the value that it is about."""
        book, folded = self._book, sentence.folded
        if not self._index or not (cue := _QUALIFIER.search(folded) or (None if values else _THAT_VALUE.match(folded))):
            return None
        recent = [t for kind in ("amount", "percent", "date") for t in self._index.get((kind, ""), [])[-_COMPARED:]]
        recent = [thing for thing in recent if book.id - thing.latest.message <= _FAR]
        amount = next((value for value in values if value.kind == "amount"), None)
        opening = folded[: amount.start] if amount else folded
        if _MISTAKE.search(opening) or (amount and cue.start() > amount.start):
            return None
        said, explicit, pronoun = terms(folded), _THAT_VALUE.search(opening), _PRONOUN.search(opening)
        reach = _NEAR * 2 if explicit else _NEAR // 2 if pronoun else 2 if len(said) <= 5 and not amount else -1
        named = [
            t for t in recent if t.kind != "date" and not amount and naming(t.terms) and _covers(said, naming(t.terms))
        ]
        near = [thing for thing in recent if book.id - thing.latest.message <= reach]
        if not (choices := named or [thing for thing in near if thing.kind != "date"] or (near if explicit else [])):
            return None
        thing = max(reversed(choices), key=lambda thing: (thing.latest.message, thing.kind == "amount"))
        texts = tuple(value.text for value in values if value.kind != "name")
        fact = book.draft("key_data", sentence.text, values=texts, subject="" if named else thing.label, priority=FIRM)
        self._record(thing, Record(book.id, book.state(fact), None, False))
        return fact

    def follows_a_price(self) -> bool:
        latest = (thing for kind in ("amount", "percent") for thing in self._index.get((kind, ""), [])[-2:])
        return any(self._book.id - thing.records[-1].message <= _NEAR for thing in latest)

    def confirm(self, proposed: Fact) -> None:
        """The user said yes to a fact of the assistant's. If it disputed a confirmed value, that one now yields."""
        book, disputed = self._book, self._disputed.get(proposed.id)
        stale = self._live(disputed) if disputed else []
        fact = replace(
            proposed,
            id=book.draft("key_data", "").id,
            sources=(*proposed.sources, book.id),
            confirmed=True,
            requires_confirmation=False,
            priority=max(FIRM, proposed.priority),
            supersedes=(*proposed.supersedes, *(old.id for old in stale)),
        )
        book.state(fact, proposed)
        for old in stale:
            book.end(old, Ending("superseded", book.id, fact))
        for thing in self._things.get(proposed.sources[-1], ()):
            for record in [record for record in thing.records[-_LONGEST_CHAIN:] if record.fact is proposed]:
                self._record(thing, Record(book.id, fact, record.value, record.current or thing is disputed))

    def chain(self, message: int, upto: int) -> Chain:
        related: set[int] = set()
        newest = None
        for thing in self._things.get(message, ()) if message < upto else ():
            records = [record for record in thing.records if record.message < upto]
            changes = [record for record in records if record.fact.supersedes or not record.current]
            if changes:
                related.update(record.fact.sources[0] for record in (records[0], *changes[-_LONGEST_CHAIN:]))
                related.update(id for id, shown in thing.remarks[-_LONGEST_CHAIN:] if shown < upto)
            successors = [record for record in changes if record.current]
            for record in records:
                ending = self._book.endings.get(record.fact.id) if record.message == message else None
                if ending and ending.message < upto and successors and successors[-1].message > message:
                    newest = max(newest or 0, successors[-1].fact.sources[0])
        return Chain(tuple(sorted(related - {message}, reverse=True)), newest)

    def _link(
        self, value: Value, mention: Mention, about: frozenset[str], context: Context, current: list[Value]
    ) -> tuple[Thing | None, str]:
        """The thing that a value belongs to, and whether it "repeats", "changes" or only "bears" on its value."""
        kind, marks, named = value.kind, self._marks(mention) - {value.key}, naming(about)
        for thing in reversed(self._index.get((kind, f"={value.key}"), [])[-_COMPARED:]):
            near = self._book.id - thing.latest.message <= _NEAR
            alike = kind in _UNIQUE or (
                (_same(named, naming(thing.terms)) or (near and not named)) and not _differ(marks, thing)
            )
            if alike and thing.latest.value and thing.latest.value.key == value.key:
                return thing, "repeats"
        if context.doubtful or sum(other.kind == kind for other in current) > 1:
            return None, ""
        if context.revises == "change" and kind == "id" and (len(current) > 1 or not mention.before.strip()):
            return None, ""
        if context.revises:
            revised, how = self._revised(value, mention, about, context)
            old = revised.latest.value if revised else None
            if old and old.is_range != value.is_range:
                return None, ""
            return revised, "repeats" if old and old.key == value.key else how
        if kind != "id" and _defines(mention, context) and (marks or not context.looked_up):
            for thing in self._candidates(kind, about):
                if (
                    thing.defined
                    and thing.marks == marks
                    and (naming(thing.terms) == named if kind in _UNIQUE and named else thing.terms == about)
                ):
                    return thing, "changes"
        elif not (named or context.looked_up or context.listed) and kind == "amount":
            for thing in self._index.get((kind, ""), [])[-1:]:
                last = thing.latest
                if 0 < self._book.id - last.message <= _NEAR and last.fact.speaker == self._book.speaker:
                    return (thing, "bears") if _comparable(value, thing) else (None, "")
        return None, ""

    def _revised(
        self, value: Value, mention: Mention, about: frozenset[str], context: Context
    ) -> tuple[Thing | None, str]:
        kinds = ("amount", "quantity", "percent", "id") if value.kind == "number" else (value.kind,)
        marks = self._marks(mention) - {other.key for other in mention.values if other.kind == value.kind}
        for former in (other for other in mention.values if other.former and other is not value):
            for thing in self._index.get((former.kind, f"={former.key}"), [])[-1:]:
                if thing.kind in kinds and thing.latest.value and thing.latest.value.key == former.key:
                    return thing, "changes"
        someone_else = value.kind in _UNIQUE and context.revises == "change" and mention.lead
        unnamed = not someone_else and _UNNAMED.search(mention.before[-60:])
        own = frozenset() if unnamed else _own_name(mention, context)
        named = own or naming(terms(fold(context.subject)))
        others = [t for kind in kinds for t in self._candidates(kind, about | marks) if not _differ(marks, t)]
        # Further back, only a thing's own, nearly whole name finds it.
        others = [
            t
            for t in others
            if self._book.id - t.latest.message <= _FAR or marks & t.marks or len(own) * 3 >= len(naming(t.terms))
        ]
        if alike := [t for t in others if marks & t.marks or (named and _same(named, naming(t.terms)))]:
            return max(alike, key=lambda t: (len(about & t.terms), t.latest.message)), "changes"
        reach = _FAR if context.revises == "mistake" else _NEAR
        recent = [t for kind in kinds for t in self._index.get((kind, ""), [])[-_COMPARED:] if not _differ(marks, t)]
        recent = [
            t for t in recent if self._book.id - t.latest.message > 0 and self._book.id - t.records[-1].message <= reach
        ]
        if not recent or context.listed:
            return None, ""
        thing = max(reversed(recent), key=lambda t: (_comparable(value, t), t.records[-1].message))
        rivals = sum(other.latest.message == thing.latest.message and _comparable(value, other) for other in recent)
        if not own and rivals <= 1 and (context.revises == "mistake" or (not named and _comparable(value, thing))):
            return thing, "changes"
        follows = thing.latest.fact.speaker == self._book.speaker and not (
            context.subject or _defines(mention, context)
        )
        likely = context.revises == "mistake" or (follows and _comparable(value, thing, _SMALL_CHANGE))
        return (thing, "bears") if likely and value.kind not in _UNIQUE else (None, "")

    def _keep_remarks(self, thing: Thing) -> None:
        """What a speaker adds between giving a price and correcting it qualifies it, in whatever words."""
        book, last = self._book, thing.latest
        if book.id - last.message <= _NEAR and all(record.value for record in thing.records[-_LONGEST_CHAIN:]):
            for id in range(last.message + 1, book.id):
                if book.remarks.get(id) == last.fact.speaker:
                    book.push(thing.remarks, (id, book.id))

    def _candidates(self, kind: str, about: frozenset[str]) -> list[Thing]:
        """Things of earlier messages that share a term, newest first."""
        found = {thing: None for term in sorted(about) for thing in self._index.get((kind, term), [])[-_COMPARED:]}
        earlier = [thing for thing in found if thing.latest.message < self._book.id]
        return sorted(earlier, key=lambda thing: -thing.latest.message)

    def _marks(self, mention: Mention) -> frozenset[str]:
        marks = {value.key for value in mention.values if value.kind in ("id", "name")}
        return frozenset(marks | {f"@{self._book.speaker}"} if _MINE.search(mention.before[-30:]) else marks)

    def _new(self, value: Value, mention: Mention, about: frozenset[str], subject: str, context: Context) -> Thing:
        before, _, after = mention.text.partition(value.text)
        label = subject or phrase(before, _SUBJECT_WIDTH) or phrase(after, _SUBJECT_WIDTH)
        others = [other.text for other in mention.values if other.kind != value.kind and other.text not in label]
        thing = Thing(
            value.kind,
            about,
            self._marks(mention) - {value.key},
            " ".join([label, *others]).strip(),
            _defines(mention, context),
        )
        for term in (*about, *thing.marks, ""):
            self._book.file(self._index, (thing.kind, term), thing)
        if context.question is not None:
            self._book.file(self._things, context.question, thing)
        return thing

    def _record(self, thing: Thing, record: Record) -> None:
        book = self._book
        if (
            record.value
            and record.current
            and thing not in self._index.get((thing.kind, f"={record.value.key}"), [])[-1:]
        ):
            book.file(self._index, (thing.kind, f"={record.value.key}"), thing)
        book.push(thing.records, record)
        book.file(self._things, book.id, thing)

    def _live(self, thing: Thing) -> list[Fact]:
        """The facts that give its present value, and the other statements that quote it."""
        found, key = [], thing.latest.value and thing.latest.value.key
        for record in reversed(thing.records):
            if record.current and record.value:
                if record.value.key != key:
                    break
                beside = self._book.stated[record.message]
                found += [
                    f for f in beside if f.field != "key_data" and f.priority < STANDING and record.value.text in f.text
                ]
                found.append(record.fact)
        return [fact for fact in reversed(found) if fact.id not in self._book.endings]


def _defines(mention: Mention, context: Context) -> bool:
    own = naming(mention.terms) or _MINE.search(mention.before)
    return bool(
        own and not context.listed and _COPULA.search(mention.before[-24:]) and not _PASSING.search(mention.before)
    )


def _own_name(mention: Mention, context: Context) -> frozenset[str]:
    """What a correction calls its thing, apart from the words that make it a correction."""
    doubted = context.revises == "change" and (mention.values[0].kind != "amount" or len(mention.lead) > 2)
    lead = mention.lead if doubted else frozenset()
    before = re.split("[:：] ?(?=.)", mention.before)[-1]
    own = naming((mention.terms | lead) & terms(_CHANGE.remove(_MISTAKE.remove(before))))
    after = naming(mention.terms & terms(_CHANGE.remove(_MISTAKE.remove(fold(mention.text))))) - terms(mention.before)
    return own or (after if len(after) > 1 else frozenset())


def _differ(marks: frozenset[str], thing: Thing) -> bool:
    return bool(marks and thing.marks and not marks & thing.marks)


def _covers(said: frozenset[str], named: frozenset[str]) -> bool:
    return len(said & named) * 3 >= len(named) * 2


def _same(one: frozenset[str], other: frozenset[str]) -> bool:
    """One name is the other, perhaps shortened. "Basic plan" and "premium plan" are two things."""
    return bool(one and other) and (one <= other or other <= one or len(one & other) > 2 * len(one - other))


def _comparable(value: Value, thing: Thing, factor: float = 3) -> bool:
    if value.kind not in ("amount", "number", "quantity") or not thing.latest.value:
        return True
    new, old = magnitude(value), magnitude(thing.latest.value)
    return not (new and old) or 1 / factor <= new / old <= factor
