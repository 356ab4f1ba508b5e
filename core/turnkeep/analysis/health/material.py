"""Findings about knowledge and retrieved text: too much of it, off topic, or twice over."""

import itertools
from collections.abc import Iterator
from statistics import median

from turnkeep.analysis.health.finding import Finding, Remedy, counted, quoted
from turnkeep.analysis.health.survey import Survey
from turnkeep.analysis.health.use import Use

_MOST_KNOWLEDGE = 0.6
_OFF_TOPIC_TURNS = 3
_ALIKE = 0.7
"""The share of two chunks' terms that they have in common."""


def heavy_knowledge(survey: Survey) -> Iterator[Finding]:
    budgets = {trace.turn: trace.budget for trace in survey.traces}
    if heavy := {turn: b for turn, b in budgets.items() if b.used["knowledge"] > _MOST_KNOWLEDGE * b.total}:
        turn, worst = max(heavy.items(), key=lambda item: item[1].used["knowledge"] / item[1].total)
        held = worst.used["knowledge"]
        detail = f"At turn {turn} it takes {held:,} of {worst.total:,} tokens ({held / worst.total:.0%})."
        chunks = max(len(survey.traces[turn - 1].knowledge.sources) for turn in heavy)
        if survey.settings.static_documents:
            remedy = Remedy({"static_documents": False})
        else:
            remedy = Remedy({"knowledge_k": chunks // 2} if chunks > 1 else {"knowledge_cap": max(1, held // 2)})
        yield Finding.of("heavy_knowledge", heavy, detail, remedy)


def off_topic_chunks(survey: Survey) -> Iterator[Finding]:
    stray = {
        turn: astray
        for turn, chunks in _chunks(survey)
        if 2 * len(astray := [use for use in chunks if not (use.used or use.on_topic)]) > len(chunks)
    }
    if len(stray) >= _OFF_TOPIC_TURNS:
        detail = (
            f"On {counted(len(stray), 'turn')}, most chunks shared no word with the question and the reply did not "
        )
        detail += f"use them, such as {quoted(next(iter(stray.values()))[0].hit.text)}"
        typical = median(max(use.hit.score for use in astray) for astray in stray.values())
        threshold = min(1.0, round(max(typical, survey.settings.knowledge_threshold) + 0.05, 2))
        yield Finding.of("off_topic_chunks", stray, detail, Remedy({"knowledge_threshold": threshold}))


def duplicate_chunks(survey: Survey) -> Iterator[Finding]:
    twins = {turn: pair for turn, chunks in _chunks(survey) if (pair := _first_twins(chunks))}
    if twins:
        turn, (first, _) = next(iter(twins.items()))
        detail = f"At turn {turn}, two chunks say much the same: {quoted(first.hit.text)}"
        fewer = max(1, min(second.hit.rank for _, second in twins.values()) - 1)
        yield Finding.of("duplicate_chunks", twins, detail, Remedy({"knowledge_k": fewer}))


def _chunks(survey: Survey) -> Iterator[tuple[int, list[Use]]]:
    """By turn. Static documents are sent whole on purpose, so they are not judged."""
    searched = not (survey.settings.static_documents and survey.replayed)
    chunks = (use for use in survey.uses if searched and use.section == "knowledge")
    return ((turn, list(group)) for turn, group in itertools.groupby(chunks, lambda use: use.turn))


def _first_twins(chunks: list[Use]) -> tuple[Use, Use] | None:
    pairs = ((first, second) for at, second in enumerate(chunks) for first in chunks[:at])
    return next(((a, b) for a, b in pairs if len(a.terms & b.terms) >= _ALIKE * len(a.terms | b.terms) > 0), None)


DETECTORS = (heavy_knowledge, off_topic_chunks, duplicate_chunks)
