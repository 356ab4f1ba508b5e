"""The first half of a turn: bring the state up to date with the log."""

from dataclasses import fields, replace

from turnkeep.engine import budget, commands, scratch, summary, switches, window
from turnkeep.engine.exchange import EMPTY, Exchange
from turnkeep.engine.moment import Moment
from turnkeep.engine.state import State
from turnkeep.entries import Command, Setup
from turnkeep.trace import Evicted


def advance(previous: State, stop: int, moment: Moment) -> State:
    """Take the transcript's steps up to `stop`, then restore every limit. `previous` is not changed."""
    state = previous.copy()
    state.events = []
    if not state.steps:
        state.frame = budget.measure(state, moment)
    for step in moment.transcript.steps[state.steps : stop]:
        if isinstance(step, Setup):
            _set_up(state, step, moment)
        elif isinstance(step, Command):
            commands.obey(state, step, replace(moment, upto=state.upto))
        else:
            _take_in(state, step, moment)
            state.upto = step + 1
    state.steps = stop
    summary.refresh(state, range(previous.upto, state.upto), moment)
    window.settle(state, moment)
    if state.uses_tools:
        scratch.settle(state, moment)
    return state


def _set_up(state: State, setup: Setup, moment: Moment) -> None:
    given = {field.name: value for field in fields(setup) if (value := getattr(setup, field.name)) is not None}
    state.application = state.application._replace(**given)
    state.frame = budget.measure(state, moment)


def _take_in(state: State, id: int, moment: Moment) -> None:
    message = moment.transcript.messages[id]
    if message.role == "system":
        if message.text not in (system := state.application.system):
            _set_up(state, Setup(system=f"{system}\n\n{message.text}" if system else message.text), moment)
    elif message.role == "user":
        _open_exchange(state, id, moment)
    elif message.role == "tool":
        _add_result(state, id, moment)
    else:
        _add_reply(state, id, moment)


def _open_exchange(state: State, id: int, moment: Moment) -> None:
    settings, reading = moment.settings, moment.transcript.ledger.readings[id]
    if settings.scratch and state.current.scratch:
        scratch.drop_failed(state, moment)
    if state.current.slots:
        state.window, state.current = (*state.window, state.current), EMPTY
    if settings.scratch and state.uses_tools and reading.closes_task:
        scratch.close_tasks(state, reading.closes_task, moment)
    if settings.commands and reading.command:
        commands.obey(state, reading.command, replace(moment, upto=id))
    state.task, state.rounds = id, state.rounds + 1
    state.current = Exchange.of([moment.slot(id, "recent")])
    state.awake = state.awake or bool(reading.refers_back)
    state.drift = state.drift or reading.corrects


def _add_reply(state: State, id: int, moment: Moment) -> None:
    transcript = moment.transcript
    message = transcript.messages[id]
    state.overflows = 0
    if not message.calls:
        state.notes, state.drift = (), False
    if moment.sent(id).calls:
        return  # It enters with its results.
    if message.calls and not message.text:
        state.events.append(Evicted((id,), "C", 0, "unpaired", "A tool call with no result cannot be sent."))
    else:
        state.current = Exchange.of([*_reopened(state, moment).slots, moment.slot(id, "recent")])


def _add_result(state: State, id: int, moment: Moment) -> None:
    """A round moves to the end whenever one of its results arrives, so a call is never apart from them."""
    transcript = moment.transcript
    if id not in transcript.call_of:
        state.events.append(Evicted((id,), "C", 0, "unpaired", "A tool result with no open call cannot be sent."))
        return
    if not state.uses_tools:
        state.uses_tools = True
        state.frame = budget.measure(state, moment)
    caller = transcript.call_of[id][0]
    slots = [moment.slot(member, "scratch") for member in (caller, *transcript.results[caller]) if member <= id]
    state.current = Exchange.of([*_reopened(state, moment).without(slots).slots, *slots])
    if moment.settings.scratch and transcript.ledger.readings[id].failed:
        switches.roll_back(state, "tool_failure", "A tool call failed", replace(moment, upto=id + 1))


def _reopened(state: State, moment: Moment) -> Exchange:
    """The current exchange. A command may have set it aside as answered before the assistant went on."""
    if state.current.slots:
        return state.current
    if state.window and state.window[-1].start >= (state.task or 0):
        state.window, last = state.window[:-1], state.window[-1]
        return last
    return EMPTY if state.task is None else Exchange.of([moment.slot(state.task, "recent")])
