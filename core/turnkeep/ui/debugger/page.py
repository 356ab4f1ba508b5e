"""The page. The timeline is drawn once for each replay; selecting a turn redraws only the board that lies under it."""

import functools

import streamlit as st

from turnkeep import chat
from turnkeep.errors import TurnkeepError
from turnkeep.ui import shell, theme, view
from turnkeep.ui.debugger import actions, live, request
from turnkeep.ui.debugger.board import board
from turnkeep.ui.debugger.timeline import timeline
from turnkeep.ui.overview import Overview
from turnkeep.ui.shell import Workspace, address, pulse

_STREAM_SECONDS, _PROGRESS_SECONDS = 0.2, 1.0
_CHART_PIXELS = 92
"""`--plot` in page.css has the same."""


def show(work: Workspace) -> None:
    view.style("debugger/page.css")
    replying = chat.active(work.session.id)
    try:
        overview = work.overview(work.run)
        no_chart = "Replaying all turns…" if work.turn else "Tokens by section will be charted here, turn by turn."
    except TurnkeepError as error:
        overview, no_chart = None, f"Not every turn can be built. {error}"
    busy = work.hub.status(work.settings.embedder).busy
    every = _STREAM_SECONDS if replying else _PROGRESS_SECONDS if busy else None
    with st.container(key="stage", gap=None):
        st.fragment(_board, run_every=every, key=actions.FRAGMENT)(work, overview, no_chart, replying)
        live.message_box(work)
        if overview:
            alt = "Tokens by section for every turn. The Budget panel has the figures for the selected one."
            theme.chart(timeline(overview), alt=alt, key="timeline", height=_CHART_PIXELS)


@shell.guarded
def _board(work: Workspace, overview: Overview | None, no_chart: str, replying: chat.Reply | None) -> None:
    if replying and (pulse.has_news(work) or not replying.running):
        st.rerun()
    html, scene = board(work, overview, no_chart)
    view.show(html, key="board", on_action=functools.partial(actions.act, work))
    below = st.expander("The exact request", key="request", on_change="rerun")
    if scene and below.open:
        with below:
            request.show(scene)
    address.write(work)
