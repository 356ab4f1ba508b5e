"""Version chains: which of a thing's values is current, and what qualifies it."""

from dataclasses import replace
from typing import NamedTuple

from turnkeep.engine.reading.book import Book
from turnkeep.engine.reading.cues import Cue, fold
from turnkeep.engine.reading.sentences import Sentence
from turnkeep.engine.reading.statements import FIRM, PLAIN, STANDING
from turnkeep.engine.reading.things import COMPARED, FAR, NEAR, UNIQUE, Context, Record, Thing, Things, defines
from turnkeep.engine.reading.values import Mention, Value
from turnkeep.engine.reading.words import naming, phrase, terms
from turnkeep.facts import Ending, Fact

_QUALIFIER, _THAT_VALUE, _PRONOUN, _MISTAKE = (
    Cue("values", name) for name in ("qualifier", "that_value", "pronoun", "mistake")
)
_LONGEST_CHAIN = 12
_MOST_REMARKS = 2
_SUBJECT_WIDTH = 48


class Chain(NamedTuple):
    """The other records of the things whose values a message states."""

    related: tuple[int, ...] = ()
    """Messages with their other values, corrections and qualifiers, newest first."""
    successors: tuple[int, ...] = ()
    """For each of this message's values that is stale, the message with the current one."""

    @property
    def superseded_by(self) -> int | None:
        return max(self.successors, default=None)


class Versions:
    def __init__(self, book: Book) -> None:
        self._book = book
        self._known = Things(book)
        self._index = self._known.index
        self._things: dict[int, list[Thing]] = {}
        self._disputed: dict[str, Thing] = {}

    def add(self, mention: Mention, context: Context) -> Fact:
        book = self._book
        subject = context.subject
        about = mention.terms | terms(fold(subject)) | (frozenset() if context.revises else mention.lead)
        values = [value for value in mention.values if value.kind != "name"]
        current = [value for value in values if not value.former] if context.revises else values
        current = current or values
        links = [(value, *self._known.link(value, mention, about, context, current)) for value in current]
        changed = [thing for _, thing, how in links if thing and how == "changes"]
        disputed = [thing for thing in changed if not book.by_user and thing.latest.fact.confirmed]
        stale = [fact for thing in changed if thing not in disputed for fact in self._live(thing)]
        if changed and not (naming(changed[0].terms) <= about and changed[0].marks <= self._known.marks(mention)):
            subject = changed[0].label
        known = [thing.latest.fact for _, thing, how in links if thing and how == "repeats"]
        repeats = known[0] if known and len(known) == len(mention.values) else None
        remembered = book.by_user and any(old.persistent for old in stale)
        kinds = {value.kind for value in values}
        vital = stale or (book.by_user and not kinds.isdisjoint(UNIQUE)) or kinds >= {"id", "amount"}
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
            if thing and how == "changes" and value.kind in ("amount", "number", "percent"):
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
        recent = [t for kind in ("amount", "percent", "date") for t in self._index.get((kind, ""), [])[-COMPARED:]]
        recent = [thing for thing in recent if book.id - thing.latest.message <= FAR]
        amount = next((value for value in values if value.kind == "amount"), None)
        opening = folded[: amount.start] if amount else folded
        if _MISTAKE.search(opening) or (amount and cue.start() > amount.start):
            return None
        said, explicit, pronoun = terms(folded), _THAT_VALUE.search(opening), _PRONOUN.search(opening)
        reach = NEAR * 2 if explicit else NEAR // 2 if pronoun else 2 if len(said) <= 5 and not amount else -1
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
        return any(self._book.id - thing.records[-1].message <= NEAR for thing in latest)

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
        newest: set[int] = set()
        for thing in self._things.get(message, ()) if message < upto else ():
            records = [record for record in thing.records if record.message < upto]
            changes = [record for record in records if record.fact.supersedes or not record.current]
            if changes:
                related.update(record.fact.sources[0] for record in (records[0], *changes[-_LONGEST_CHAIN:]))
            successors = [record for record in changes if record.current]
            for record in records:
                ending = self._book.endings.get(record.fact.id) if record.message == message else None
                if ending and ending.message < upto and successors and successors[-1].message > message:
                    newest.add(successors[-1].fact.sources[0])
        return Chain(tuple(sorted(related - {message}, reverse=True)), tuple(sorted(newest)))

    def _keep_remarks(self, thing: Thing) -> None:
        """What a speaker adds between giving a price and correcting it qualifies it, in whatever words."""
        book, last = self._book, thing.latest
        if book.id - last.message <= NEAR and all(record.value for record in thing.records[-_LONGEST_CHAIN:]):
            for id, text in book.remarks_by(last.fact.speaker, last.message)[:_MOST_REMARKS]:
                details = {"speaker": last.fact.speaker, "sources": (id,), "time": book.times[id]}
                fact = book.draft("key_data", text, subject=thing.label, priority=FIRM, **details)
                self._record(thing, Record(book.id, book.state(fact), None, False))

    def _new(self, value: Value, mention: Mention, about: frozenset[str], subject: str, context: Context) -> Thing:
        before, _, after = mention.text.partition(value.text)
        label = subject or phrase(before, _SUBJECT_WIDTH) or phrase(after, _SUBJECT_WIDTH)
        others = [other.text for other in mention.values if other.kind != value.kind and other.text not in label]
        thing = Thing(
            value.kind,
            about,
            self._known.marks(mention) - {value.key},
            " ".join([label, *others]).strip(),
            defines(mention, context),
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


def _covers(said: frozenset[str], named: frozenset[str]) -> bool:
    return len(said & named) * 3 >= len(named) * 2
