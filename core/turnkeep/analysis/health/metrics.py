"""The figures of a run. Each has its method in texts.toml, and says why when it cannot be measured."""

from collections.abc import Callable, Mapping
from statistics import median
from typing import NamedTuple, TypeAlias

from turnkeep.analysis.cost import money
from turnkeep.analysis.health.finding import counted
from turnkeep.analysis.health.survey import Count, Survey
from turnkeep.analysis.health.texts import TEXTS

_Reading: TypeAlias = tuple[float | None, str]


class Metric(NamedTuple):
    code: str
    title: str
    method: str
    """How it is estimated."""
    value: float | None
    """A share or, for latency, seconds. None where this run has nothing to measure it on."""
    note: str
    """The numbers behind the value, or why there is none."""

    @property
    def shown(self) -> str:
        if self.value is None:
            return "–"
        return f"{self.value:,.1f} s" if self.code == "latency" else f"{round(self.value * 100):,}%".replace("-", "−")


def measure(survey: Survey) -> dict[str, Metric]:
    found = {}
    for code, read in _READERS.items():
        value, note = read(survey)
        found[code] = Metric(code, value=value, note=note, **TEXTS["metrics"][code])
    return found


def _share(part: int, whole: int, noun: str, otherwise: str) -> _Reading:
    return (part / whole, f"{part:,} of {counted(whole, noun)}") if whole else (None, otherwise)


def _saved_tokens(survey: Survey) -> _Reading:
    cost = survey.cost
    return cost.saved_tokens / max(
        1, cost.everything
    ), f"{cost.tokens + cost.summariser:,} sent, not {cost.everything:,}"


def _saved_cost(survey: Survey) -> _Reading:
    cost = survey.cost
    if not cost.dollars_everything:
        return None, "The prices are zero"
    return cost.saved_dollars / cost.dollars_everything, f"{money(cost.dollars)}, not {money(cost.dollars_everything)}"


def _cache_reuse(survey: Survey) -> _Reading:
    if len(survey.traces) < 2:
        return None, "It needs a second turn"
    return survey.cost.reuse, f"The prefix broke on {counted(sum(len(b.turns) for b in survey.cost.breaks), 'turn')}"


def _effective(survey: Survey) -> _Reading:
    noise, total = sum(map(sum, survey.noise)), max(1, survey.cost.tokens)
    return 1 - noise / total, f"{noise / len(survey.traces):,.0f} tokens of noise a turn"


def _latency(survey: Survey) -> _Reading:
    if not (seconds := list(survey.latencies.values())):
        return None, "The log has no times"
    return median(seconds), f"The slowest took {max(seconds):,.1f} s"


def _count_gap(survey: Survey) -> _Reading:
    whole = {turn.turn: turn.everything for turn in survey.cost.turns}
    counts = survey.counts or [
        Count(trace.turn, whole[trace.turn], reply.usage.prompt_tokens)
        for trace, reply in survey.answered
        if reply.usage and reply.usage.prompt_tokens
    ]
    if not counts:
        return None, "No provider reported usage"
    ours, reported = sum(count.ours for count in counts), sum(count.reported for count in counts)
    gap = f"{abs(reported - ours) / len(counts):,.0f} a turn {'more' if reported >= ours else 'fewer'}"
    return reported / ours, f"{gap} than {'we count' if survey.counts else 'the log holds'}"


def _recall(survey: Survey) -> _Reading:
    recall = survey.recall
    value, note = _share(len(recall.probes) - len(recall.missed), len(recall.probes), "fact", "No facts were stated")
    sampled = f", out of {recall.stated:,}" * (recall.stated > len(recall.probes))
    return value, note + sampled + ", by keywords only" * recall.keyword_only


def _corrections(survey: Survey) -> _Reading:
    readings = survey.transcript.ledger.readings
    asked = [readings[id].corrects for id, message in enumerate(survey.messages) if message.role == "user"]
    return _share(sum(asked), len(asked), "user message", "There are no user messages")


def _unused(survey: Survey) -> _Reading:
    value, note = _share(sum(not use.used for use in survey.uses), len(survey.uses), "passage", "Nothing was retrieved")
    return value, note + ", by the old replies" * (survey.replayed and value is not None)


def _citations(survey: Survey) -> _Reading:
    checked = survey.citations.values()
    cited, unknown = sum(len(each.cited) for each in checked), sum(len(each.unknown) for each in checked)
    return _share(cited - unknown, cited, "citation", "No reply cites a chunk" if checked else "No chunks were sent")


_READERS: Mapping[str, Callable[[Survey], _Reading]] = {
    "saved_tokens": _saved_tokens,
    "saved_cost": _saved_cost,
    "cache_reuse": _cache_reuse,
    "effective": _effective,
    "latency": _latency,
    "recall": _recall,
    "corrections": _corrections,
    "unused": _unused,
    "citations": _citations,
    "count_gap": _count_gap,
}
