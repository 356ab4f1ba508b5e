"""What a run costs: tokens, the prefix that a provider can cache, what broke it, and dollars at the set prices."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple
from weakref import WeakKeyDictionary

from turnkeep.analysis.run import Run
from turnkeep.engine.meter import Meter
from turnkeep.settings import Settings
from turnkeep.trace import Compressed, Trace

_PER_MILLION = 1e-6
_totals: WeakKeyDictionary[Meter, dict[int, list[int]]] = WeakKeyDictionary()
"""Running totals of each log's tokens, by image estimate. A meter belongs to one log, and they go with it."""


class TurnCost(NamedTuple):
    turn: int
    tokens: int
    """The request."""
    prefix: int
    """Tokens that repeat the start of the request before."""
    cached: int
    """The prefix, or 0 where it is shorter than the provider's minimum."""
    reply: int
    summariser: int
    everything: int
    """The request, had it held the whole history."""
    dollars: float
    """With provider caching."""
    dollars_uncached: float


class Break(NamedTuple):
    """The turns on which one cause broke the prefix."""

    cause: str
    turns: tuple[int, ...]
    billed_again: int
    """Tokens after the break that had been sent before."""
    dollars: float
    """What those cost over the cached price."""


@dataclass(frozen=True, slots=True)
class Cost:
    """Totals over a run. Dollars cover requests, replies and summariser calls."""

    turns: tuple[TurnCost, ...]
    breaks: tuple[Break, ...]
    """The dearest first."""
    tokens: int
    peak: int
    prefix: int
    cached: int
    reply: int
    summariser: int
    everything: int
    dollars: float
    dollars_uncached: float
    dollars_everything: float
    """Sending the whole history every time, with provider caching."""
    dollars_everything_uncached: float

    @property
    def mean_tokens(self) -> float:
        return self.tokens / max(1, len(self.turns))

    @property
    def reuse(self) -> float:
        """The share of tokens, from the second turn on, that repeat the start of the request before."""
        return self.prefix / max(1, self.tokens - self.turns[0].tokens) if self.turns else 0.0

    @property
    def saved_tokens(self) -> int:
        """Against sending everything, net of summariser calls. Negative where the engine sent more."""
        return self.everything - self.tokens - self.summariser

    @property
    def saved_dollars(self) -> float:
        """Against sending everything, with provider caching on both sides."""
        return self.dollars_everything - self.dollars

    @property
    def per_thousand(self) -> float:
        """Dollars for 1,000 conversations like this one, with provider caching."""
        return self.dollars * 1000

    @property
    def per_thousand_uncached(self) -> float:
        return self.dollars_uncached * 1000


def cost(run: Run, prices: Settings | None = None) -> Cost:
    """`prices` stands in for the run's own prices, so that two runs can be billed alike."""
    prices, traces, totals = prices or run.settings, run.traces(), running_totals(run)
    turns = [_turn_cost(trace, run, totals, prices) for trace in traces]
    _, tokens, prefix, cached, reply, summariser, everything, dollars, uncached = (
        map(sum, zip(*turns, strict=True)) if turns else [0] * len(TurnCost._fields)
    )
    grown = sum(turn.everything for turn in turns[:-1] if turn.everything >= prices.min_prefix)
    return Cost(
        turns=tuple(turns),
        breaks=_breaks(traces, prices),
        tokens=tokens,
        peak=max((turn.tokens for turn in turns), default=0),
        prefix=prefix,
        cached=cached,
        reply=reply,
        summariser=summariser,
        everything=everything,
        dollars=dollars,
        dollars_uncached=uncached,
        dollars_everything=bill(everything, grown, reply, prices),
        dollars_everything_uncached=bill(everything, 0, reply, prices),
    )


def bill(sent: int, cached: int, received: int, prices: Settings) -> float:
    """Dollars for `sent` tokens, of which `cached` come from the provider's cache, and a reply."""
    fresh = (sent - cached) * prices.input_price
    return (fresh + cached * prices.cached_price + received * prices.output_price) * _PER_MILLION


def money(dollars: float) -> str:
    """Dollars with enough digits to tell small sums apart."""
    size = abs(dollars)
    return f"{'-' * (dollars < 0)}${size:,.{2 if size >= 1 or not size else 3 if size >= 0.1 else 4}f}"


def _turn_cost(trace: Trace, run: Run, totals: Sequence[int], prices: Settings) -> TurnCost:
    used, tokens, prefix = trace.budget.used, trace.budget.total, trace.prefix.tokens
    cached = prefix if prefix >= prices.min_prefix else 0
    reply = _reply_tokens(trace.message, run, totals)
    summariser = sum([event.model_tokens for event in trace.events if isinstance(event, Compressed)])
    everything = totals[trace.message + 1] + used["system"] + used["tools"] + used["examples"] + used["knowledge"]
    sent = tokens + summariser
    with_cache, without = bill(sent, cached, reply, prices), bill(sent, 0, reply, prices)
    return TurnCost(trace.turn, tokens, prefix, cached, reply, summariser, everything, with_cache, without)


def _reply_tokens(cause: int, run: Run, totals: Sequence[int]) -> int:
    """What the provider reported or, failing that, our count. An unanswered turn has none."""
    messages = run.transcript.messages
    if cause + 2 >= len(totals) or (reply := messages[cause + 1]).role != "assistant":
        return 0
    return (reply.usage and reply.usage.completion_tokens) or totals[cause + 2] - totals[cause + 1]


def running_totals(run: Run) -> list[int]:
    """For each id, the tokens of all earlier messages. System messages are counted with the system prompt."""
    transcript, image_tokens = run.transcript, run.settings.image_tokens
    known = _totals.setdefault(run.meter, {})
    totals = list(known.get(image_tokens, [0]))
    for message in transcript.messages[len(totals) - 1 :]:
        totals.append(totals[-1] + (message.role != "system") * run.meter.message(message, image_tokens))
    known[image_tokens] = totals[: transcript.settled + 1]
    return totals


def _breaks(traces: Iterable[Trace], prices: Settings) -> tuple[Break, ...]:
    grouped: dict[str, list[Trace]] = {}
    for trace in traces:
        if trace.prefix.cause:
            grouped.setdefault(trace.prefix.cause, []).append(trace)
    extra = (prices.input_price - prices.cached_price) * _PER_MILLION
    breaks = []
    for cause, broken in grouped.items():
        again = sum(trace.prefix.billed_again for trace in broken)
        breaks.append(Break(cause, tuple(trace.turn for trace in broken), again, again * extra))
    return tuple(sorted(breaks, key=lambda item: -item.billed_again))
