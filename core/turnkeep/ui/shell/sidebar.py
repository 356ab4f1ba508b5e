"""The sidebar of every page: the session, the model, the preset and the sliders, with what they lead to."""

from collections import Counter

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from turnkeep import samples
from turnkeep.settings import GROUPS
from turnkeep.ui import checks
from turnkeep.ui.shell import failures, pulse, verdict
from turnkeep.ui.shell.controls import control, window_slider
from turnkeep.ui.shell.model_choice import model_box
from turnkeep.ui.shell.presets import export_dialog, preset_box
from turnkeep.ui.shell.workspace import Workspace

_MAIN_SLIDERS = ("recent_weight", "summary_weight", "retrieved_weight", "top_k", "compress_at")
_LISTED_SESSIONS = 200
_NEW, _IMPORT = "New chat", "Import a log"


def controls(work: Workspace) -> DeltaGenerator:
    """Draw what needs no replay, and return the place for what does."""
    with st.sidebar.container(gap="xsmall", key="controls"):
        _session_box(work)
        model_box(work.model)
        preset_box(work)
        place = st.container(key="results", gap="xsmall")
        window_slider(work)
        for name in _MAIN_SLIDERS:
            control(work, name)
        with st.container(horizontal=True, gap="xsmall", wrap=False):
            st.button("Undo", on_click=work.undo, disabled=not work.earlier, width="stretch")
            unchanged = work.settings == work.session.settings
            st.button("Reset", on_click=work.apply, args=[work.session.settings], disabled=unchanged, width="stretch")
            if st.button("Export", width="stretch"):
                export_dialog(work)
        if (more := st.expander("More", key="more", on_change="rerun")).open:
            with more:
                _more(work)
    return place


def results(work: Workspace, place: DeltaGenerator) -> None:
    """Drawn after the page, which matters more."""
    with place:
        verdict.show(work)
        with failures.shown():
            checks.check_list(work)
    with st.sidebar:
        pulse.keep_watch(work)


def _session_box(work: Workspace) -> None:
    ids = _offered_sessions(work)
    at, label = next((at, label) for at, label in enumerate(ids) if ids[label] == work.session.id)
    key = f"session-{work.session.id}-{label}"
    with st.container(horizontal=True, vertical_alignment="bottom", gap="xsmall", wrap=False):
        st.selectbox("Session", ids, at, key=key, on_change=_opened, args=[work, ids, key])
        added = st.menu_button("Add", [_NEW, _IMPORT])
    if added == _NEW:
        work.open_new()
        work.go("debugger")
    elif added == _IMPORT:
        from turnkeep.ui.library.importing import import_dialog

        import_dialog()


def _offered_sessions(work: Workspace) -> dict[str, str]:
    """Ids by label, the samples among them. A select box reports the label, so no two may be the same."""
    titles = {info.id: info.title for info in work.store.sessions(limit=_LISTED_SESSIONS)}
    titles[work.session.id] = work.session.title
    for sample in samples.catalogue():
        titles.setdefault(sample.session_id, f"{sample.title} (fictional)")
    uses = Counter(titles.values())
    return {
        title if title and uses[title] == 1 else f"{title or 'New chat'} · {id}": id for id, title in titles.items()
    }


@failures.callback
def _opened(work: Workspace, ids: dict[str, str], key: str) -> None:
    if id := ids.get(st.session_state[key]):
        work.open(id)


def _more(work: Workspace) -> None:
    groups = {str(group.__doc__): group for group in GROUPS}
    heading = st.selectbox("Settings for", groups, key="more-group", persist_state="session")
    for name in groups[heading].model_fields:
        control(work, name, "exact")
