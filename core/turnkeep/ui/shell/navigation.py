"""The pages, and the frame that each is drawn in."""

import contextlib
import threading
import time
from contextvars import ContextVar

import streamlit as st

from turnkeep.engine import Engine
from turnkeep.errors import TurnkeepError
from turnkeep.messages import Message
from turnkeep.samples import bundle_root
from turnkeep.store import Store
from turnkeep.ui import view
from turnkeep.ui.shell import address, controls, failures, pulse, sidebar
from turnkeep.ui.shell.workspace import Workspace, page_script, workspace

_PAGES = (
    ("debugger", "home", "Debugger", "bug_report"),
    ("trace", "trace", "Trace a fact", "search"),
    ("compare", "compare", "Compare", "compare_arrows"),
    ("health", "health", "Health", "monitor_heart"),
    ("library", "library", "Library", "folder_open"),
    ("tour", "tour", "Tour", "play_circle"),
)
_SHORT_ENTRIES = 200
_PAINT_SECONDS = 0.03
"""The browser paints all that has arrived at once, so the sidebar waits this long to stay out of the page's way."""
_framed = ContextVar("framed", default=False)
_warming = threading.Lock()


def warm_up() -> None:
    """Load what the first page needs while the browser is still starting. That page reports any failure."""
    with _warming, contextlib.suppress(TurnkeepError):
        Store.shared()
        Engine([Message("user", "Hello"), Message("assistant", "Hello")])


def run() -> None:
    """Draw the page that the URL names, inside the frame."""
    icon = str(view.FOLDER / "assets/icon.svg")
    st.set_page_config(page_icon=icon, layout="wide", initial_sidebar_state=280)
    chosen = st.navigation(_pages(), position="top")
    st.set_page_config(page_title=f"{chosen.title} · Turnkeep")
    st.logo(str(view.FOLDER / "assets/logo.svg"), icon_image=icon, size="large")
    view.style("assets/base.css", "debugger/debugger.css")
    with st.sidebar:  # This also gives the sidebar its place before a page that is drawn first.
        view.preload()
    with failures.shown():
        with _warming:
            work = workspace()
        address.follow(work)
        opening = work.seen is None and chosen.title == "Debugger"
        pulse.catch_up(work)
        # After a slider the controls are right already, and they load more slowly than a short session's panels.
        page_first = controls.just_moved() or (opening and work.session.version < _SHORT_ENTRIES)
        sidebar_foot = None if page_first else sidebar.controls(work)
        token = _framed.set(True)
        try:
            with failures.shown():
                chosen.run()
        finally:
            _framed.reset(token)
        if page_first:
            time.sleep(_PAINT_SECONDS)
        address.write(work)
        sidebar.results(work, sidebar_foot or sidebar.controls(work))


def page() -> Workspace:
    """Each page script calls this first. A first visit to a page's own URL skips app.py, so the frame starts here."""
    if not _framed.get():
        run()
        st.stop()
    return workspace()


def _pages() -> list[st.Page]:
    """The default page lives at the root, so a hidden one answers for /debugger."""
    root = bundle_root()
    pages = [
        st.Page(root / page_script(name), title=title, icon=f":material/{icon}:", url_path=path, default=not at)
        for at, (name, path, title, icon) in enumerate(_PAGES)
    ]
    return [
        *pages,
        st.Page(lambda: workspace().go("debugger"), title="Debugger", url_path="debugger", visibility="hidden"),
    ]
