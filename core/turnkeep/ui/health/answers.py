"""Asking the chosen model for each fact, to see whether what reaches the request also reaches the answer."""

import streamlit as st

from turnkeep.analysis.health.finding import counted
from turnkeep.analysis.health.recall import Probe, Recall
from turnkeep.errors import ModelError
from turnkeep.ui import shell, view

_KEY = "health-answers"


def show(work: shell.Workspace, recall: Recall) -> None:
    if not (probes := [probe for probe in recall.probes if probe.question and probe.fact.values]):
        return
    stamp = work.session.id, work.session.version, work.settings
    model = work.model.chat()
    help = "It answers each question once. The session is not changed." if model else "Choose a model in the sidebar."
    if st.button(f"Ask the model for {counted(len(probes), 'value')}", disabled=not model, help=help) and model:
        from turnkeep import chat

        replies: dict[Probe, str] = {}
        st.session_state[_KEY] = stamp, replies
        with st.container(horizontal=True, vertical_alignment="center"):
            progress = st.empty()
            st.button("Stop")  # Any click reruns the page, which ends this loop.
        for done, probe in enumerate(probes):
            asking = chat.ask_each(work.session, model, probe.question, {"": work.settings})
            try:
                while asking.running:
                    progress.progress(done / len(probes), f"Asking question {done + 1} of {len(probes)}")
                    asking.wait(0.2)
            finally:
                asking.stop()
            if (answer := asking.answers[""]).error:
                raise ModelError(answer.error)
            replies[probe] = answer.text
        st.rerun()
    asked_under, replies = st.session_state.get(_KEY, (None, {}))
    if asked_under == stamp and replies:
        rows = [(probe, reply, probe.answered_by(reply)) for probe, reply in replies.items()]
        view.show(
            view.render("health/answers.html", rows=rows, right=sum(row[2] for row in rows)), key="health-replies"
        )
