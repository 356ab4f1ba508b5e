"""What is being traced. It comes from the boxes, a link or a selected message, and is kept in the URL."""

from typing import Any, NamedTuple

import streamlit as st

from turnkeep.analysis.run import Run
from turnkeep.analysis.tracing.phrase import phrases_of, turn_of
from turnkeep.ui.shell import Workspace

_PHRASE, _QUESTION, _TURN, _RUN = "trace-phrase", "trace-question", "trace-turn", "trace-run"
_FOLLOWED, _CHOSEN = "trace-followed", "trace-chosen"
SLIDERS, _RECORDED, _APPLICATION = "The sliders", "Recorded", "Your application"
_LONGEST_CHARS = 2000


class Query(NamedTuple):
    phrase: str
    question: str
    """Empty to look at the selected turn."""
    side: str = SLIDERS
    """Whose requests to look at."""


def query_boxes(work: Workspace) -> Query:
    _follow(work)
    asked = bool(st.session_state.get(_QUESTION, "").strip())
    offered = [label for label in sides(work) if not (asked and label == _RECORDED)]
    side = _side(work, offered)
    st.session_state[_TURN], st.session_state[_RUN] = work.turn, side
    kept: dict[str, Any] = {"max_chars": _LONGEST_CHARS, "persist_state": "session"}
    with st.container(horizontal=True, vertical_alignment="bottom", gap="xsmall"):
        hint = "Words as they were said, such as a price, an id or a rule"
        phrase = st.text_input("Phrase", key=_PHRASE, placeholder=hint, on_change=work.select, **kept)
        last = len(work.replay)
        st.number_input("At turn", 1, last, key=_TURN, width=130, disabled=asked, on_change=_turned, args=[work])
        question = st.text_input("Or when asked", key=_QUESTION, placeholder="A new question", width=240, **kept)
        if len(offered) > 1:
            st.selectbox("Under", offered, key=_RUN, width=170, on_change=_chose, args=[work])
    query = Query(phrase.strip(), question.strip())
    for name, value in (("q", query.phrase), ("ask", query.question)):
        if st.query_params.get(name, "") != value:
            st.query_params.update({name: value}) if value else st.query_params.pop(name)
    st.session_state[_FOLLOWED] = work.session.id, work.message, query
    return query._replace(side=side)


def sides(work: Workspace) -> dict[str, Run]:
    """The runs in which a phrase can be traced, by label."""
    found: dict[str, Run] = {} if work.recorded is None else {_RECORDED: work.recorded}
    if work.pinned:
        found[_APPLICATION if work.pinned[0].startswith(_APPLICATION.lower()) else "The baseline"] = work.baseline
    return {**found, SLIDERS: work.replay}


def look_under(work: Workspace, side: str) -> None:
    """The choice lasts until a slider moves."""
    st.session_state[_CHOSEN] = {(work.session.id, work.settings): side}
    work.wants_recorded = side == _RECORDED


def _side(work: Workspace, offered: list[str]) -> str:
    """Until a slider moves, what the user's own application sent matters most."""
    untouched = work.settings == work.session.settings and not work.earlier
    chosen = st.session_state.get(_CHOSEN, {}).get((work.session.id, work.settings))
    wanted = (work.wants_recorded and _RECORDED, chosen != _RECORDED and chosen, untouched and _APPLICATION)
    return next((str(side) for side in wanted if side in offered), SLIDERS)


def look_for(phrase: str) -> None:
    st.session_state[_PHRASE] = phrase


def _follow(work: Workspace) -> None:
    """Take up a link or a message that is new since the page was last drawn."""
    session, message, query = st.session_state.get(_FOLLOWED, (work.session.id, None, Query("", "")))
    linked = Query(st.query_params.get("q", ""), st.query_params.get("ask", ""))
    transcript = work.engine.transcript
    if linked.phrase and linked != query:
        st.session_state[_PHRASE], st.session_state[_QUESTION] = linked.phrase, linked.question
    elif work.message is not None and (work.session.id, work.message) != (session, message):
        st.session_state[_PHRASE] = next(iter(phrases_of(work.message, transcript)), "")
        st.session_state[_QUESTION] = ""
        if turn_of(work.message, work.replay) >= work.turn:
            work.select(len(work.replay), work.message)
    elif session != work.session.id:
        st.session_state[_PHRASE] = st.session_state[_QUESTION] = ""


def _turned(work: Workspace) -> None:
    work.select(st.session_state[_TURN], work.message)


def _chose(work: Workspace) -> None:
    look_under(work, st.session_state[_RUN])
