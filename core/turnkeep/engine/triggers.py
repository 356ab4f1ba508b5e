"""When the window is compressed, and which exchanges leave then."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple, TypeVar

from turnkeep.engine.exchange import Exchange, count_protected, slots_of
from turnkeep.engine.moment import Moment
from turnkeep.engine.state import State

T = TypeVar("T")

_WORTH_A_BREAK = 0.15
"""An early compression breaks the cached prefix, so it must free this share of the allowance."""
_BURST_SPAN = 5


class Trigger(NamedTuple):
    name: str
    why: str
    keep_tokens: int = 0
    keep_rounds: int | None = None


def fired(state: State, moment: Moment) -> Trigger | None:
    settings, allowed = moment.settings, state.frame.shares["recent"]
    held = history_tokens(state, moment)
    low = int(allowed * min(settings.compress_to, settings.compress_at))
    if held > allowed * settings.compress_at:
        why = f"recent turns needed {held:,} of {allowed:,} tokens, and the mark is {settings.compress_at:.0%}"
        return Trigger("pressure", why, low)
    if not settings.summary:
        return None
    candidates = list(_by_size(state, held, moment))
    if settings.by_class and held - low >= allowed * _WORTH_A_BREAK:
        candidates += _by_class(state, low, moment)
    return next((trigger for trigger in candidates if next_to_leave(state, trigger, moment)), None)


def _by_size(state: State, held: int, moment: Moment) -> Iterator[Trigger]:
    settings = moment.settings
    if 0 < settings.trigger_rounds < len(state.window):
        rounds = sum(not is_bare(exchange, state, moment) for exchange in state.window)
        if rounds > settings.trigger_rounds:
            why = f"the window held {rounds} rounds, more than {settings.trigger_rounds}"
            yield Trigger("rounds", why, keep_rounds=min(settings.fold_to_rounds, settings.trigger_rounds))
    if 0 < settings.trigger_tokens < held:
        why = f"history reached {held:,} tokens, more than {settings.trigger_tokens:,}"
        yield Trigger("size", why, keep_rounds=settings.fold_to_rounds)


def _by_class(state: State, low: int, moment: Moment) -> Iterator[Trigger]:
    settings = moment.settings
    slots = slots_of((*state.window, state.current))
    important = {slot.message: slot.tokens for slot in slots if state.classify(slot.message, moment)[0] == "A"}
    if 0 < settings.trigger_a_leaving < len(important):
        next_out = slots_of(next_to_leave(state, Trigger("", "", low), moment))
        if (leaving := sum(slot.message in important for slot in next_out)) > settings.trigger_a_leaving:
            why = f"{leaving} class A messages were next to leave, more than {settings.trigger_a_leaving}"
            yield Trigger("class_a_leaving", why, low)
    if 0 < settings.trigger_a_share < (share := sum(important.values()) / sum(slot.tokens for slot in slots)):
        why = f"class A held {share:.0%} of the window's tokens, more than {settings.trigger_a_share:.0%}"
        yield Trigger("class_a_share", why, low)
    if 0 < settings.trigger_a_burst <= (burst := sum(slot.message in important for slot in slots[-_BURST_SPAN:])):
        yield Trigger("class_a_burst", f"{burst} of the last {_BURST_SPAN} messages were class A", low)


def next_to_leave(state: State, trigger: Trigger, moment: Moment) -> list[Exchange]:
    if trigger.keep_rounds is not None:
        return take(movable(state, moment), len(state.window) - trigger.keep_rounds, lambda _: 1)
    excess = history_tokens(state, moment) - trigger.keep_tokens
    return take(in_leaving_order(state, moment), excess, lambda exchange: weight(exchange, moment))


def movable(state: State, moment: Moment) -> list[Exchange]:
    """The exchanges that hold neither one of the last messages nor a pin."""
    older = state.window[: len(state.window) - count_protected(state.window, moment.settings.keep_last)]
    return [exchange for exchange in older if not state.pinned or state.pinned.isdisjoint(exchange.ids)]


def in_leaving_order(state: State, moment: Moment) -> list[Exchange]:
    """Bare exchanges, then class C, B and A; the oldest first within each."""
    exchanges = movable(state, moment)
    if moment.settings.by_class:
        exchanges.sort(key=lambda e: (is_bare(e, state, moment), state.grade(e.ids, moment)), reverse=True)
    return exchanges


def is_bare(exchange: Exchange, state: State, moment: Moment) -> bool:
    readings = moment.transcript.ledger.readings
    return all(readings[slot.message].bare and slot.message not in state.grades for slot in exchange.slots)


def weight(exchange: Exchange, moment: Moment) -> int:
    """What an exchange counts against recent turns. Without scratch, its tool rounds count too."""
    return exchange.recent if moment.settings.scratch else exchange.recent + exchange.scratch


def history_tokens(state: State, moment: Moment) -> int:
    """One outsized turn counts only in part, so that it displaces history for that turn and not for good."""
    earlier = sum([exchange.recent for exchange in state.window])
    if not moment.settings.scratch:
        earlier += sum([exchange.scratch for exchange in state.window])
    return earlier + min(weight(state.current, moment), state.frame.shares["recent"] // 4)


def take(items: Iterable[T], needed: int, size: Callable[[T], int]) -> list[T]:
    """The first items whose sizes reach what is needed."""
    chosen = []
    for item in items:
        if needed <= 0:
            break
        chosen.append(item)
        needed -= size(item)
    return chosen
