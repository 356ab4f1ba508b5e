"""What kept a phrase out of one turn's request, by each of its three ways in: the window, the gist and the search."""

from dataclasses import dataclass

from turnkeep.analysis.run import Run
from turnkeep.analysis.tracing.phrase import Phrase
from turnkeep.engine import Departure, Engine, Replay
from turnkeep.facts import Fact
from turnkeep.trace import Hit, Slot, Trace

_EXPLAINED_MENTIONS = 8


@dataclass(frozen=True, slots=True)
class Absence:
    trace: Trace
    message: int
    """The mention that came closest: one that was clipped, else the latest."""
    clipped: Slot | None
    departure: Departure | None
    facts: tuple[Fact, ...]
    """The statements through which memory or the summary could carry it."""
    searched: bool
    hit: Hit | None
    """The best that the search made of any mention. Without a `cut`, it was sent, but not the part with the phrase."""


def earlier_mentions(phrase: Phrase, trace: Trace) -> list[int]:
    """The messages that had said it by a turn, apart from that turn's question."""
    question = {slot.message for slot in trace.slots if slot.section == "task" and slot.limit is None}
    return sorted(id for id in phrase.messages if id <= trace.message and id not in question)


def examine(engine: Engine, run: Run, trace: Trace, phrase: Phrase) -> Absence:
    """For a phrase that has earlier mentions, none of which reached the request."""
    mentions = earlier_mentions(phrase, trace)
    clipped = next((s for s in reversed(trace.slots) if s.message in phrase.messages and s.limit is not None), None)
    message = clipped.message if clipped else mentions[-1]
    searched = run.settings.retrieval and not trace.inferred and _searches(trace)
    return Absence(
        trace=trace,
        message=message,
        clipped=clipped,
        departure=None if clipped else run.departures(trace.turn).get(message),
        facts=tuple(phrase.facts(run.transcript, trace.message + 1)),
        searched=searched,
        hit=_best_hit(engine, run, trace, mentions) if searched else None,
    )


def _searches(trace: Trace) -> bool:
    """A turn that is forced to be plain or light gives its mode as the reason for retrieving nothing."""
    return trace.mode != "plain" and trace.retrieval.reason != trace.mode_reason


def _best_hit(engine: Engine, run: Run, trace: Trace, mentions: list[int]) -> Hit | None:
    floor = run.state(trace.turn).floor if isinstance(run, Replay) else 0
    listed = {hit.source for hit in (*trace.retrieval.hits, *trace.retrieval.near_misses)}
    likely = sorted({*mentions[:1], *mentions[-_EXPLAINED_MENTIONS:], *listed.intersection(mentions)})
    hits = (engine.searcher.explain(id, trace, run.settings, run.meter, floor) for id in likely)
    return min(filter(None, hits), key=lambda hit: (hit.cut is not None, hit.rank), default=None)
