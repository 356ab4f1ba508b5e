"""One request while it is being fitted. What is cut here is cut for this turn only, and the state keeps it."""

from collections.abc import Sequence
from datetime import timedelta

from turnkeep.engine import budget, summary
from turnkeep.engine.eviction import record
from turnkeep.engine.exchange import Exchange, count_protected, slots_of, tokens_of
from turnkeep.engine.moment import Moment
from turnkeep.engine.state import State
from turnkeep.facts import Digest
from turnkeep.messages import Message
from turnkeep.trace import Event, EvictionRule, Notice, Retrieval, Section, Slot

NO_TASK = Message("user", "(Go on.)")
"""Stands in where a log reaches a tool result with no user message, since providers require one."""
NOTHING = Retrieval()
_SMALLEST_CLIP_TOKENS = 40


def date_line(day: str) -> str:
    return f"[{day}]\n"


class Draft:
    def __init__(self, state: State, moment: Moment, limit: int) -> None:
        self.state, self.moment, self.limit = state, moment, limit
        self.window = list(state.window)
        self.current = state.current
        self.examples = len(state.frame.examples)
        self.memory, self.summary = state.memory, state.summary
        self.retrieval = self.knowledge = NOTHING
        self.notes = ""
        self.preface = ""
        """The reminder and the closing line, which stand just before the user's words."""
        self.events: list[Event] = []
        self._history = sum([exchange.recent + exchange.scratch for exchange in self.window])
        self._dates = self._find_dates()
        self._stand_in = moment.meter.message(NO_TASK, 0) if state.task is None else 0

    @property
    def free(self) -> int:
        text, frame = self.moment.meter.text, self.state.frame
        blocks = self.memory.tokens + self.summary.tokens + self.retrieval.tokens + self.knowledge.tokens
        turns = self._history + self.current.recent + self.current.scratch + self._stand_in + sum(self._dates.values())
        fixed = frame.system + frame.tools + sum(frame.examples[: self.examples])
        return self.limit - fixed - blocks - turns - text(self.notes) - text(self.preface)

    def held(self) -> frozenset[int]:
        """The messages that the request holds whole."""
        return frozenset([s.message for e in (*self.window, self.current) for s in e.slots if s.limit is None])

    def drop_exchanges(self, until_free: int, keep: int, rule: EvictionRule, why: str) -> None:
        """Hide the oldest exchanges, but not the newest `keep`. Pins stay while any do, and class A is not lent."""
        missing, staying, older = until_free - self.free, [], max(0, len(self.window) - keep)
        for exchange in self.window[:older]:
            pinned = keep and self.state.pinned and not self.state.pinned.isdisjoint(exchange.ids)
            if missing > 0 and not pinned and not (rule == "lent" and self._binds(exchange)):
                missing -= self._hide(exchange.slots, rule, why)
            else:
                staying.append(exchange)
        self.window[:older] = staying
        self._dates = self._find_dates()

    def drop_rounds(self, until_free: int, rule: EvictionRule, why: str, *, current: bool) -> None:
        """Hide the oldest tool rounds. The one that caused the turn always stays."""
        for position, exchange in enumerate(self.window):
            for slots in exchange.rounds(self.moment) if exchange.scratch else ():
                if self.free < until_free:
                    self._hide(slots, rule, why)
                    self.window[position] = self.window[position].without(slots)
        self.window = [exchange for exchange in self.window if exchange.slots]
        for slots in self.current.rounds(self.moment) if current else ():
            if self.free < until_free and slots[-1] != self.current.slots[-1]:
                self.events.append(record(self.state, slots, rule, why, self.moment))
                self.current = self.current.without(slots)

    def cut_recent(self, why: str) -> None:
        self.drop_exchanges(0, min(1, self.moment.settings.keep_last), "squeezed", why)
        if self.free < 0 and self.window:
            newest = self.window[-1]
            size = newest.recent + newest.scratch
            if size + self.free >= _SMALLEST_CLIP_TOKENS * len(newest.slots):
                self.window[-1], events = newest.clipped(newest.slots, size + self.free, why, self.moment)
                self._history += tokens_of(self.window[-1].slots) - size
                self.events += events
        self.drop_exchanges(0, 0, "squeezed", why)

    def cut_examples(self, *, squeeze: bool) -> None:
        """Drop examples from the end, to their cap or, to squeeze, until the request fits."""
        examples, before = self.state.application.examples, self.examples
        most = self._example_tokens() + self.free if squeeze else budget.cap("examples", self.moment.settings)
        while self.examples and self._example_tokens() > most:
            self.examples = max((i for i in range(self.examples) if examples[i].role == "user"), default=0)
        if self.examples < before:
            reason = f"Only {self.examples} of {len(examples)} example messages fit in {max(0, most):,} tokens."
            self.events.append(Notice("examples_cut", reason))

    def shrunk(self, digest: Digest, section: Section, room: int) -> Digest:
        return digest if digest.tokens <= room else summary.shrink(digest, section, max(0, room), self.moment)

    def clip_current(self, why: str) -> None:
        """The last resort: the turn's own messages. Replies within a tool loop go before anything is clipped."""
        self.drop_rounds(0, "squeezed", why, current=True)
        for slot in self.current.slots[:-1]:
            if self.free < 0 and slot.section == "recent" and slot.message != self.state.task:
                self.events.append(record(self.state, [slot], "squeezed", why, self.moment))
                self.current = self.current.without([slot])
        whole, room = self.current, tokens_of(self.current.slots) + self.free
        events: Sequence[Event] = ()
        while self.free < 0 and room > 0:
            self.current, events = whole.clipped(whole.slots, room, why, self.moment)
            room += min(0, self.free)
        self.events += events
        if self.free < 0:
            self.current = whole.clipped(whole.slots, 0, why, self.moment)[0]
            raise budget.overflow(self.state.frame, self.state.frame.room - self.free, self.moment.settings)

    def finish(self) -> tuple[tuple[Slot, ...], dict[Section, int]]:
        """The slots in order, and the tokens in each section."""
        state, text, dates = self.state, self.moment.meter.text, self._dates
        slots = slots_of((*self.window, self.current))
        task = 0
        for position, slot in enumerate(slots):
            if slot.message in dates:
                slots[position] = slot = slot._replace(tokens=slot.tokens + dates[slot.message], dated=True)
            if slot.message == state.task:
                slots[position], task = slot._replace(section="task"), slot.tokens
        scratch = sum([exchange.scratch for exchange in self.window]) + self.current.scratch
        used: dict[Section, int] = {
            "system": state.frame.system,
            "tools": state.frame.tools,
            "examples": self._example_tokens(),
            "memory": self.memory.tokens,
            "summary": self.summary.tokens,
            "recent": tokens_of(slots) - scratch - task,
            "knowledge": self.knowledge.tokens,
            "retrieved": self.retrieval.tokens,
            "scratch": scratch + text(self.notes),
            "task": task + self._stand_in + text(self.preface),
        }
        return tuple(slots), used

    def protected(self) -> int:
        return count_protected(self.window, self.moment.settings.keep_last)

    def _binds(self, exchange: Exchange) -> bool:
        """It is class A, and says something that memory lacks."""
        if self.state.grade(exchange.ids, self.moment) != "A":
            return False
        stated = [fact for id in exchange.ids for fact in self.moment.transcript.ledger.stated(id)]
        return not stated or any(fact.text not in self.memory.text for fact in stated)

    def _example_tokens(self) -> int:
        return sum(self.state.frame.examples[: self.examples])

    def _hide(self, slots: Sequence[Slot], rule: EvictionRule, why: str) -> int:
        self.events.append(event := record(self.state, slots, rule, why, self.moment))
        self._history -= event.tokens
        return event.tokens

    def _find_dates(self) -> dict[int, int]:
        """In a conversation that outlasts the age limit, the first exchange of each day carries its date."""
        moment, days = self.moment, self.moment.transcript.days
        first = moment.transcript.first_timed
        if first is None or first >= moment.upto or moment.settings.fold_old == "never":
            return {}
        if moment.now - moment.transcript.times[first] <= timedelta(hours=moment.settings.fold_hours):
            return {}
        dates, shown = {}, ""
        for exchange in (*self.window, self.current):
            id = exchange.slots[0].message
            if days[id] != shown and moment.transcript.messages[id].role == "user":
                dates[id], shown = moment.meter.text(date_line(days[id])), days[id]
        return dates
