"""The page. The timeline is drawn once for each replay; selecting a turn redraws only the board that lies under it."""

import contextlib
import functools

import streamlit as st

from turnkeep import chat
from turnkeep.errors import TurnkeepError
from turnkeep.ui import shell, theme, view
from turnkeep.ui.debugger import actions, live, request
from turnkeep.ui.debugger.board import Board
from turnkeep.ui.debugger.desk import desk
from turnkeep.ui.debugger.timeline import timeline
from turnkeep.ui.shell import Workspace, address, pulse

_STREAM_SECONDS, _PROGRESS_SECONDS = 0.25, 1.0
_CHART_PIXELS = 92
"""`--plot` in page.css has the same."""


def show(work: Workspace) -> None:
    view.style("debugger/page.css")
    live.adopt_logged_settings(work)
    replying = chat.active(work.session.id)
    try:
        no_chart = "Replaying all turns…" if work.turn else "Tokens by section will be charted here, turn by turn."
        board = Board(work, work.overview(work.run), no_chart)
    except TurnkeepError as error:
        board = Board(work, None, f"Not every turn can be built. {error}")
    loading = work.hub.status(work.settings.embedder).busy
    every = _STREAM_SECONDS if replying else _PROGRESS_SECONDS if loading else None
    with st.container(key="stage", gap=None):
        st.fragment(_draw, run_every=every, key=actions.BOARD)(board, replying)
        live.message_box(work)
        if board.overview:
            alt = "Tokens by section for every turn. The Budget panel has the figures for the selected one."
            theme.chart(timeline(board.overview), alt=alt, key="timeline", height=_CHART_PIXELS)
        _prepare_neighbours(board)


@shell.guarded
def _draw(board: Board, replying: chat.Reply | None) -> None:
    work = board.work
    if replying and (pulse.has_news(work) or not replying.running):
        st.rerun()
    desk(work).drawings += 1
    html, scene = board.render(work.turn, work.message, desk(work).around)
    view.show(html, key="board", on_action=functools.partial(actions.act, work))
    below = st.expander("The exact request", key="request", on_change="rerun")
    if scene and below.open:
        with below:
            request.show(scene)
    address.write(work)


@st.fragment(key=actions.NEIGHBOURS)
def _prepare_neighbours(board: Board) -> None:
    """Send the turns that the header's buttons lead to ahead of time, so that they show without a wait."""
    work, arranged = board.work, desk(board.work)
    painted, arranged.painted = arranged.painted, False
    turns = {work.turn - 1, work.turn + 1, *board.jumps(work.turn).values()} if painted else ()
    with contextlib.suppress(TurnkeepError):  # The board has shown it.
        screens = {f"{arranged.drawings}-{n}": board.render(n)[0] for n in turns if 1 <= n <= len(work.run)}
        view.prepare(
            screens if painted else f"drawing {arranged.drawings}",
            key="neighbours",
            on_painted=lambda: setattr(arranged, "painted", True),
        )
