"""One question to the chosen model under each of the compared settings, with the replies together."""

import streamlit as st

from turnkeep import chat
from turnkeep.analysis.matching import message_text
from turnkeep.settings import Settings
from turnkeep.ui import safe, theme, view
from turnkeep.ui.compare.side_by_side import DASHES
from turnkeep.ui.compare.sides import choose_sides
from turnkeep.ui.shell import Workspace, guarded

_POLL_SECONDS = 0.4


def show(work: Workspace) -> None:
    sides = choose_sides(work)
    askable: dict[str, Settings] = {label: settings for label, settings in sides.items() if settings}
    key = f"compare-answers-{work.session.id}"
    answers: chat.Answers | None = st.session_state.get(key)
    busy = bool(answers and answers.running)
    with st.form("compare-ask", border=False), st.container(horizontal=True, vertical_alignment="bottom", gap="xsmall"):
        question = st.text_input("Question", placeholder="Asked after the last message; the session does not change")
        asked = st.form_submit_button("Ask under each", type="primary", disabled=busy or not sides)
    with st.container(horizontal=True, gap="xsmall"):
        for suggested in work.sample.questions if work.sample else ():
            if st.button(safe.markdown(suggested), disabled=busy or not sides):
                question, asked = suggested, True
    recorded = " A recording cannot be asked a new question, so it is left out." * (len(askable) < len(sides))
    st.caption(safe.markdown(work.model.line + recorded))
    if asked:
        st.session_state[key] = chat.ask_each(work.session, work.model.chat(), question, askable)
        st.rerun()
    if answers:
        st.fragment(_replies, run_every=_POLL_SECONDS if busy else None)(answers, list(sides), busy)


@guarded
def _replies(answers: chat.Answers, labels: list[str], was_busy: bool) -> None:
    if was_busy and not answers.running:
        st.rerun()
    positions = {label: labels.index(label) if label in labels else n for n, label in enumerate(answers.answers)}
    html = view.render(
        "compare/answers.html",
        asked=answers,
        positions=positions,
        read=message_text,
        colours=theme.SERIES,
        dashes=DASHES,
    )
    view.show(html, key="compare-replies", on_action=lambda _: answers.stop())
