"""The checks beside the sliders."""

import streamlit as st

from turnkeep.ui import view
from turnkeep.ui.checks.dialog import checks_dialog, trace_check
from turnkeep.ui.checks.stored import outcomes
from turnkeep.ui.shell.workspace import Workspace

_LISTED = 4
_CLICKED = "check-clicked"


def check_list(work: Workspace) -> None:
    """Each check under the draft settings, failures first. A click leads to its trace."""
    results = sorted(outcomes(work.session, work.replay), key=lambda outcome: outcome.passed)
    html = view.render("checks/listing.html", outcomes=results[:_LISTED], more=max(0, len(results) - _LISTED))
    view.show(html, key="check-list", on_action=lambda action: st.session_state.update({_CLICKED: action}))
    match st.session_state.pop(_CLICKED, None):
        case {"act": "trace", "position": position} if int(position) < len(results):
            trace_check(work, results[int(position)].check)
        case {"act": _}:
            checks_dialog(work)
