"""The page's heading and tabs. Only the open tab is drawn."""

import streamlit as st

from turnkeep.ui import view
from turnkeep.ui.library import connect, documents, importing, presets, sessions
from turnkeep.ui.shell import Workspace

_TABS = {
    "Sessions": sessions.show,
    "Documents": documents.show,
    "Presets": presets.show,
    "Connect your application": connect.show,
}


def show(work: Workspace) -> None:
    view.style("library/library.css")
    with st.container(key="library", gap="xsmall"):
        with st.container(horizontal=True, vertical_alignment="center", horizontal_alignment="distribute"):
            st.header("Library", anchor=False, width="content")
            if st.button("Import a log", type="primary", icon=":material/upload:"):
                importing.import_dialog()
        for tab, draw in zip(st.tabs(list(_TABS), key="library-tab", on_change="rerun"), _TABS.values(), strict=True):
            if tab.open:
                with tab:
                    draw(work)
