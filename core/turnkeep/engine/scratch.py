"""Tool results stay while their task is open. Then the raw results leave, and the conclusion goes to the summary."""

from turnkeep.engine.budget import cap
from turnkeep.engine.eviction import evict, keep_gist
from turnkeep.engine.exchange import tokens_of
from turnkeep.engine.moment import Moment
from turnkeep.engine.state import State
from turnkeep.engine.triggers import take
from turnkeep.trace import Slot


def close_tasks(state: State, why: str, moment: Moment) -> None:
    """Release the tool rounds of every earlier exchange."""
    exchanges = [exchange for exchange in state.window if exchange.scratch]
    rounds = [slots for exchange in exchanges for slots in exchange.rounds(moment) if _unpinned(slots, state)]
    if not rounds:
        return
    messages = moment.transcript.messages
    last = (exchange.slots[-1] for exchange in exchanges)
    conclusions = [slot.message for slot in last if slot.section != "scratch" and messages[slot.message].role != "user"]
    gone = evict(state, rounds, "task_closed", f"tool results whose task is closed: {why}", moment)
    keep_gist(state, sorted(gone + conclusions), "task_closed", f"The task closed: {why}.", moment)


def drop_failed(state: State, moment: Moment) -> None:
    """A failed round stays for the rest of its exchange, so that the model does not repeat it, and then goes."""
    readings = moment.transcript.ledger.readings
    rounds = state.current.rounds(moment)
    failed = [slots for slots in rounds if all(readings[slot.message].failed for slot in slots[1:])]
    if failed:
        evict(state, failed, "rollback", "a tool call that failed", moment, fold=False)


def settle(state: State, moment: Moment) -> None:
    """Compact the oldest rounds when scratch outgrows its own share and all that the other sections leave unspent."""
    exchanges, shares, settings = (*state.window, state.current), state.frame.shares, moment.settings
    if settings.scratch:
        others = sum([exchange.recent for exchange in state.window]) + state.summary.tokens + state.memory.tokens
        others += sum(state.frame.examples) + shares.get("knowledge", 0) + shares.get("retrieved", 0) // 2
        spare = state.frame.room - others - min(state.current.recent, shares["recent"] // 4)
        allowed = min(max(shares["scratch"], spare), cap("scratch", settings))
    else:
        exchanges, allowed = (state.current,), shares["recent"]
    if (held := sum([exchange.scratch for exchange in exchanges])) <= allowed:
        return
    rounds = [slots for exchange in exchanges for slots in exchange.rounds(moment)]
    if state.current.slots and state.current.slots[-1].section == "scratch":
        rounds.pop()
    rounds.sort(key=lambda slots: not _unpinned(slots, state))
    chosen = take(rounds, held - int(allowed * settings.compress_to), tokens_of)
    why = f"tool results needed {held:,} of {allowed:,} tokens"
    gone = evict(state, chosen, "scratch", f"an old tool round; {why}", moment)
    keep_gist(state, gone, "scratch", f"{why.capitalize()}.", moment)


def _unpinned(slots: list[Slot], state: State) -> bool:
    return state.pinned.isdisjoint(slot.message for slot in slots)
