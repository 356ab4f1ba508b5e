"""The pages, and the frame that each is drawn in."""

from contextvars import ContextVar

import streamlit as st

from turnkeep.samples import bundle_root
from turnkeep.ui import view
from turnkeep.ui.shell import address, failures, pulse, sidebar
from turnkeep.ui.shell.workspace import Workspace, page_script, workspace

_PAGES = (
    ("debugger", "Debugger", "bug_report"),
    ("trace", "Trace a fact", "search"),
    ("compare", "Compare", "compare_arrows"),
    ("health", "Health", "monitor_heart"),
    ("library", "Library", "folder_open"),
    ("tour", "Tour", "play_circle"),
)
_framed = ContextVar("framed", default=False)


def run() -> None:
    """Draw the page that the URL names, inside the frame."""
    icon = str(view.FOLDER / "assets/icon.svg")
    st.set_page_config(page_icon=icon, layout="wide", initial_sidebar_state=280)
    chosen = st.navigation(_pages(), position="top")
    st.set_page_config(page_title=f"{chosen.title} · Turnkeep")
    st.logo(str(view.FOLDER / "assets/logo.svg"), icon_image=icon, size="large")
    view.style("assets/base.css", "debugger/debugger.css")
    with failures.shown():
        work = workspace()
        address.follow(work)
        pulse.catch_up(work)
        sidebar_foot = sidebar.controls(work)
        token = _framed.set(True)
        try:
            with failures.shown():
                chosen.run()
        finally:
            _framed.reset(token)
        address.write(work)
        sidebar.results(work, sidebar_foot)


def page() -> Workspace:
    """Each page script calls this first. A first visit to a page's own URL skips app.py, so the frame starts here."""
    if not _framed.get():
        run()
        st.stop()
    return workspace()


def _pages() -> list[st.Page]:
    return [
        st.Page(script, title=title, icon=f":material/{icon}:", default=name == "debugger")
        for name, title, icon in _PAGES
        if (script := bundle_root() / page_script(name)).exists()
    ]
