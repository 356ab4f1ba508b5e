"""Findings about history as it grows: lost facts, swelling memory, thrashing and overflow."""

import itertools
from collections.abc import Iterator
from typing import Any

from turnkeep.analysis.health.finding import Finding, Remedy, counted, quoted, rounded_up
from turnkeep.analysis.health.survey import Survey
from turnkeep.settings import Settings
from turnkeep.trace import Clipped, Compressed, Notice, Section, Switched

_LEAST_RECALL = 0.8
_GROWING_TURNS = 8
_THRASH_SPAN, _THRASH_COUNT = 6, 4
"""Thrashing is this many turns with a compression within a span of this many turns."""
_ASKED_FOR = ("manual", "task_closed", "switch")
"""Compressions that no limit forced."""
_WIDE_GAP = 0.4
"""Between the marks at which compression starts and stops."""
_NO_ROOM = ("", "preface_cut", "memory_cut", "class_a_overflow", "examples_cut")
"""The codes of the engine's notices that something did not fit. A clipped message has none."""
_KEEPERS = ("memory", "summary", "retrieval")


def lost_facts(survey: Survey) -> Iterator[Finding]:
    recall = survey.recall
    if recall.rate is None or recall.rate >= _LEAST_RECALL:
        return
    last = survey.traces[-1].turn
    gone = survey.run.departures(last)
    turns = [gone[id].turn for probe in recall.missed for id in probe.fact.sources[:1] if id in gone]
    how = "do not reach the request when asked for" if survey.replayed else "are missing from the last request"
    detail = f"{len(recall.missed)} of {counted(len(recall.probes), 'fact')} {how}"
    detail += f", such as {quoted(recall.missed[0].fact.text)}"
    yield Finding.of("lost_facts", turns or [last], detail, keeping(survey))


def keeping(survey: Survey) -> Remedy:
    """Turn on what keeps facts or, where all of it is on, give it more room."""
    settings = survey.settings
    off: dict[str, Any] = {name: True for name in _KEEPERS if not getattr(settings, name)}
    return Remedy(off or ({"window": settings.window * 2} if survey.replayed else {}))


def growing_memory(survey: Survey) -> Iterator[Finding]:
    asked = [trace for trace in survey.traces if survey.messages[trace.message].role == "user"]
    sections: tuple[Section, ...] = ("memory", "summary")
    for section in sections:
        pairs = itertools.pairwise((trace.turn, trace.budget.used[section]) for trace in asked)
        rises = [list(run) for grew, run in itertools.groupby(pairs, lambda pair: pair[1][1] > pair[0][1]) if grew]
        if len(longest := max(rises, key=len, default=[])) >= _GROWING_TURNS:
            (_, start), (_, end) = longest[0][0], longest[-1][1]
            detail = f"The {section} grew on {len(longest)} turns in a row, from {start:,} to {end:,} tokens."
            remedy = Remedy({f"{section}_cap": longest[_GROWING_TURNS // 2][1][1]})
            yield Finding.of("growing_memory", (turn for _, (turn, _) in longest), detail, remedy)


def thrashing(survey: Survey) -> Iterator[Finding]:
    compressing = [
        trace
        for trace in survey.traces
        if any(isinstance(event, Compressed) and event.trigger not in _ASKED_FOR for event in trace.events)
    ]
    spans = (compressing[at : at + _THRASH_COUNT] for at in range(len(compressing) - _THRASH_COUNT + 1))
    dense = {trace.turn: trace for span in spans if span[-1].turn - span[0].turn < _THRASH_SPAN for trace in span}
    if dense:
        used = dense[max(dense)].budget.used
        cause, changes = _thrash_cause(survey.settings, used["system"] + used["tools"])
        detail = f"History was compressed on {len(compressing):,} of {counted(len(survey.traces), 'turn')}. {cause}"
        yield Finding.of("thrashing", dense, detail, Remedy(changes))


def _thrash_cause(settings: Settings, fixed: int) -> tuple[str, dict[str, Any]]:
    if fixed > settings.window / 2:
        cause = f"The system prompt and tools take {fixed:,} of {settings.window:,} tokens, which leaves little room."
        return cause, {"window": rounded_up(fixed * 3)}
    if 0 < settings.trigger_rounds < settings.fold_to_rounds + _THRASH_COUNT:
        cause = f"It starts past {settings.trigger_rounds} rounds, and folds only to {settings.fold_to_rounds}."
        return cause, {"trigger_rounds": settings.fold_to_rounds + _THRASH_SPAN}
    if settings.compress_at - settings.compress_to < _WIDE_GAP / 2 - 0.01:
        cause = f"It starts at {settings.compress_at:.0%} and stops at {settings.compress_to:.0%}, which frees little."
        return cause, {"compress_to": round(max(0.1, settings.compress_at - _WIDE_GAP), 2)}
    return "Each turn fills much of the room that the last compression freed.", {"window": settings.window * 2}


def overflow(survey: Survey) -> Iterator[Finding]:
    events = [(trace, event) for trace in survey.traces for event in trace.events]
    if refused := [trace for trace, event in events if isinstance(event, Switched) and event.trigger == "overflow"]:
        detail = f"On {counted(len(refused), 'turn')} the request was compressed and sent again."
        remedy = Remedy({"usable": round(max(0.05, survey.settings.usable * 0.7), 2)})
        yield Finding.of("refused", (trace.turn for trace in refused), detail, remedy)
    cuts = [(trace, event) for trace, event in events if isinstance(event, Clipped | Notice)]
    if cuts := [(trace, event) for trace, event in cuts if getattr(event, "code", "") in _NO_ROOM]:
        excess = max(getattr(event, "tokens_before", 0) for _, event in cuts)
        window = rounded_up(survey.settings.window + max(2 * excess, survey.settings.window // 2))
        detail = f"At turn {cuts[0][0].turn}: {cuts[0][1].reason}"
        yield Finding.of("overflow", (trace.turn for trace, _ in cuts), detail, Remedy({"window": window}))


DETECTORS = (lost_facts, overflow, thrashing, growing_memory)
