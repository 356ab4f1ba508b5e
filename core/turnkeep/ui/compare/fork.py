"""Forking a session at a turn, with one message edited, to chat on from there."""

import streamlit as st

from turnkeep import chat
from turnkeep.ui import safe
from turnkeep.ui.shell import Workspace

_TURN = "fork-turn"
_EDITABLE = 200


def show(work: Workspace) -> None:
    st.caption("A fork is a new session with this one's log up to a turn. This session does not change.")
    transcript = work.engine.transcript
    st.session_state[_TURN] = work.turn
    with st.container(horizontal=True, vertical_alignment="bottom", gap="xsmall"):
        st.number_input("Fork at turn", 1, len(transcript.turns), key=_TURN, width=130, on_change=_turned, args=[work])
        cause, messages = transcript.turns[work.turn - 1].cause, transcript.messages
        ids = list(range(cause, max(-1, cause - _EDITABLE), -1))
        ids += [work.message] if work.message is not None and work.message < ids[-1] else []
        id = st.selectbox(
            "Message to edit",
            ids,
            ids.index(work.message) if work.message in ids else 0,
            format_func=lambda id: f"#{id} {messages[id].speaker}: {safe.shorten(messages[id].full_text, 110)}",
            key=f"fork-message-{work.session.id}-{cause}",
        )
    with st.form(f"fork-{work.session.id}-{id}", border=False):
        text = st.text_area("Its text in the fork", messages[id].text, height=170)
        if not st.form_submit_button("Fork and ask this turn again", type="primary"):
            return
    model, title = work.model.chat(), f"{work.session.title or 'Untitled'}, from turn {work.turn}"
    fork = work.session.fork(work.turn, edit={id: text} if text != messages[id].text else None, title=title)
    settings = work.settings
    chat.Reply(work.open(fork), model, settings=settings)
    work.follow_live_turn()
    work.go("debugger")


def _turned(work: Workspace) -> None:
    work.select(st.session_state[_TURN], work.message)
