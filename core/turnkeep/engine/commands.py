"""Carrying out a command from the user or the application."""

from turnkeep.engine import scratch, summary, switches, window
from turnkeep.engine.exchange import Exchange, ids_of, slots_of
from turnkeep.engine.moment import Moment
from turnkeep.engine.state import State
from turnkeep.engine.triggers import Trigger, history_tokens
from turnkeep.entries import Command
from turnkeep.trace import Notice, Restored, Switched


def obey(state: State, command: Command, moment: Moment) -> None:
    known = command.message if command.message is not None and 0 <= command.message < moment.upto else None
    match command.kind, known, command.text:
        case kind, _, _ if kind in switches.SWITCHES:
            switches.switch(state, command, moment)
        case "compress", _, _:
            switches.set_aside_if_answered(state, moment)
            window.compress(state, Trigger("manual", "compression was asked for by hand"), moment)
        case "overflow", _, _:
            _answer_overflow(state, moment)
        case "rollback", _, _:
            switches.roll_back(state, "malformed_output", "The model's output was malformed", moment)
        case "drift", _, _:
            state.drift = True
        case "close_task", _, _:
            switches.set_aside_if_answered(state, moment)
            scratch.close_tasks(state, "the application closed it", moment)
        case "note", _, text:
            state.notes = (*state.notes, f"{command.label}: {text}" if command.label else text)
        case "remember" | "forget", _, _:
            summary.edit_memory(state, command, moment)
        case "pin", int(id), _:
            state.pinned |= {id}
            _bring_back(state, id, moment)
        case "unpin", int(id), _:
            state.pinned -= {id}
        case "set_class", int(id), "A" | "B" | "C" as grade:
            state.grades = {**state.grades, id: (grade, f"set by the {command.label or 'user'}")}
        case _:
            state.events.append(Notice("bad_command", f"The command {command.kind} names no known message or class."))


def _answer_overflow(state: State, moment: Moment) -> None:
    """The provider counts more than we do, so this turn's request is held well under the one that it refused."""
    before = state.lifetimes()
    why = "the provider refused the request as too long"
    window.compress(state, Trigger("overflow", why, history_tokens(state, moment) // 2), moment)
    state.overflows += 1
    state.version += 1
    reason = "The provider refused the request as too long, so it was compressed for a retry."
    state.events.append(
        Switched("overflow", "too long", "compressed", reason, state.version, False, before, state.lifetimes())
    )


def _bring_back(state: State, id: int, moment: Moment) -> None:
    """Pinning a message that has left restores its exchange, less its tool rounds."""
    messages = moment.transcript.messages
    start = next((i for i in range(id, -1, -1) if messages[i].role == "user"), 0)
    stop = next((i for i in range(id + 1, moment.upto) if messages[i].role == "user"), moment.upto)
    ids = [i for i in range(start, stop) if messages[i].role in ("user", "assistant") and not messages[i].calls]
    if ids and set(ids).isdisjoint(ids_of(slots_of((*state.window, state.current)))):
        exchange = Exchange.of(moment.slot(i, "recent") for i in ids)
        state.window = tuple(sorted((*state.window, exchange), key=lambda exchange: exchange.start))
        state.events.append(Restored(exchange.ids, "The user pinned it."))
