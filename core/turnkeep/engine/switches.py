"""Changes of topic, stage and mode. A switch is built on a copy, validated, and only then swapped in."""

from collections.abc import Callable
from typing import get_args

from turnkeep.engine import budget, scratch, summary
from turnkeep.engine.eviction import evict, keep_gist
from turnkeep.engine.exchange import EMPTY, Exchange, ids_of, slots_of
from turnkeep.engine.moment import Moment
from turnkeep.engine.state import State
from turnkeep.entries import Command
from turnkeep.facts import Digest
from turnkeep.trace import Dropped, Mode, Restored, Revised, Switched


class _RefusedError(Exception):
    """The new state would not be valid."""


def switch(state: State, command: Command, moment: Moment) -> None:
    set_aside_if_answered(state, moment)
    before, draft = state.copy(), state.copy()
    try:
        source, target, reason = SWITCHES[command.kind](draft, command, moment)
        _validate(draft, moment)
    except _RefusedError as refusal:
        reason, held = f"Nothing changed: {refusal}.", state.lifetimes()
        state.events.append(Switched(command.kind, "", "", reason, state.version, True, held, held))
        return
    draft.version, draft.switched_at = before.version + 1, moment.upto
    if command.kind != "undo":
        draft.before_switch = before
    event = Switched(command.kind, source, target, reason, draft.version, False, before.lifetimes(), draft.lifetimes())
    draft.events.append(event)
    state.__dict__.update(draft.__dict__)


def roll_back(state: State, trigger: str, why: str, moment: Moment) -> None:
    """Drop ephemeral notes after a failure or, if it is the model's first output since a switch, undo the switch."""
    before = state.lifetimes()
    since = moment.transcript.messages[state.switched_at : moment.upto] if state.before_switch else None
    if since is not None and sum(message.role == "assistant" for message in since) <= (trigger == "tool_failure"):
        _undo(state, Command("undo"), moment)
        state.frame = budget.measure(state, moment)
        target, reason = "the state before the switch", f"{why} straight after a switch, so the switch was taken back."
    else:
        state.notes = ()
        target, reason = "ephemeral state", f"{why}, so ephemeral state was rolled back."
    state.version += 1
    state.events.append(Switched(trigger, "failure", target, reason, state.version, True, before, state.lifetimes()))


def set_aside_if_answered(state: State, moment: Moment) -> None:
    """Move the current exchange into the window if it is over. One that awaits a reply survives any switch."""
    last = moment.transcript.messages[moment.upto - 1] if moment.upto else None
    if state.current.slots and last and last.role == "assistant" and not last.calls:
        state.window, state.current = (*state.window, state.current), EMPTY


def _validate(draft: State, moment: Moment) -> None:
    draft.frame, room = budget.measure(draft, moment), draft.frame.room
    if draft.frame.room < min(room, draft.frame.limit // 10):
        raise _RefusedError(f"the fixed parts would take {draft.frame.system:,} of {draft.frame.limit:,} tokens")


def _clear_window(state: State, why: str, moment: Moment, *, fold: bool = False) -> list[int]:
    state.floor, state.notes = state.current.start if state.current.slots else moment.upto, ()
    return evict(state, [exchange.slots for exchange in state.window], "switch", why, moment, fold=fold)


def _restore(state: State, exchanges: tuple[Exchange, ...], reason: str) -> None:
    present = set(ids_of(slots_of((*state.window, state.current))))
    back = [exchange for exchange in exchanges if present.isdisjoint(exchange.ids)]
    state.window = tuple(sorted((*back, *state.window), key=lambda exchange: exchange.start))
    if back:
        state.events.append(Restored(ids_of(slots_of(back)), reason))


def _change_topic(state: State, _: Command, moment: Moment) -> tuple[str, str, str]:
    state.parked = (*state.parked, state.window)
    gone = _clear_window(state, "parked by a change of topic", moment)
    if moment.settings.memory:
        summary.lift(state, gone, moment, leaving=True)
    important = [id for id in gone if state.classify(id, moment)[0] == "A"]
    keep_gist(state, important, "change_topic", "Class A messages were parked.", moment)
    return f"topic {len(state.parked)}", f"topic {len(state.parked) + 1}", f"{len(gone)} messages were parked."


def _go_back(state: State, _: Command, moment: Moment) -> tuple[str, str, str]:
    if not state.parked:
        raise _RefusedError("no topic is parked")
    gone = _clear_window(state, "left by going back to the earlier topic", moment, fold=True)
    keep_gist(state, gone, "go_back", "The user went back to the earlier topic.", moment)
    state.parked, window = state.parked[:-1], state.parked[-1]
    _restore(state, window, "The user went back to this topic.")
    state.floor = 0
    return f"topic {len(state.parked) + 2}", f"topic {len(state.parked) + 1}", "The parked window is back."


def _start_over(state: State, _: Command, moment: Moment) -> tuple[str, str, str]:
    gone = _clear_window(state, "cleared by starting over", moment)
    if moment.settings.memory:
        summary.lift(state, gone, moment, leaving=True)
    if dropped := tuple(Dropped(item, "removed", "Cleared by starting over.") for item in state.summary.items):
        state.events.append(Revised("summary", dropped=dropped))
    state.summary, state.unfolded, state.parked = Digest(), (), ()
    return "history", "fresh start", f"{len(gone)} messages and the summary were cleared; memory stays."


def _undo(state: State, _: Command, moment: Moment) -> tuple[str, str, str]:
    """Restore what the switch changed, and keep what was said since."""
    if (old := state.before_switch) is None:
        raise _RefusedError("there is no switch to undo")
    _restore(state, old.window, "The switch was undone.")
    if back := tuple(item for item in old.summary.items if item not in state.summary.items):
        state.events.append(Revised("summary", added=back))
    for name in (
        "summary",
        "unfolded",
        "parked",
        "floor",
        "notes",
        "stage",
        "stage_instructions",
        "forced_mode",
        "awake",
    ):
        setattr(state, name, getattr(old, name))
    state.before_switch = old.before_switch
    present = set(ids_of(slots_of((*state.window, state.current))))
    since = [id for id in range(old.upto, state.upto) if id not in present and id < (state.task or 0)]
    keep_gist(state, since, "undo", "These left the window after the switch that was undone.", moment)
    return f"version {state.version}", f"version {old.version}", "The latest switch was undone."


def _set_stage(state: State, command: Command, moment: Moment) -> tuple[str, str, str]:
    source = state.stage
    scratch.close_tasks(state, "the stage changed", moment)
    state.stage, state.stage_instructions, state.notes = command.label, command.text, ()
    return source or "no stage", command.label or "no stage", "Ephemeral items were cleared for the new stage."


def _set_mode(state: State, command: Command, moment: Moment) -> tuple[str, str, str]:
    if command.text not in (*get_args(Mode), "auto", "context") or command.text == "tool":
        raise _RefusedError(f"{command.text!r} is not a mode that can be forced")
    source = state.forced_mode or moment.settings.mode
    state.forced_mode, state.awake = "auto" if command.text == "context" else command.text, True
    return source, state.forced_mode, "The user chose this mode."


SWITCHES: dict[str, Callable[[State, Command, Moment], tuple[str, str, str]]] = {
    "change_topic": _change_topic,
    "go_back": _go_back,
    "start_over": _start_over,
    "undo": _undo,
    "set_stage": _set_stage,
    "set_mode": _set_mode,
}
"""Each changes a draft, and returns where it came from, where it went, and a reason."""
