"""Findings about values that were replaced, and are still sent."""

from collections.abc import Iterator
from typing import NamedTuple

from turnkeep.analysis.health.finding import Finding, Remedy, quoted
from turnkeep.analysis.health.growth import keeping
from turnkeep.analysis.health.survey import Survey
from turnkeep.analysis.matching import fold
from turnkeep.facts import Fact
from turnkeep.trace import Trace

_FRESH_MESSAGES = 10
"""Just after a correction, the old value is rightly still in the window."""
_FEWEST_ROUNDS = _FRESH_MESSAGES // 2


class _Change(NamedTuple):
    old: Fact
    new: Fact
    message: int


def stale_values(survey: Survey) -> Iterator[Finding]:
    alone: dict[int, _Change] = {}
    beside: dict[int, _Change] = {}
    changes = _changes(survey)
    for trace in survey.traces if changes else ():
        window = {slot.message for slot in trace.slots}
        for change in _sent(trace, window, changes):
            if not _corrected(change, trace, window, survey):
                alone.setdefault(trace.turn, change)
            elif change.old.sources[0] in window and trace.message - change.message > _FRESH_MESSAGES:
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


def _sent(trace: Trace, window: set[int], changes: dict[int, list[_Change]]) -> Iterator[_Change]:
    """The replaced values in a request. Another application's summary names no sources, so its text is searched."""
    named = {id for digest in (trace.memory, trace.summary) for item in digest.items for id in item.sources}
    candidates = changes.keys() if trace.inferred else changes.keys() & {*window, *named, *trace.retrieval.sources}
    added = _added(trace) if candidates - window else ""
    for id in sorted(candidates):
        for change in (change for change in changes[id] if change.message <= trace.message):
            if id in window or any(value in added for value in _differing(change.old, change.new)):
                yield change


def _corrected(change: _Change, trace: Trace, window: set[int], survey: Survey) -> bool:
    """Whether the request also has the value that replaced it, or a later one."""
    new: Fact | None = change.new
    while new:
        if not window.isdisjoint(new.sources) or any(value in _added(trace) for value in _differing(new, change.old)):
            return True
        ending = survey.transcript.ledger.ending(new, trace.message + 1)
        new = ending.successor if ending else None
    return False


def _differing(fact: Fact, other: Fact) -> list[str]:
    """What a fact says that the other does not. One with no values stands as its words."""
    return [fold(value) for value in fact.values if value not in other.values] if fact.values else [fold(fact.text)]


def _added(trace: Trace) -> str:
    return fold("\n".join([trace.memory.text, trace.summary.text, *trace.retrieval.lines, *trace.knowledge.lines]))


def _detail(found: dict[int, _Change]) -> str:
    change = next(iter(found.values()))
    return f"{quoted(change.old.text)} was replaced by {quoted(change.new.text)}"


DETECTORS = (stale_values,)
