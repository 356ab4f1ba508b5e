"""The stored sessions, what can be done with the selected one, and the samples."""

from datetime import UTC, datetime
from functools import partial

import streamlit as st

from turnkeep import samples
from turnkeep.entries import Recorded
from turnkeep.recording import SOURCES
from turnkeep.session import Session
from turnkeep.store import SessionInfo
from turnkeep.ui import safe, shell, view
from turnkeep.ui.library import listing, regrouping
from turnkeep.ui.library.confirming import confirm
from turnkeep.ui.library.listing import Row, counted
from turnkeep.ui.shell import Workspace

_LIST = "library-sessions"
_SOURCES = {"": "Chat", "proxy": "Proxy", "client": "Python client"}


def show(work: Workspace) -> None:
    infos = {info.id: info for info in work.store.sessions()}
    left, right = st.columns([3, 2])
    with left, st.container(gap="xsmall"):
        with st.container(horizontal=True, gap="xsmall", wrap=False):
            query = listing.search_box("Search sessions", "library-query")
            rows = listing.matching([row_of(info, work) for info in infos.values()], query)
            if query.strip() and len(rows) > 1 and st.button(f"Delete these {len(rows):,}"):
                _ask_to_delete(work, [row.id for row in rows], f"the {len(rows):,} sessions that match “{query}”")
        empty = "No session has these words in its title or its source."
        chosen = listing.choose(rows, _LIST, empty=empty, default=work.session.id, on_open=partial(open_session, work))
    if chosen:
        with right, st.container(border=True, key="panel-session", height="stretch"):
            _details(work, infos[chosen])
    _samples(work, set(infos))


def row_of(info: SessionInfo, work: Workspace) -> Row:
    is_sample = any(sample.session_id == info.id for sample in samples.catalogue())
    source = "Sample" if is_sample else _SOURCES.get(info.source, info.source)
    figures = [counted(info.messages, "message"), _ago(info.updated)]
    return Row(info.id, info.title or "Untitled", [source], figures, "current" if info.id == work.session.id else "")


def open_session(work: Workspace, id: str) -> None:
    work.open(id)
    work.go("debugger")


def _ago(time: datetime) -> str:
    minutes = int((datetime.now(UTC) - time).total_seconds() // 60)
    for size, unit in ((1440, "day"), (60, "hour"), (1, "minute")):
        if minutes >= size:
            return f"{counted(minutes // size, unit)} ago"
    return "just now"


def _details(work: Workspace, info: SessionInfo) -> None:
    key = f"library-title-{hash((info.id, info.title))}"
    st.text_input("Title", info.title, key=key, placeholder="Untitled", on_change=_rename, args=[work, info.id, key])
    session = work.session if info.id == work.session.id else _looked_at(work, info.id, info.version)
    with st.container(horizontal=True, gap="xsmall"):
        if st.button("Open in Debugger", type="primary"):
            open_session(work, info.id)
        name = listing.file_name(info.title, ".turnkeep.json")
        st.download_button("Export", partial(work.store.export, info.id), name, "application/json", on_click="ignore")
        if st.button("Delete"):
            _ask_to_delete(work, [info.id], f"“{safe.shorten(info.title or 'Untitled')}”")
    if (
        any(isinstance(entry, Recorded) and entry.source != "turnkeep" for entry in session.entries)
        or info.source in SOURCES
    ):
        with st.container(horizontal=True, gap="xsmall", vertical_alignment="center"):
            st.caption("Calls grouped wrongly?", width="content")
            if st.button("Split", disabled=info.messages < 3):
                regrouping.split_dialog(work, info.id)
            if st.button("Merge"):
                regrouping.merge_dialog(work, info.id, info.source)
    spoken = [message for message in session.messages[:20] if message.role != "system"]
    view.show(view.render("library/opening.html", messages=spoken[:12]), key="library-excerpt")


@st.cache_resource(max_entries=2, show_spinner=False)
def _looked_at(_work: Workspace, id: str, version: int) -> Session:
    """Apart from the open sessions, so that browsing the list does not push their replays out."""
    return Session.open(id, store=_work.store, wait=False)


@shell.callback
def _rename(work: Workspace, id: str, key: str) -> None:
    work.store.rename(id, st.session_state[key])


def _ask_to_delete(work: Workspace, ids: list[str], what: str) -> None:
    confirm(
        "Delete for good?",
        f"This removes {what} from the store. It cannot be undone.",
        "Delete",
        partial(_delete, work, ids),
    )


def _delete(work: Workspace, ids: list[str]) -> None:
    was_open = work.session.id in ids
    work.sessions.delete(*ids)
    _looked_at.clear()
    if was_open:
        work.close()


def _samples(work: Workspace, installed: set[str]) -> None:
    def act(action: view.Action) -> None:
        st.session_state[f"library-{action['act']}"] = action["id"]

    def restore(sample: samples.Sample) -> None:
        _delete(work, [sample.session_id])
        listing.select(_LIST, work.open_sample(sample.name).id)

    html = view.render("library/samples.html", samples=samples.catalogue(), installed=installed)
    view.show(html, key="library-samples", on_action=act)
    if name := st.session_state.pop("library-sample", None):
        open_session(work, work.open_sample(name).id)
    if name := st.session_state.pop("library-restore", None):
        sample = samples.find(name)
        words = f"The messages, pins and checks that you added to “{sample.title}” are removed."
        confirm("Restore this sample?", words, "Restore", partial(restore, sample))
