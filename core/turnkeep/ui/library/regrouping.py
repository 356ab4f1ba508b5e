"""Splitting and merging recorded sessions whose calls were grouped wrongly."""

import streamlit as st

from turnkeep import recording
from turnkeep.ui import safe, shell
from turnkeep.ui.library.listing import counted
from turnkeep.ui.shell import Workspace

_OFFERED_SESSIONS = 500


@shell.dialog("Split this session", width="medium")
def split_dialog(work: Workspace, id: str) -> None:
    transcript = work.sessions.get(id).engine.transcript
    labels = {
        turn: f"{turn}. {safe.shorten(transcript.messages[mark.cause].text, 70)}"
        for turn, mark in enumerate(transcript.turns, 1)
    }
    moved = st.multiselect("Turns of another conversation", labels, format_func=labels.__getitem__, select_all=False)
    if st.checkbox("And every turn after them", value=True) and moved:
        moved = [*moved, *range(max(moved) + 1, len(labels) + 1)]
    st.caption(f"This session keeps {counted(len(labels) - len(moved), 'turn')}, and a new one gets {len(moved):,}.")
    if st.button("Split", type="primary", disabled=not 0 < len(moved) < len(labels)):
        work.open(recording.split(work.store, id, moved)[0])
        st.rerun()


@shell.dialog("Merge sessions", width="medium")
def merge_dialog(work: Workspace, id: str, source: str) -> None:
    labels = {
        info.id: f"{order}. {safe.shorten(info.title or 'Untitled', 60)} ({counted(info.messages, 'message')})"
        for order, info in enumerate(work.store.sessions(source=source, limit=_OFFERED_SESSIONS), 1)
        if info.id != id
    }
    chosen = st.multiselect(
        "Other parts of this conversation", labels, format_func=labels.__getitem__, select_all=False
    )
    st.caption("They become one session, with the calls in the order in which they were sent.")
    if st.button("Merge", type="primary", disabled=not chosen):
        work.open(recording.merge(work.store, [id, *chosen]))
        st.rerun()
