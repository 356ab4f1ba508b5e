"""A trace for a request that another application built, from how it differs from the one before.

The request shows what happened and never why, so every reason here says that it is inferred.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from turnkeep.analysis.recorded import prefix
from turnkeep.analysis.recorded.calls import Attempt
from turnkeep.analysis.recorded.layout import Layout
from turnkeep.archive.text import content_hash
from turnkeep.engine.meter import Meter
from turnkeep.engine.transcript import Transcript
from turnkeep.facts import Digest, Fact, Grade
from turnkeep.trace import (
    Budget,
    Clipped,
    Compressed,
    Dropped,
    Event,
    Evicted,
    Hit,
    Prefix,
    Restored,
    Retrieval,
    Revised,
    Trace,
)

Digested = Literal["summary", "memory"]
_DIGESTED: tuple[Digested, ...] = ("summary", "memory")


@dataclass(frozen=True, slots=True)
class Inference:
    attempt: Attempt
    now: Layout
    before: Layout | None
    """The request of the turn before, if that was recorded."""
    transcript: Transcript
    meter: Meter

    def trace(self, turn: int) -> Trace:
        cause = self.transcript.turns[turn - 1].cause
        in_loop = self.transcript.messages[cause].role == "tool"
        summary = self._digest(self.now, "summary")
        return Trace(
            turn=turn,
            message=cause,
            time=self.transcript.times[cause],
            mode="tool" if in_loop else "chat",
            mode_reason=f"Inferred: the request ends in {'a tool result' if in_loop else 'a user message'}.",
            budget=self._budget(),
            slots=tuple(self.now.slots.values()),
            memory=self._digest(self.now, "memory"),
            summary=summary,
            full_summary=summary,
            retrieval=self._retrieval(),
            knowledge=self._knowledge(),
            events=(*self._departures(summary), *self._clips(), *self._revisions()),
            prefix=prefix.reused(self.before, self.now, self.meter) if self.before else Prefix(),
            inferred=True,
        )

    def _budget(self) -> Budget:
        """A request does not give its model's window, so this is the session's, or what the request took."""
        request, settings = self.attempt.recorded.request, self.attempt.settings
        asked = request.get("max_completion_tokens") or request.get("max_tokens")
        own = settings.reserve_tokens if self.attempt.recorded.source == "turnkeep" else 0
        reserve = asked if isinstance(asked, int) and asked > 0 else own
        window = max(settings.window, sum(self.now.used.values()) + reserve)
        return Budget(window, reserve, window - reserve, self.now.used)

    def _size(self, id: int) -> int:
        return self.meter.message(self.transcript.messages[id], self.attempt.settings.image_tokens)

    def _departures(self, summary: Digest) -> Iterator[Event]:
        now, held = self.now, self.before.slots if self.before else {}
        since = self.before.upto if self.before else 0
        expected = [id for id in (*held, *range(since, now.upto)) if self.transcript.messages[id].role != "system"]
        gone = sorted(id for id in expected if id not in now.slots)
        earlier = self._digest(self.before, "summary")
        summarised = bool(gone and summary.text) and summary.text != earlier.text
        kept = f"the request held {len(now.slots):,} of {now.upto:,} messages, in {sum(now.used.values()):,} tokens"
        reason = f"Inferred: the application {'summarised' if summarised else 'dropped'} it; {kept}."
        by_grade: dict[Grade, list[int]] = {}
        for id in gone:
            by_grade.setdefault(self.transcript.ledger.readings[id].grade, []).append(id)
        for grade, ids in by_grade.items():
            yield Evicted(tuple(ids), grade, sum(map(self._size, ids)), "inferred", reason, summarised)
        if summarised:
            reason = f"Inferred: {len(gone):,} messages left as the application's summary changed."
            sizes = sum(map(self._size, gone)), earlier.tokens, summary.tokens
            yield Compressed("inferred", reason, tuple(gone), *sizes, author="model")
        if back := tuple(id for id in now.slots if id < since and id not in held):
            yield Restored(back, "Inferred: the application sent it again after leaving it out.")

    def _clips(self) -> Iterator[Clipped]:
        for id, slot in self.now.slots.items():
            was = self.before and self.before.slots.get(id)
            if slot.limit is not None and not (was and was.limit == slot.limit):
                size = self._size(id)
                how = "cut it" if slot.tokens < size else "rewrote it"
                reason = f"Inferred: the application {how}, from {size:,} tokens to {slot.tokens:,}."
                yield Clipped(id, size, slot.tokens, reason)

    def _revisions(self) -> Iterator[Revised]:
        for section in _DIGESTED:
            old, new = ({f.id: f for f in self._digest(at, section).items} for at in (self.before, self.now))
            reason = f"Inferred: the application's {section} no longer has this line."
            added = tuple(fact for id, fact in new.items() if id not in old)
            dropped = tuple(Dropped(fact, "removed", reason) for id, fact in old.items() if id not in new)
            if added or dropped:
                yield Revised(section, added, dropped=dropped)

    def _digest(self, layout: Layout | None, section: Digested) -> Digest:
        """Each line stands as an item. It has a source only where it repeats a message's own words."""
        if not layout or not (additions := layout.added(section)):
            return Digest()
        time, items = self.transcript.times[layout.upto - 1], {}
        for addition in additions:
            for line in filter(None, map(str.strip, addition.text.splitlines())):
                if line not in (f"<{section}>", f"</{section}>"):
                    sources = tuple(id for id, words in addition.quotes if words in line)
                    items[line] = Fact(f"{section}-{content_hash(line)}", "facts", line, "application", sources, time)
        text = "".join(f"{addition.text}\n" for addition in additions)
        return Digest(tuple(items.values()), text, layout.used[section])

    def _retrieval(self) -> Retrieval:
        quotes = [quote for addition in self.now.added("retrieved") for quote in addition.quotes]
        reason = "Inferred: added text repeats this message's words. The application's scores are not known."
        hits = [
            Hit(id, words, rank, 0.0, {}, self.meter.text(words), reason, label=self.transcript.messages[id].speaker)
            for rank, (id, words) in enumerate(quotes, 1)
        ]
        return self._found("retrieved", hits, "words from earlier messages")

    def _knowledge(self) -> Retrieval:
        hits = [
            Hit(rank, each.text, rank, 0.0, {}, each.tokens, f"Inferred: {each.why}.", label="Added by the application")
            for rank, each in enumerate(self.now.added("knowledge"), 1)
        ]
        return self._found("knowledge", hits, "reference text")

    def _found(self, section: Literal["retrieved", "knowledge"], hits: list[Hit], what: str) -> Retrieval:
        lines, tokens = [f"{each.text}\n" for each in self.now.added(section)], self.now.used[section]
        reason = f"Inferred: the application added {f'{tokens:,} tokens of' if lines else 'no'} {what}."
        return Retrieval(tuple(hit.source for hit in hits), hits, (), lines, tokens, reason)
