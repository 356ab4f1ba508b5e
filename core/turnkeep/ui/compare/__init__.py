"""The Compare page: what-if runs side by side, tuning, a sweep, and forks."""

import streamlit as st

from turnkeep.ui import view
from turnkeep.ui.compare import asking, fork, side_by_side, sweep, tuning
from turnkeep.ui.shell import Workspace

_TABS = {
    "Side by side": side_by_side.show,
    "Ask the model": asking.show,
    "Tune": tuning.show,
    "Sweep": sweep.show,
    "Fork": fork.show,
}


def show(work: Workspace) -> None:
    view.style("compare/compare.css")
    st.header("Compare", anchor=False)
    if not work.turn:
        st.info("This session has no turns yet. Chat in the Debugger or import a log, then compare settings on it.")
        return
    for tab, draw in zip(st.tabs(list(_TABS), key="compare-tab", on_change="rerun"), _TABS.values(), strict=True):
        if tab.open:
            with tab:
                draw(work)
