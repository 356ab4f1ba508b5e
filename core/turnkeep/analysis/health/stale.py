"""Findings about values that were replaced, and are still sent."""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from turnkeep.analysis.health.finding import Finding, Remedy, quoted
from turnkeep.analysis.health.growth import keeping
from turnkeep.analysis.health.survey import Survey
from turnkeep.analysis.matching import fold
from turnkeep.engine.reading import Ledger
from turnkeep.facts import Fact
from turnkeep.trace import Trace

_FRESH_MESSAGES = 10
"""Just after a correction, the old value is rightly still in the window."""
_FEWEST_ROUNDS = _FRESH_MESSAGES // 2


class _Change(NamedTuple):
    old: Fact
    new: Fact
    message: int


class _Request:
    """What one request holds. Its text is read only where ids cannot tell, since that takes far longer."""

    def __init__(self, trace: Trace, ledger: Ledger) -> None:
        self._trace, self._ledger = trace, ledger
        self.window = {slot.message for slot in trace.slots}
        self._whole = self.window.union(trace.retrieval.sources)
        self._items = (*trace.memory.items, *trace.summary.items)
        self.sources = self._whole.union(*(item.sources for item in self._items))

    def holds(self, fact: Fact, other: Fact) -> bool:
        """Whether it has what `fact` says and `other` does not."""
        return fact.sources[0] in self.window or any(value in self._added for value in _differing(fact, other))

    def corrects(self, change: _Change) -> bool:
        """Whether it has the value that replaced the old one, or a later one."""
        later = [change.new]
        while (ending := self._ledger.ending(later[-1], self._trace.message + 1)) and ending.successor:
            later.append(ending.successor)
        by_id = any(fact.sources[0] in self._whole or fact in self._items for fact in later)
        return by_id or any(self.holds(fact, change.old) for fact in later)

    @cached_property
    def _added(self) -> str:
        trace = self._trace
        return fold("\n".join([trace.memory.text, trace.summary.text, *trace.retrieval.lines, *trace.knowledge.lines]))


def stale_values(survey: Survey) -> Iterator[Finding]:
    alone: dict[int, _Change] = {}
    beside: dict[int, _Change] = {}
    changes = _changes(survey)
    for trace in survey.traces if changes else ():
        request = _Request(trace, survey.transcript.ledger)
        ids = changes.keys() if trace.inferred else changes.keys() & request.sources
        for change in (change for id in sorted(ids) for change in changes[id] if change.message <= trace.message):
            if not request.corrects(change):
                if request.holds(change.old, change.new):
                    alone.setdefault(trace.turn, change)
            elif change.old.sources[0] in request.window and trace.message - change.message > _FRESH_MESSAGES:
                beside.setdefault(trace.turn, change)
    if alone:
        remedy = Remedy({"by_class": False}) if survey.replayed and survey.settings.by_class else keeping(survey)
        yield Finding.of("stale_value", alone, _detail(alone), remedy)
    if beside:
        yield Finding.of("stale_beside_current", beside, _detail(beside), Remedy({"max_rounds": _FEWEST_ROUNDS}))


def _changes(survey: Survey) -> dict[int, list[_Change]]:
    """By the message that stated the old value."""
    ledger, upto = survey.transcript.ledger, len(survey.messages)
    found: dict[int, list[_Change]] = {}
    for id in range(upto):
        for fact in ledger.stated(id):
            ending = ledger.ending(fact, upto)
            if ending and ending.how == "superseded" and ending.successor and _differing(fact, ending.successor):
                found.setdefault(id, []).append(_Change(fact, ending.successor, ending.message))
    return found


def _differing(fact: Fact, other: Fact) -> list[str]:
    """What a fact says that the other does not. One with no values stands as its words."""
    return [fold(value) for value in fact.values if value not in other.values] if fact.values else [fold(fact.text)]


def _detail(found: dict[int, _Change]) -> str:
    change = next(iter(found.values()))
    return f"{quoted(change.old.text)} was replaced by {quoted(change.new.text)}"


DETECTORS = (stale_values,)
