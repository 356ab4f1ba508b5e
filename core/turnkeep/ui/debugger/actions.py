"""What the buttons of the board do. Those that only move the selection redraw nothing but the board and the verdict."""

from collections.abc import Callable
from typing import cast

import streamlit as st

from turnkeep import chat
from turnkeep.entries import Command, CommandKind
from turnkeep.ui import shell
from turnkeep.ui.debugger import editing, explaining, live, steering
from turnkeep.ui.debugger.desk import desk
from turnkeep.ui.debugger.scene import turn_of
from turnkeep.ui.shell import Workspace, verdict
from turnkeep.ui.shell.presets import apply_preset
from turnkeep.ui.view import Action

BOARD = "board"
"""The key of the board's fragment."""
SELECTING = ("turn", "timeline", "pick")
"""The actions that `selection` knows."""
_DIALOGS: dict[str, Callable[[Workspace], None]] = {
    "assistant": editing.assistant,
    "call": editing.tool_call,
    "result": editing.tool_result,
    "restore": editing.restore,
    "share": editing.share,
    "memory": steering.memory,
    "steering": steering.mode_and_stage,
    "cost": explaining.cost,
    "scores": explaining.scores,
    "summaries": explaining.summaries,
    "lifetimes": explaining.lifetimes,
}


@shell.callback
def act(work: Workspace, action: Action) -> None:
    if "shown" in action:
        _select(work, int(action["shown"]), int(action["picked"]) if action["picked"] else None)
    if action["act"] == "dialog":
        _DIALOGS[action["name"]](work)
    elif action["act"] == "chunk":
        explaining.chunk(work, int(action["chunk"]), int(action.get("turn", 0)))
    elif _look(work, action):
        st.rerun([BOARD, verdict.FRAGMENT])
    else:
        _change(work, action)
        st.rerun()


def _look(work: Workspace, action: Action) -> bool:
    """Carry out an action that changes only what is looked at, and say whether it was one."""
    arranged = desk(work)
    match action["act"]:
        case "previewed":
            pass
        case name if name in SELECTING:
            _select(work, *selection(work, action))
        case "show":
            _select(work, None, int(action["message"]))
            arranged.search = ""
        case "scroll":
            arranged.around = int(action["message"])
        case "search":
            arranged.search = action["value"].strip()
        case "json":
            arranged.summary_as_json = not arranged.summary_as_json
        case "hide_hint":
            arranged.hint_hidden = True
        case _:
            return False
    return True


def _change(work: Workspace, action: Action) -> None:
    message = int(action["message"]) if "message" in action else None
    match action["act"]:
        case "command":
            command = Command(cast(CommandKind, action["kind"]), action.get("text", ""), message=message)
            steering.order(work, command)
        case "send":
            live.send(work, action.get("text"))
        case "stop" if reply := chat.active(work.session.id):
            reply.stop()
        case "flip":
            work.wants_recorded = not work.wants_recorded
        case "preset":
            apply_preset(work, action["name"])
            _select(work, None, message)
        case "embedder":
            work.hub.retry()
        case "fork":
            draft = work.settings
            work.open(work.session.fork(work.turn, keep_reply=True))
            work.apply(draft)
        case "trace" if message is None:
            work.go("trace", q=action["text"])
        case "trace":
            work.go("trace", message=message)


def _select(work: Workspace, turn: int | None, message: int | None = None) -> None:
    work.select(turn, message)
    desk(work).around = None


def selection(work: Workspace, action: Action) -> tuple[int, int | None]:
    """The turn and the message that an action selects. It changes nothing.

    A reply selects its turn, as does a message that comes after the turn on screen. Others show their fate in it.
    """
    log, turns = work.engine.transcript, len(work.run)
    if action["act"] != "pick":
        turn = int(action["turn"]) if action["act"] == "turn" else int(float(action["value"]) * turns) + 1
        return min(max(turn, 1), turns), None
    message, shown = int(action["message"]), int(action.get("shown", work.turn))
    own = turn_of(log, message)
    return own if own and (log.messages[message].role == "assistant" or own > shown) else shown, message
