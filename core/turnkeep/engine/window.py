"""Keeping recent turns within their limits. Each limit is a high-water mark that evicts down to a lower one."""

from collections.abc import Callable, Sequence
from datetime import timedelta

from turnkeep.engine import summary, triggers
from turnkeep.engine.eviction import evict, keep_gist
from turnkeep.engine.exchange import Exchange, count_protected, slots_of
from turnkeep.engine.moment import Moment
from turnkeep.engine.state import State
from turnkeep.engine.triggers import Trigger, history_tokens, is_bare, weight
from turnkeep.trace import EvictionRule

_BATCH_MESSAGES = 10


def settle(state: State, moment: Moment) -> None:
    if moment.settings.fold_old == "at_once":
        reason = f"History older than {moment.settings.fold_hours} hours folds at once."
        keep_gist(state, _evict_old(state, moment), "age", reason, moment)
    _limit(state, moment.settings.max_rounds, "rounds", lambda _: 1, moment)
    _limit(state, moment.settings.max_messages, "messages", lambda exchange: len(exchange.slots), moment)
    _evict_revoked(state, moment)
    _evict_bare(state, moment)
    if trigger := triggers.fired(state, moment):
        compress(state, trigger, moment)


def compress(state: State, trigger: Trigger, moment: Moment) -> None:
    gone = _evict_old(state, moment) if moment.settings.fold_old == "at_compression" else []
    rule: EvictionRule = "rounds" if trigger.keep_rounds is not None else "tokens"
    chosen = triggers.next_to_leave(state, trigger, moment)
    gone += evict(state, [exchange.slots for exchange in chosen], rule, f"oldest; {trigger.why}", moment)
    gone += _yield_last(state, moment)
    if trigger.name == "pressure" and _can_wait(state, gone, moment):
        state.unfolded += tuple(gone)
        if moment.settings.memory:
            summary.lift(state, gone, moment, leaving=True)
    else:
        keep_gist(state, sorted(gone), trigger.name, f"{trigger.why[0].upper()}{trigger.why[1:]}.", moment)


def _can_wait(state: State, gone: list[int], moment: Moment) -> bool:
    """Where the fixed parts take most of the window, something leaves on every turn, so it is folded in batches."""
    cramped = moment.settings.summary and state.frame.room < state.frame.limit // 3
    return cramped and len(state.unfolded) + len(gone) < _BATCH_MESSAGES and state.grade(gone, moment) != "A"


def _evict_revoked(state: State, moment: Moment) -> None:
    """A rule's own message is class A, and would otherwise outstay the message that took it back."""
    withdrawn = moment.transcript.ledger.withdrawn
    if moment.settings.by_class and any(withdrawn(exchange.start, moment.upto) for exchange in state.window):
        revoked = [e.slots for e in triggers.movable(state, moment) if withdrawn(e.start, moment.upto)]
        gone = evict(state, revoked, "revoked", "its rule was taken back", moment)
        keep_gist(state, gone, "revoked", "A rule was taken back, so its message left the window.", moment)


def _evict_old(state: State, moment: Moment) -> list[int]:
    hours, transcript = moment.settings.fold_hours, moment.transcript
    old = [
        exchange.slots
        for exchange in triggers.movable(state, moment)
        if transcript.days[exchange.start] and moment.now - transcript.times[exchange.start] > timedelta(hours=hours)
    ]
    return evict(state, old, "age", f"older than {hours} hours", moment)


def _limit(state: State, most: int, unit: str, size: Callable[[Exchange], int], moment: Moment) -> None:
    """A limit by count is the user's explicit wish, so it outranks the last messages. Only pins resist it."""
    if not most or (held := sum(map(size, state.window))) <= most:
        return
    settings = moment.settings
    target = max(1, round(most * settings.compress_to))
    movable = triggers.in_leaving_order(state, moment)
    last = [e for e in state.window if e not in movable and state.pinned.isdisjoint(e.ids)]
    chosen = triggers.take(movable, held - target, size)
    chosen += triggers.take(last, held - sum(map(size, chosen)) - most, size)
    why = f"the window held {held} {unit} and the limit is {most}"
    gone = evict(state, [exchange.slots for exchange in chosen], "rounds", f"oldest; {why}", moment)
    keep_gist(state, gone, "round_limit", f"{why.capitalize()}.", moment)


def _evict_bare(state: State, moment: Moment) -> None:
    """Repeats and bare acknowledgements go first, so that they never cause a compression."""
    settings, allowed = moment.settings, state.frame.shares["recent"]
    if settings.by_class and (held := history_tokens(state, moment)) > allowed * settings.compress_at:
        bare = [exchange.slots for exchange in triggers.movable(state, moment) if is_bare(exchange, state, moment)]
        why = f"a repeat or a bare acknowledgement; recent turns needed {held:,} of {allowed:,} tokens"
        evict(state, bare, "bare", why, moment, fold=False)


def _yield_last(state: State, moment: Moment) -> list[int]:
    """The last messages and pins give way only when their section cannot hold them. The newest exchange is clipped."""
    allowed, held = state.frame.shares["recent"], history_tokens(state, moment)
    if held <= allowed or not state.window:
        return []
    why = f"recent turns needed {held:,} of {allowed:,} tokens"
    keep_newest = bool(count_protected(state.window, moment.settings.keep_last))
    earlier: Sequence[Exchange] = state.window[:-1] if keep_newest else state.window
    order = sorted(earlier, key=lambda exchange: not state.pinned.isdisjoint(exchange.ids))
    chosen = triggers.take(order, held - allowed, lambda exchange: weight(exchange, moment))
    gone = evict(state, [e.slots for e in chosen], "tokens", f"among the last messages, but {why}", moment)
    if state.window and (excess := history_tokens(state, moment) - allowed) > 0:
        gone += _clip_newest(state, excess, why, moment)
    return gone


def _clip_newest(state: State, excess: int, why: str, moment: Moment) -> list[int]:
    gone: list[int] = []
    if not moment.settings.scratch:
        rounds = triggers.take(state.window[-1].rounds(moment), excess, lambda slots: sum(s.tokens for s in slots))
        excess -= sum(slot.tokens for slots in rounds for slot in slots)
        gone = evict(state, rounds, "tokens", f"an old tool round; {why}", moment)
    if state.window and excess > 0:
        newest = state.window[-1]
        slots = [slot for slot in slots_of([newest]) if slot.section != "scratch"]
        newest, events = newest.clipped(slots, newest.recent - excess, why, moment)
        state.window = (*state.window[:-1], newest)
        state.events += events
    return gone
