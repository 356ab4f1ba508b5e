"""Dialogs that give the engine commands: memory items, the mode, the stage and notes."""

from datetime import datetime, time

import streamlit as st

from turnkeep.entries import Command
from turnkeep.errors import InputError
from turnkeep.facts import Fact
from turnkeep.ui import shell, view
from turnkeep.ui.shell import Workspace, notices

_MODES = ("auto", "plain", "light", "chat", "recall")
_EDITED = "memory-edited"


def order(work: Workspace, *commands: Command) -> None:
    """Log commands, and go to the last turn, where what they did is shown."""
    work.session.append(*commands)
    about_message = commands[0].message is not None
    work.select(None if about_message else len(work.replay), work.message)
    notices.say("It takes effect from the next turn." if about_message else "Done. The panels show what changed.")


def memory(work: Workspace) -> None:
    st.session_state.pop(_EDITED, None)
    _memory_dialog(work)


@shell.dialog("Persistent memory", width="medium")
def _memory_dialog(work: Workspace) -> None:
    state = work.replay.upcoming()
    items = {item.id: item for item in state.memory.items}
    html = view.render("debugger/templates/memory.html", items=items.values(), on=work.settings.memory)
    view.show(html, key="memory-view", on_action=lambda action: _on_item(work, action, items))
    edited = items.get(st.session_state.get(_EDITED, ""))
    with st.form(f"memory-{edited and edited.id}-{work.session.version}", border=False):
        label = "Edit the item" if edited else "Add an item"
        text = st.text_input(label, edited.text if edited else "", placeholder="Always quote prices with VAT.")
        with st.container(horizontal=True, vertical_alignment="bottom"):
            priority = st.number_input("Priority", value=edited.priority if edited else 0, help="Higher stays longer.")
            day = st.date_input("Expires after", edited.expires.date() if edited and edited.expires else None)
            saved = st.form_submit_button("Save" if edited else "Add", type="primary")
    if saved:
        expires = datetime.combine(day, time.max).astimezone() if day else None
        removal = [Command("forget", edited.text)] if edited else []
        work.session.append(*removal, Command("remember", _required(text, "item"), priority=priority, expires=expires))
        work.select(len(work.replay))
        st.session_state.pop(_EDITED, None)
        st.rerun("fragment")


@shell.callback
def _on_item(work: Workspace, action: view.Action, items: dict[str, Fact]) -> None:
    if action["act"] == "edit":
        st.session_state[_EDITED] = action["item"]
    elif item := items.get(action["item"]):
        work.session.forget(item.text)


@shell.dialog("Mode, stage and notes")
def mode_and_stage(work: Workspace) -> None:
    state = work.replay.upcoming()
    forced = state.forced_mode or work.settings.mode
    with st.form("steering", border=False):
        mode = st.segmented_control("Mode", _MODES, default=forced, required=True, help="In auto, the search decides.")
        stage = st.text_input("Stage", state.stage, placeholder="checkout", help="A new stage clears ephemeral items.")
        instructions = st.text_area("The stage's instructions", state.stage_instructions, height=80)
        with st.container(horizontal=True):
            note = st.text_input("A note", help="It is sent beside the task until the model has answered.")
            tag = st.text_input("Its tag", width=110)
        if not st.form_submit_button("Apply", type="primary"):
            return
    commands = []
    if mode and mode != forced:
        commands.append(Command("set_mode", mode))
    if (stage.strip(), instructions.strip()) != (state.stage, state.stage_instructions):
        commands.append(Command("set_stage", instructions.strip(), stage.strip()))
    if note.strip():
        commands.append(Command("note", note.strip(), tag.strip()))
    if commands:
        order(work, *commands)
    st.rerun()


def _required(text: str, name: str) -> str:
    if not text.strip():
        raise InputError(f"The {name} is empty.")
    return text.strip()
