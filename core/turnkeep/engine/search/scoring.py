"""Scoring every earlier message against a query. A score is the sum of named parts, and about 1 for a sure hit."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import NamedTuple

import numpy as np

from turnkeep.engine.search.arrays import Ids, Scores, best_by, top
from turnkeep.engine.search.corpus import Match, Probe
from turnkeep.engine.search.history import History
from turnkeep.engine.search.query import Query
from turnkeep.settings import Settings
from turnkeep.trace import TimeRange

PARTS: Mapping[str, str] = {
    "keyword": "Words shared with the question. Rare words count for more (BM25).",
    "vector": "How close its best sentence is to the question in meaning.",
    "personal": "The user said it about themselves, and the request is on a related subject.",
    "neighbours": "Matches in the messages around it: an answer seldom repeats the words of its question.",
    "speaker": "It was said by the person whom the question names.",
    "time": "It was said in the time that the question names, or soon after.",
    "answer": "It holds the kind of answer asked for: a time or a number.",
    "statement": "It tells something new or personal, less a charge for its length. The same for every question.",
    "follow-up": "A chunk of a document matched the question before, and this message goes on from that one.",
    "recency": "Newer messages gain, up to the Recency setting.",
}
"""What each part of a score means, in the order in which to show them."""
RELEVANCE = ("keyword", "vector", "personal")
"""The parts that thresholds look at."""

SIGNALS: Mapping[str, tuple[str, float]] = {
    "keyword": ("keyword", 0.37),
    "vector": ("vector", 0.55),
    "personal": ("personal", 0.55),
    "carried": ("neighbours", 0.3),
    "stretch": ("neighbours", 0.08),
    "asked": ("neighbours", 0.09),
    "nearby": ("neighbours", 0.11),
    "speaker": ("speaker", 0.21),
    "during": ("time", 0.36),
    "after": ("time", 0.2),
    "answer": ("answer", 0.18),
    "statement": ("statement", 1.0),
}
"""Each signal's part and weight."""
_WITHOUT_VECTORS = 1.5
"""Words count for this much more where they are all there is, so that one threshold serves both."""
_FROM_WORDS = ("keyword", "carried", "stretch", "asked")
_CARRY = dict(enumerate([0.2, 0.3, 0.5, 0.6, 1, 0.9, 0.8, 0.6, 0.5, 0.4, 0.35, 0.3, 0.3, 0.25, 0.25, 0.2, 0.2], -4))
"""How much of a term's score reaches the message so many places later."""
_OFFSETS, _SHARES = np.array(list(_CARRY)), np.array(list(_CARRY.values()), np.float32)
_MARGIN = int(np.abs(_OFFSETS).max())
_MOST_CARRIED = 1500
"""Only the rarest terms are carried, up to this many matches."""
_DAY_SECONDS = 86400
_TOLD_WITHIN_SECONDS = 7 * _DAY_SECONDS
_JUST_NOW_SECONDS = 1800
_NEARLY_BEST = 0.55
_MOST_WORDS = 0.7
_LEAST_SCORE = np.float32(1e-4)
_LEAST_MATCH = 0.1
"""A message that matches less is no hit, whatever else speaks for it."""


class Scoring(NamedTuple):
    """The settings that raw scores depend on."""

    weights: tuple[tuple[str, float], ...]
    candidates: int
    lookback_days: int

    @classmethod
    def of(cls, settings: Settings) -> "Scoring":
        weights = (
            ("keyword", settings.keyword_weight),
            ("vector", settings.vector_weight),
            ("personal", settings.personal_weight),
            ("neighbours", settings.neighbour_weight),
            ("speaker", settings.speaker_weight),
            ("time", float(settings.time_ranges)),
            ("answer", settings.answer_weight),
            ("statement", settings.statement_weight),
        )
        return cls(weights, settings.candidates, settings.lookback_days)


class Scored(NamedTuple):
    parts: dict[str, Scores]
    total: Scores
    """The sum of the parts, or 0 for a message that is not a candidate."""
    relevance: Scores
    time_range: TimeRange | None
    not_before: float
    """Messages from before this timestamp are ruled out."""


def score(history: History, query: Query, probe: Probe, scoring: Scoring) -> Scored:
    weights = dict(scoring.weights)
    match = history.corpus.match(probe, query.task)
    times = history.times.first(query.task)
    not_before = query.time.timestamp() - scoring.lookback_days * _DAY_SECONDS if scoring.lookback_days else -np.inf
    time_range = None
    signals = _signals(history, query, match)
    if query.reference and weights["time"] and query.task:
        on_subject = _on_subject(match)
        if time_range := _resolve(history, query, on_subject):
            signals |= _time_signals(history, query, time_range)
            looks_there = query.reference.kind in ("last_time", "just_now") or query.asking
            if looks_there and query.reference.kind != "date" and signals["during"][on_subject].any():
                not_before = max(not_before, time_range.start.timestamp())
    parts: dict[str, Scores] = {}
    for name, values in signals.items():
        part, weight = SIGNALS[name]
        weight *= weights[part] * (_WITHOUT_VECTORS if probe.vector is None and name in _FROM_WORDS else 1)
        if weight:
            weighted = values * np.float32(weight)
            parts[part] = parts[part] + weighted if part in parts else weighted
    relevance = _add(np.zeros(len(times), np.float32), parts, RELEVANCE)
    matched = _add(relevance, parts, ("neighbours", "speaker", "time"))
    total = np.maximum(_add(matched, parts, ("statement", "answer")), _LEAST_SCORE)
    total *= (matched >= _LEAST_MATCH) & history.has_text.first(query.task)
    if scoring.candidates:
        put_forward = np.zeros(len(total), np.bool_)
        for values in (match.keyword, match.vector):
            put_forward[top(values * (times >= not_before), scoring.candidates)] = True
        total *= put_forward
    return Scored(parts, total, relevance, time_range, not_before)


