"""Knowledge documents: the store's, and which of them the open session has attached."""

from dataclasses import replace
from functools import partial

import streamlit as st

from turnkeep.entries import Document, Setup
from turnkeep.errors import InputError
from turnkeep.logs import limits
from turnkeep.logs.documents import SUFFIXES, read_document
from turnkeep.ui import safe, shell, view
from turnkeep.ui.library import listing
from turnkeep.ui.library.confirming import confirm
from turnkeep.ui.library.listing import Row, counted
from turnkeep.ui.shell import Workspace

_LIST = "library-documents"
_SHOWN_CHARACTERS = 4000


def show(work: Workspace) -> None:
    stored = {document.name: document for document in work.store.documents()}
    attached = _attached(work)
    every = dict(sorted((attached | stored).items()))
    st.caption("Add text, Markdown or PDF files, and attach them to the open session.")
    left, right = st.columns([3, 2])
    with left, st.container(gap="xsmall"):
        _uploader(work)
        rows = [
            Row(name, name, one.tags, [counted(len(one.text), "character")], "attached" if name in attached else "")
            for name, one in every.items()
        ]
        query = listing.search_box("Search names and tags", "library-document-query") if len(rows) > 5 else ""
        empty = "No document has these words." if rows else "No documents yet. Add a manual, a policy or an FAQ."
        chosen = listing.choose(listing.matching(rows, query), _LIST, empty=empty)
    with right, st.container(border=True, key="panel-document"):
        if chosen:
            _details(work, every[chosen], chosen in stored, attached.get(chosen))
        else:
            words = (
                "Attach a document to a session, and each new turn retrieves numbered passages for the reply to cite."
            )
            listing.note(words, "Give the assistant something to look up", key="library-document-note")


def _attached(work: Workspace) -> dict[str, Document]:
    setups = (entry.documents for entry in reversed(work.session.entries) if isinstance(entry, Setup))
    return {document.name: document for document in next((one for one in setups if one is not None), ())}


def _uploader(work: Workspace) -> None:
    """Its key changes after each upload, which empties it."""
    key = f"library-upload-{st.session_state.get('library-uploads', 0)}"
    st.file_uploader(
        "Add documents",
        [suffix[1:] for suffix in SUFFIXES],
        accept_multiple_files=True,
        max_upload_size=limits.DOCUMENT_BYTES // limits.MB,
        key=key,
        on_change=_uploaded,
        args=[work, key],
        label_visibility="collapsed",
    )
    for failure in st.session_state.pop("library-upload-failures", []):
        st.error(safe.markdown(failure), icon=":material/error:")


@shell.callback
def _uploaded(work: Workspace, key: str) -> None:
    st.session_state["library-uploads"] = st.session_state.get("library-uploads", 0) + 1
    failures = st.session_state["library-upload-failures"] = []
    tags = {document.name: document.tags for document in work.store.documents()}
    for file in st.session_state[key]:
        try:
            work.store.save_document(document := read_document(file.name, file.getvalue(), tags.get(file.name, ())))
            listing.select(_LIST, document.name)
        except InputError as error:
            failures.append(str(error))


def _details(work: Workspace, document: Document, stored: bool, attached: Document | None) -> None:
    session = f"“{safe.shorten(work.session.title or 'Untitled', 36)}”"
    if not attached:
        state = f"Not attached to {session}."
    elif attached.text != document.text:
        state = f"An earlier version is attached to {session}."
    else:
        state = f"Attached to {session}. New turns retrieve from it."
    listing.note(state, document.name, key="library-document-note")
    with st.container(horizontal=True, gap="xsmall"):
        if not attached or attached.text != document.text:
            label = "Attach this version" if attached else "Attach"
            st.button(label, type="primary", on_click=_attach, args=[work, document])
        if attached:
            st.button("Detach", on_click=_detach, args=[work, document])
        if stored and st.button("Delete"):
            words = f"This removes “{safe.shorten(document.name)}” from the library. Sessions that attached it keep it."
            confirm("Delete this document?", words, "Delete", partial(work.store.delete_document, document.name))
    key = f"library-tags-{hash((document.name, document.tags))}"
    st.multiselect(
        "Tags",
        document.tags,
        document.tags,
        key=key,
        select_all=False,
        accept_new_options=True,
        placeholder="Type a tag and press Enter",
        on_change=_tagged,
        args=[work, document, key],
    )
    text = document.text[:_SHOWN_CHARACTERS] + "…" * (len(document.text) > _SHOWN_CHARACTERS)
    view.show(view.render("library/document.html", text=text), key="library-document-text")


@shell.callback
def _attach(work: Workspace, document: Document) -> None:
    work.session.configure(documents=(_attached(work) | {document.name: document}).values())


@shell.callback
def _detach(work: Workspace, document: Document) -> None:
    """It stays in the library, even if it came with the session."""
    work.store.save_document(document)
    work.session.configure(documents=[one for one in _attached(work).values() if one.name != document.name])


@shell.callback
def _tagged(work: Workspace, document: Document, key: str) -> None:
    tags = tuple(dict.fromkeys(filter(None, map(str.strip, st.session_state[key]))))
    work.store.save_document(replace(document, tags=tags))
    if attached := _attached(work).get(document.name):
        _attach(work, replace(attached, tags=tags))
