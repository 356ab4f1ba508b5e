"""One change to the items of the summary or the memory, with the events that record it."""

from collections.abc import Iterable

from turnkeep.engine.moment import Moment
from turnkeep.engine.state import State
from turnkeep.engine.summary import blocks
from turnkeep.engine.summary.blocks import Store
from turnkeep.facts import Digest, Fact
from turnkeep.trace import Dropped, Notice, Revised


class Revision:
    def __init__(self, state: State, store: Store, moment: Moment) -> None:
        self._state, self._store, self._moment = state, store, moment
        self._ledger = moment.transcript.ledger
        self.before: Digest = getattr(state, store)
        self.items = {self._ledger.origin(item): item for item in self.before.items}
        self.room = state.frame.shares.get(store, 0)
        self._changed: list[tuple[Fact, Fact]] = []
        self._dropped: list[Dropped] = []

    def add(self, facts: Iterable[Fact]) -> None:
        """A fact that repeats an item takes its place only to confirm it, or to last longer."""
        for fact in facts:
            old = self.items.get(origin := self._ledger.origin(fact))
            if not old or fact.confirmed > old.confirmed or fact.expires != old.expires:
                self.items[origin] = fact
                if old in self.before.items:
                    self._changed.append((old, fact))

    def replace(self, old: Fact, new: Fact) -> None:
        self.items.pop(self._ledger.origin(old), None)
        self.items.setdefault(self._ledger.origin(new), new)
        self._changed.append((old, new))

    def drop(self, dropped: Dropped) -> None:
        self.items.pop(self._ledger.origin(dropped.fact), None)
        self._dropped.append(dropped)

    def retire(self) -> None:
        """Drop what has ended or expired. A superseded item gives its place to the one that now holds."""
        moment = self._moment
        for item in list(self.items.values()):
            ending = self._ledger.ending(item, moment.upto)
            while ending and ending.successor and (later := self._ledger.ending(ending.successor, moment.upto)):
                ending = later
            if ending and ending.successor and (self._store == "summary" or ending.successor.persistent):
                if self._store == "summary" and ending.successor.persistent and moment.settings.memory:
                    self.drop(Dropped(item, "superseded", f"Message {ending.message} replaced it, in memory."))
                else:
                    self.replace(item, ending.successor)
            elif ending:
                self.drop(Dropped(item, ending.how, f"It was {ending.how} in message {ending.message}."))
            elif has_expired(item, moment):
                self.drop(Dropped(item, "expired", f"It expired at {item.expires:%Y-%m-%d %H:%M}."))

    def commit(self) -> list[Fact]:
        """Apply the cap, put the block in the state, and return the items that did not fit."""
        before, items, cut = self.before, tuple(self.items.values()), list[Fact]()
        digest = before
        if items != before.items or before.tokens > self.room:
            digest, cut = blocks.fit(items, self._store, self.room, self._moment)
            setattr(self._state, self._store, digest)
        reason = f"The {self._store} was over its cap of {self.room:,} tokens; older and lesser items go first."
        dropped = (*self._dropped, *(Dropped(item, "cap", reason) for item in cut))
        known = {item.id for item in before.items} | {new.id for _, new in self._changed}
        added = tuple(item for item in digest.items if item.id not in known)
        if added or dropped or self._changed:
            self._state.events.append(Revised(self._store, added, tuple(self._changed), dropped))
        return cut


def has_expired(fact: Fact, moment: Moment) -> bool:
    return bool(fact.expires and moment.upto and fact.expires <= moment.now)


def live_facts(ids: Iterable[int], state: State, moment: Moment) -> list[Fact]:
    """What these messages state that still holds, and that was not removed by hand."""
    ledger = moment.transcript.ledger
    return [
        fact
        for id in ids
        for fact in ledger.stated(id)
        if not (ledger.ending(fact, moment.upto) or has_expired(fact, moment) or fact.text in state.forgotten)
    ]


def warn_of_lost(cut: Iterable[Fact], state: State, moment: Moment) -> None:
    """Class A may leave the window only into memory or the summary, so its loss is a warning."""
    lost = [
        item
        for item in cut
        if not item.sources or (item.field != "key_data" and state.classify(item.sources[-1], moment)[0] == "A")
    ]
    if lost:
        reason = f"Memory and the summary had no room for {len(lost)} of the class A statements. All stay retrievable."
        messages = tuple(sorted({source for item in lost for source in item.sources}))
        state.events.append(Notice("class_a_overflow", reason, messages))
