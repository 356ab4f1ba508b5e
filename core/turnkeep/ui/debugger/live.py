"""Chatting: starting a live turn, and saying how it is going. The reply itself is made on a worker."""

import streamlit as st
from markupsafe import Markup

from turnkeep import chat
from turnkeep.models import LocalModel
from turnkeep.settings import Settings
from turnkeep.ui import shell, view
from turnkeep.ui.debugger.desk import desk
from turnkeep.ui.shell import Workspace

_INPUT, _UNSENT = "message", "message-unsent"


def message_box(work: Workspace) -> None:
    if _UNSENT in st.session_state:
        st.session_state[_INPUT] = st.session_state.pop(_UNSENT)
    st.chat_input("Type a message", key=_INPUT, on_submit=_submitted, args=[work])


def send(work: Workspace, text: str | None) -> None:
    """With no text, the turn that awaits a reply is tried again."""
    settings, arranged = work.settings, desk(work)
    if work.model.kind != "local" and settings.tokenizer == LocalModel(work.model.local or None).name:
        settings = settings.change({"tokenizer": Settings().tokenizer})  # An earlier local turn left it there.
    arranged.sent = chat.Reply(work.session, work.model.chat(), text, settings=settings), work.settings
    arranged.search, arranged.around = "", None
    work.follow_live_turn()


def adopt_logged_settings(work: Workspace) -> None:
    """Once a live turn has logged the draft, fitted to its model, the sliders go on from that."""
    arranged = desk(work)
    if arranged.sent and arranged.sent[0].turn:
        if work.settings == arranged.sent[1]:
            work.forget_draft()
        arranged.sent = None


@shell.callback
def _submitted(work: Workspace) -> None:
    """If the turn cannot start, the words go back into the box."""
    text = st.session_state[_UNSENT] = st.session_state[_INPUT]
    send(work, text)
    del st.session_state[_UNSENT]


def status(work: Workspace) -> Markup:
    """What stands under the messages: the reply so far, a failure with its retry, or suggested questions."""
    session, sample = work.session, work.sample
    reply = chat.latest(session.id)
    running = reply if reply and reply.running else None
    return view.render(
        "debugger/templates/live.html",
        reply=running,
        notes=reply.notes if reply else (),
        failure=None if running else chat.failure(session) or (reply and session.unanswered and reply.error),
        can_answer=session.unanswered and work.model.kind != "none" and not _is_being_recorded(work),
        calls=chat.unanswered_calls(session),
        questions=sample.questions if sample else (),
        embedder=work.hub.status(work.settings.embedder),
    )


def _is_being_recorded(work: Workspace) -> bool:
    """Then it is the application's turn to answer."""
    from turnkeep.recording import SOURCES

    return work.session.source in SOURCES
