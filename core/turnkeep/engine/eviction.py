"""The one way out of the window: every departure is recorded, and offered to memory and the summary."""

from collections.abc import Sequence

from turnkeep.engine import summary
from turnkeep.engine.exchange import ids_of, tokens_of
from turnkeep.engine.moment import Moment
from turnkeep.engine.state import State
from turnkeep.trace import Evicted, EvictionRule, Notice, Slot


def record(
    state: State, slots: Sequence[Slot], rule: EvictionRule, why: str, moment: Moment, *, summarised: bool = False
) -> Evicted:
    ids = ids_of(slots)
    grade = state.grade(ids, moment)
    return Evicted(ids, grade, tokens_of(slots), rule, f"Class {grade}, {why}.", summarised)


def evict(
    state: State, groups: Sequence[Sequence[Slot]], rule: EvictionRule, why: str, moment: Moment, *, fold: bool = True
) -> list[int]:
    """Take exchanges or tool rounds out of the state, and return their messages for `keep_gist`."""
    if not groups:
        return []
    summarised = fold and moment.settings.summary
    state.events += [record(state, slots, rule, why, moment, summarised=summarised) for slots in groups]
    gone = [slot for slots in groups for slot in slots]
    ids = set(ids_of(gone))
    kept = (exchange if ids.isdisjoint(exchange.ids) else exchange.without(gone) for exchange in state.window)
    state.window = tuple(exchange for exchange in kept if exchange.slots)
    state.current = state.current.without(gone)
    return sorted(ids)


def keep_gist(state: State, ids: Sequence[int], trigger: str, reason: str, moment: Moment) -> None:
    """Hand messages that have left to memory and the summary."""
    if not ids:
        return
    settings = moment.settings
    if settings.memory:
        summary.lift(state, ids, moment, leaving=True)
    if settings.summary:
        ids, state.unfolded = sorted({*state.unfolded, *ids}), ()
        summary.fold(state, ids, trigger, reason, moment)
    elif settings.by_class:
        remembered = {source for item in state.memory.items for source in item.sources}
        if lost := tuple(id for id in ids if id not in remembered and state.classify(id, moment)[0] == "A"):
            reason = f"{len(lost)} class A messages left the window, and the summary is off."
            state.events.append(Notice("class_a_lost", reason, lost))
