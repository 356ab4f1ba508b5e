"""Telling how a phrase was lost: out of the window, then left out of the gist, then missed by the search."""

from turnkeep.analysis.run import Run
from turnkeep.analysis.tracing.absence import Absence
from turnkeep.analysis.tracing.copies import PLACES
from turnkeep.analysis.tracing.phrase import Phrase, turn_of
from turnkeep.analysis.tracing.verdicts import Finding, Verdict
from turnkeep.trace import Clipped, Compressed, Cut, Revised, Switched

_CUTS: dict[Cut, Verdict] = {
    "threshold": "cut_by_threshold",
    "k": "cut_by_k",
    "budget": "cut_by_budget",
    "time_range": "cut_by_time_range",
    "switch": "cleared_by_switch",
    "topic": "cleared_by_switch",
}
_SWITCH_RULES = ("switch", "rollback", "plain")


def explain(absence: Absence, run: Run, phrase: Phrase) -> tuple[Finding, list[Finding]]:
    """The verdict, and every finding in order.

    A clip or a switch is the verdict wherever it happened. Otherwise it is the nearest miss: a hit that was relevant
    enough, then an item that the gist once held, then whatever was tried last.
    """
    window, search = _window(absence, run), _search(absence)
    dropped = _dropped(absence, run, phrase)
    gist = dropped or _left_out(absence, run)
    relevant = search if search and search.verdict not in ("cut_by_threshold", "not_found") else None
    verdict = window if window.verdict != "evicted" else relevant or dropped or search or gist or window
    return verdict, [finding for finding in (window, gist, search) if finding]


def _window(absence: Absence, run: Run) -> Finding:
    trace, message = absence.trace, absence.message
    if absence.clipped:
        return _clipping(absence, run)
    if absence.departure is None:
        return Finding("evicted", trace.turn, f"The request of turn {trace.turn} lacks message #{message}.")
    turn, event = absence.departure
    if event.rule == "inferred":
        return Finding("evicted", turn, f"Your application stopped sending it at turn {turn}. {event.reason}")
    sentence = f"It left the window at turn {turn}. {event.reason}"
    if not (run.settings.summary or run.settings.memory or run.settings.retrieval):
        sentence += " Memory, the summary and retrieval are off, so nothing brings it back."
    return Finding("cleared_by_switch" if event.rule in _SWITCH_RULES else "evicted", turn, sentence)


def _clipping(absence: Absence, run: Run) -> Finding:
    for turn in range(absence.trace.turn, 0, -1):
        for event in reversed(run.trace(turn).events):
            if isinstance(event, Clipped) and event.message == absence.message:
                return Finding("clipped", turn, f"Its message was clipped at turn {turn}. {event.reason}")
    return Finding("clipped", absence.trace.turn, "Its message was sent without the part that holds it.")


def _dropped(absence: Absence, run: Run, phrase: Phrase) -> Finding | None:
    """How it left the summary or memory, if it ever got there."""
    trace = absence.trace
    if phrase.within(trace.full_summary.text):
        kept, size = trace.summary.tokens, trace.full_summary.tokens
        sentence = f"The summary holds it, but only {kept:,} of its {size:,} tokens were sent in {trace.mode} mode."
        return Finding("dropped_by_summary", trace.turn, sentence)
    if trace.inferred or not absence.facts:
        return None
    for turn in range(trace.turn, turn_of(absence.facts[0].sources[0], run) - 1, -1):
        events = run.trace(turn).events
        for event in (event for event in events if isinstance(event, Revised)):
            for item in (item for item in event.dropped if phrase.within(item.fact.text)):
                switched = item.rule == "removed" and any(isinstance(e, Switched) and e.before for e in events)
                sentence = f"It was dropped from {PLACES[event.section]} at turn {turn}. {item.reason}"
                return Finding("cleared_by_switch" if switched else "dropped_by_summary", turn, sentence)
    return None


def _left_out(absence: Absence, run: Run) -> Finding | None:
    """The compression that was handed its message, and made no item of the phrase."""
    if absence.departure is None or not absence.departure.event.summarised:
        return None
    turn = absence.departure.turn
    sentence = f"The summary did not take it up at turn {turn}"
    for event in run.trace(turn).events:
        if isinstance(event, Compressed) and absence.message in event.messages:
            sentence += f", when {event.source_tokens:,} tokens of history were folded into {event.tokens_after:,}"
    if not absence.facts:
        sentence += ": it is in no rule, decision or key value that the summariser found"
    return Finding("dropped_by_summary", turn, f"{sentence}.")


def _search(absence: Absence) -> Finding | None:
    trace, hit = absence.trace, absence.hit
    if not absence.searched:
        return None
    if hit is None:
        how = "shares no keyword with it, and vectors were not ready" if trace.retrieval.keyword_only else "misses it"
        sentence = f"The search for the question of turn {trace.turn} {how}. {trace.retrieval.reason}"
        return Finding("not_found", trace.turn, sentence.strip())
    found = f"At turn {trace.turn} the search found message #{hit.source}"
    if hit.cut is None:
        return Finding("clipped", trace.turn, f"{found}, but sent {hit.tokens:,} tokens of it, without this part.")
    if hit.cut == "threshold" and not hit.parts.get("keyword") and hit not in trace.retrieval.near_misses:
        missed = f"Message #{hit.source} shares no keyword with the question of turn {trace.turn}"
        return Finding("not_found", trace.turn, f"{missed}, and only ranks {hit.rank:,}. {hit.reason}")
    return Finding(_CUTS[hit.cut], trace.turn, f"{found}, and cut it. {hit.reason}")
