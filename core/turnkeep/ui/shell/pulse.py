"""Keeping a page current: messages that another tab or a proxy added, vectors that became ready, a finished replay."""

import streamlit as st

from turnkeep.errors import MissingSessionError
from turnkeep.ui.shell import dialogs, failures
from turnkeep.ui.shell.workspace import Workspace

_IDLE_SECONDS, _BUSY_SECONDS = 3.0, 0.5


def catch_up(work: Workspace) -> None:
    """Before a page is drawn."""
    dialogs.forget()
    work.refresh()
    work.seen, work.awaited, work.runs = work.version, set(), dict.fromkeys(work.runs, False)


def keep_watch(work: Workspace) -> None:
    """After a page is drawn: redraw it when there is news."""
    pending, work.runs = list(work.awaited), {run: True for run, asked in work.runs.items() if asked}

    @st.fragment(run_every=_BUSY_SECONDS if pending else _IDLE_SECONDS)
    @failures.guarded
    def watch() -> None:
        if dialogs.is_open():
            return
        try:
            work.session.refresh()
        except MissingSessionError:
            st.rerun()
        finished = [survey for survey in pending if survey.finished]
        if finished or has_news(work):
            st.rerun()

    watch()


def has_news(work: Workspace) -> bool:
    return work.version != work.seen
