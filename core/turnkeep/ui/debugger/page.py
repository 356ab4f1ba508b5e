"""The page. Selecting a turn redraws only its board."""

import functools

import streamlit as st

from turnkeep import chat, serving
from turnkeep.errors import TurnkeepError
from turnkeep.settings import Settings
from turnkeep.ui import shell, view
from turnkeep.ui.debugger import actions, live, request
from turnkeep.ui.debugger.board import Board
from turnkeep.ui.debugger.desk import desk
from turnkeep.ui.shell import Workspace, address, pulse

_STREAM_SECONDS, _PROGRESS_SECONDS = 0.25, 1.0


def show(work: Workspace) -> None:
    view.style("debugger/page.css")
    live.adopt_logged_settings(work)
    replying = chat.active(work.session.id)
    try:
        no_chart = "Replaying all turns…" if work.turn else "Tokens by section will be charted here, turn by turn."
        board = Board(work, desk(work), work.overview(work.run), no_chart)
    except TurnkeepError as error:
        board = Board(work, desk(work), None, f"Not every turn can be built. {error}")
    loading = work.hub.status(work.settings.embedder).busy
    every = _STREAM_SECONDS if replying else _PROGRESS_SECONDS if loading else None
    previews = None if every else _offer_previews(board)
    with st.container(key="stage", gap=None):
        st.fragment(_draw, run_every=every, key=actions.BOARD)(board, work.settings, replying, previews)
        live.message_box(work)


@shell.guarded
def _draw(board: Board, settings: Settings, replying: chat.Reply | None, previews: view.Previews | None) -> None:
    work = board.work
    # Streamlit may run this fragment in place of the full rerun that the sidebar asked for just after it.
    outdated = settings != work.settings or board.desk is not desk(work)
    if outdated or (replying and (pulse.has_news(work) or not replying.running)):
        st.rerun()
    html, scene = board.render(work.turn, work.message, board.desk.around)
    view.show(html, key="board", on_action=functools.partial(actions.act, work), previews=previews)
    below = st.expander("The exact request", key="request", on_change="rerun")
    if scene and below.open:
        with below:
            request.show(scene)
    address.write(work)


def _offer_previews(board: Board) -> view.Previews:
    def preview(action: view.Action) -> str:
        return board.render(*actions.selection(board.work, action))[0]

    board.desk.preview = preview
    return view.Previews(serving.offer(preview), actions.SELECTING)
