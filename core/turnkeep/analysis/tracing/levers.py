"""Which settings stand between a phrase and the request. Only these are worth a replay."""

import math
from collections.abc import Hashable, Iterator
from typing import Any, Literal, NamedTuple, TypeAlias

from turnkeep.analysis.tracing.absence import Absence
from turnkeep.engine.search import relevance
from turnkeep.settings import Settings

Route: TypeAlias = Literal["memory", "summary", "search", "window"]
_MOST_WEIGHT = 100.0


class Lever(NamedTuple):
    route: Route
    key: str
    values: tuple[Any, ...]
    """From the mildest to the strongest. If the strongest does not help, the others are not tried."""


def levers(absence: Absence, settings: Settings, since: int) -> list[Lever]:
    """The likeliest and least disruptive first. `since` is the tokens said since the phrase left the window."""
    offered: dict[Route, Iterator[tuple[Any, ...]]] = {
        "memory": _memory(absence, settings),
        "summary": _summary(absence, settings),
        "search": _search(absence, settings),
        "window": _window(absence, settings, since),
    }
    found = [Lever(route, key, tuple(values)) for route, each in offered.items() for key, *values in each]
    found = [lever for lever in found if lever.values and lever.values[-1] != getattr(settings, lever.key)]
    return sorted(found, key=lambda lever: lever.key == "mode" and lever.values != ("auto",))


def obstacle(absence: Absence, route: Route) -> Hashable:
    """What blocks a route. When a lever changes this, the route is worth following with a second one."""
    if route == "search":
        return absence.searched, absence.hit and absence.hit.cut
    if route == "window":
        return absence.departure and absence.departure.event.rule
    digest = absence.trace.memory if route == "memory" else absence.trace.full_summary
    return bool(digest.tokens), absence.trace.mode == "plain"


def _more(section: str, settings: Settings) -> Iterator[tuple[Any, ...]]:
    """More room for a section: no cap, or a larger weight."""
    yield f"{section}_cap", 0
    weight = getattr(settings, f"{section}_weight")
    steps = (min(_MOST_WEIGHT, float(math.ceil(max(weight, 5) * factor))) for factor in (1.5, 2.5, 6))
    yield f"{section}_weight", *dict.fromkeys(step for step in steps if step > weight)


def _awake(absence: Absence, settings: Settings) -> Iterator[tuple[Any, ...]]:
    if absence.trace.mode == "plain":
        yield ("mode", "auto") if settings.mode == "plain" else ("start_plain", False)


def _memory(absence: Absence, settings: Settings) -> Iterator[tuple[Any, ...]]:
    if any(fact.persistent for fact in absence.facts):
        yield from _more("memory", settings) if settings.memory else [("memory", True)]


def _summary(absence: Absence, settings: Settings) -> Iterator[tuple[Any, ...]]:
    trace = absence.trace
    if not absence.facts or absence.clipped:
        return
    if not settings.summary:
        yield "summary", True
        return
    if any(fact in trace.full_summary.items for fact in absence.facts):
        yield "recall_summary", min(1.0, math.ceil(trace.full_summary.tokens / settings.window * 100) / 100)
    else:
        yield from _more("summary", settings)


def _search(absence: Absence, settings: Settings) -> Iterator[tuple[Any, ...]]:
    hit, trace = absence.hit, absence.trace
    if not absence.searched:
        yield "retrieval", True
        if settings.retrieval and settings.mode == "light":
            yield "mode", "auto"
        return
    if hit is None:
        yield from (("candidates", 0), ("lookback_days", 0))
        return
    under = max(0.0, math.floor(relevance(hit) * 100 - 0.01) / 100)
    match hit.cut:
        case "threshold":
            yield "recall_threshold" if trace.mode == "recall" and settings.fill_recall else "threshold", under
        case "time_range":
            yield from (("lookback_days", 0), ("time_ranges", False))
        case "k":
            yield "top_k", *(k for k in (hit.rank, hit.rank + 5) if k > settings.top_k)
            if trace.mode == "recall":
                yield "fill_recall", True
        case "budget":
            yield from _more("retrieved", settings)
            if trace.mode == "recall":
                yield "recall_tokens", max(settings.recall_tokens, settings.window)
        case None:
            yield "whole_tokens", max(settings.whole_tokens, settings.chunk_tokens)
            yield "chunk_tokens", settings.chunk_tokens * 2, max(settings.chunk_tokens * 2, settings.window)
    if hit.cut:
        yield "recency", 0.0
        if trace.mode != "recall":
            yield "recall_evidence", min(settings.recall_evidence, under)
            yield "mode", "recall"


def _window(absence: Absence, settings: Settings, since: int) -> Iterator[tuple[Any, ...]]:
    yield from _awake(absence, settings)
    rule = absence.departure.event.rule if absence.departure else "tokens"
    if rule == "switch":
        yield "commands", False
    if rule == "tokens" and absence.departure and absence.departure.event.grade != "C":
        yield "by_class", True
    if since < settings.window:
        yield from _limits(absence, rule, settings)
        if rule in ("tokens", "squeezed", "scratch"):
            yield "usable", 1.0


def _limits(absence: Absence, rule: str, settings: Settings) -> Iterator[tuple[Any, ...]]:
    behind = absence.trace.message - absence.message
    match rule:
        case "rounds":
            reach = math.ceil((behind + 1) / max(0.1, settings.compress_to))
            yield from ((key, most, 0) for key, most in (("max_rounds", reach // 2 + 1), ("max_messages", reach)))
            yield from (("trigger_rounds", 0), ("trigger_tokens", 0))
        case "age":
            yield "fold_old", "never"
        case "bare":
            yield "by_class", False
        case "task_closed" | "rollback":
            yield "scratch", False
        case "scratch":
            yield from _more("scratch" if settings.scratch else "recent", settings)
        case "lent":
            yield "recall_tokens", 0
        case "tokens":
            yield from _more("recent", settings) if len(absence.trace.budget.allowed) > 1 else [("recent_cap", 0)]
            yield "compress_at", 1.0
            if not absence.clipped and behind > settings.keep_last:
                yield "keep_last", behind + 1