def _add(start: Scores, parts: Mapping[str, Scores], names: Sequence[str]) -> Scores:
    return sum([parts[name] for name in names if name in parts], start)


def _signals(history: History, query: Query, match: Match) -> dict[str, Scores]:
    count = query.task
    signals = {"keyword": match.keyword, "statement": history.statement.first(count)}
    if len(match.terms):
        signals["carried"] = np.maximum(_carried(match, count) - match.keyword, 0)
        signals["stretch"] = _in_stretch(history, match, count)
        signals["asked"] = _later(match.keyword * history.asks.first(count), 1)
    if match.vector.any():
        signals["vector"] = match.vector
        if query.asking and not query.speakers:
            signals["personal"] = match.vector * history.personal.first(count)
        signals["nearby"] = _later(match.vector, 1) + _later(match.vector, 2)
    if len(query.speakers) == 1:
        signals["speaker"] = (history.speakers.first(count) == query.speakers[0]).astype(np.float32)
    elif query.said_by:
        signals["speaker"] = (history.from_user.first(count) == (query.said_by == "user")) * np.float32(0.5)
    if query.wants:
        signals["answer"] = np.any([history.shows[kind].first(count) for kind in query.wants], 0).astype(np.float32)
    return signals


def _later(values: Scores, places: int) -> Scores:
    moved = np.zeros_like(values)
    moved[places:] = values[:-places]
    return moved


def _carried(match: Match, count: int) -> Scores:
    """Each term counts once, from wherever nearby it is strongest. So "Its number is..." gains the name before it."""
    stop = len(match.terms)
    if stop > _MOST_CARRIED:
        stop = int(np.searchsorted(match.terms, match.terms[_MOST_CARRIED]))
    rest = np.bincount(match.sources[stop:], match.scores[stop:], count).astype(np.float32)
    rest = np.minimum(rest, match.keyword)
    if not stop:
        return rest
    width, terms = count + 2 * _MARGIN, int(match.terms[stop - 1]) + 1
    places = (match.terms[:stop] * width + match.sources[:stop] + _MARGIN)[:, None] + _OFFSETS
    reached = best_by(places.ravel(), (match.scores[:stop, None] * _SHARES).ravel(), terms * width)
    carried: Scores = reached.reshape(terms, width).sum(axis=0)[_MARGIN:-_MARGIN] + rest
    return carried


def _in_stretch(history: History, match: Match, count: int) -> Scores:
    """How much of the query the surrounding stretch of conversation covers."""
    stretches = history.stretches.first(count)
    width, terms = int(stretches[-1]) + 1, int(match.terms[-1]) + 1
    best = best_by(match.terms * width + stretches[match.sources], match.scores, terms * width)
    covered: Scores = best.reshape(terms, width).sum(axis=0)[stretches]
    return covered


def _on_subject(match: Match) -> Ids:
    """The messages that match about as well as any does, and lack none of the rare words that another has."""
    own = match.keyword + match.vector
    present = match._replace(scores=match.idf[match.terms], keyword=np.full_like(own, np.inf))
    covered = _carried(present, len(own))
    return np.flatnonzero(
        (own >= max(_NEARLY_BEST * own.max(), _LEAST_MATCH)) & (covered >= _MOST_WORDS * covered.max())
    )


def _resolve(history: History, query: Query, on_subject: Ids) -> TimeRange | None:
    """Narrow "just now" to the last few minutes, and "last time" to the latest earlier sitting on the subject."""
    assert query.reference
    kind, stated = query.reference
    times, sittings = history.times.first(query.task), history.sittings.first(query.task)
    if kind == "just_now":
        start = datetime.fromtimestamp(times[-1] - _JUST_NOW_SECONDS, query.time.tzinfo)
        return stated._replace(start=start)
    if kind != "last_time":
        return stated
    earlier = on_subject[sittings[on_subject] < sittings[-1] + history.pauses(query.task, query.time)]
    if not len(earlier):
        return None
    members = np.flatnonzero(sittings == sittings[earlier[-1]])
    dates = [history.transcript.times[id] for id in members]
    return stated._replace(start=min(dates), end=max(dates))


def _time_signals(history: History, query: Query, time_range: TimeRange) -> dict[str, Scores]:
    """People tell of a day's events on the days that follow, so a calendar range fades instead of ending."""
    times = history.times.first(query.task)
    since = times - time_range.end.timestamp()
    signals = {"during": ((times >= time_range.start.timestamp()) & (since <= 0)).astype(np.float32)}
    if query.reference and query.reference.kind in ("date", "relative"):
        signals["after"] = ((since > 0) * np.exp(-np.abs(since) / _TOLD_WITHIN_SECONDS)).astype(np.float32)
    return signals
