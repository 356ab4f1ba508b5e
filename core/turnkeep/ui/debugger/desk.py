"""How one tab has the Debugger page arranged for the open session."""

from dataclasses import dataclass

import streamlit as st

from turnkeep.chat import Reply
from turnkeep.serving import Preview
from turnkeep.settings import Settings
from turnkeep.ui.shell import Workspace


@dataclass
class Desk:
    session: str
    search: str = ""
    around: int | None = None
    """A message that the reader has scrolled the chat to."""
    summary_as_json: bool = False
    hint_hidden: bool = False
    sent: tuple[Reply, Settings] | None = None
    """The live turn that this tab started last, and the draft that it was given."""
    preview: Preview | None = None
    """Kept here so that its address goes on answering."""


def desk(work: Workspace) -> Desk:
    found: Desk | None = st.session_state.get("desk")
    if found is None or found.session != work.session.id:
        found = st.session_state["desk"] = Desk(work.session.id)
    return found
