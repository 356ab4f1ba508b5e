"""Splitting and merging recorded sessions. The new sessions are stored before the old ones are removed."""

from collections.abc import Sequence

import streamlit as st

from turnkeep.entries import Conversation, Entry
from turnkeep.errors import ConflictError
from turnkeep.logs.recorded import regroup
from turnkeep.session import Session
from turnkeep.ui import safe, shell
from turnkeep.ui.library.listing import counted
from turnkeep.ui.shell import Workspace


@shell.dialog("Split this session", width="medium")
def split_dialog(work: Workspace, id: str) -> None:
    session = Session.open(id, store=work.store, wait=False)
    turns = regroup.recorded_turns(session.entries)
    labels = [f"{number}. {safe.shorten(turn.cause.text, 70)}" for number, turn in enumerate(turns, 1)]
    moved = st.multiselect(
        "Turns that belong to another conversation", range(len(turns)), format_func=labels.__getitem__
    )
    if st.checkbox("And every turn after them", value=True) and moved:
        moved += range(max(moved) + 1, len(turns))
    st.caption(f"{counted(len(turns) - len(moved), 'turn')} here, and {len(moved):,} in a new session.")
    if st.button("Split", type="primary", disabled=not 0 < len(moved) < len(turns)):
        staying, leaving = regroup.split(session.entries, set(moved))
        _replace(work, [session], [(safe.shorten(turns[min(moved)].cause.text), leaving), (session.title, staying)])


@shell.dialog("Merge sessions", width="medium")
def merge_dialog(work: Workspace, id: str) -> None:
    session = Session.open(id, store=work.store, wait=False)
    others = {
        info.id: f"{safe.shorten(info.title or 'Untitled', 60)} ({counted(info.messages, 'message')}, {order})"
        for order, info in enumerate(work.store.sessions(source=session.source, limit=500), 1)
        if info.id != id
    }
    chosen = st.multiselect("Sessions that are part of the same conversation", others, format_func=others.__getitem__)
    st.caption("Their calls join this session in the order in which they were sent.")
    if st.button("Merge", type="primary", disabled=not chosen):
        parts = [session, *(Session.open(other, store=work.store, wait=False) for other in chosen)]
        _replace(work, parts, [(session.title, regroup.merge(part.entries for part in parts))])


def _replace(work: Workspace, old: Sequence[Session], new: Sequence[tuple[str, list[Entry]]]) -> None:
    first = old[0]
    made = [
        Session.from_conversation(
            Conversation(tuple(entries), title, first.source),
            first.settings,
            metadata=work.store.metadata(first.id),
            store=work.store,
            wait=False,
        )
        for title, entries in new
    ]
    if any(session.refresh() for session in old):
        work.store.delete(*(session.id for session in made))
        raise ConflictError("Another call was recorded meanwhile, so nothing was changed. Try again.")
    work.sessions.delete(*(session.id for session in old))
    work.open(made[-1])
    st.rerun()
