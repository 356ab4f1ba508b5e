"""The import dialog: from a file, a paste or a path, by way of a preview, straight to the Debugger."""

import os
from collections.abc import Callable, Hashable
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import streamlit as st

from turnkeep.archive import Export
from turnkeep.entries import Conversation, Recorded
from turnkeep.errors import InputError
from turnkeep.logs import LogFile, open_log
from turnkeep.messages import well_formed
from turnkeep.session import Session
from turnkeep.settings import Settings
from turnkeep.ui import safe, shell, view
from turnkeep.ui.library import listing, preview, trimming
from turnkeep.ui.library.listing import Row, counted

_OPENED, _LIST = "import-opened", "import-list"
_UNKNOWN, _WHOLE, _MESSAGES, _TOKENS = "I don't know", "Not at all", "Last N messages", "Last N tokens"
_FORMATS = (
    "OpenAI, Anthropic, ChatGPT exports, Claude Code, ShareGPT, LangChain, Langfuse, OpenTelemetry, request logs, CSV, "
    "text and Turnkeep sessions."
)


class _Opened(NamedTuple):
    source: Hashable
    log: LogFile
    conversation: Callable[[int], Conversation]


def import_dialog() -> None:
    st.session_state.pop(_OPENED, None)
    _dialog()


@shell.dialog("Import a log", width="medium")
def _dialog() -> None:
    view.style("library/library.css")
    with st.container(gap="xsmall"):
        opened = _source()
        if not opened:
            st.caption(_FORMATS)
            return
        indexes, chosen = _choose(opened.log)
        if chosen is None:
            return
        conversation = opened.conversation(chosen)
        view.show(preview.render(conversation), key="import-preview")
        baseline = _ask_how_it_trims() if _is_plain(conversation) else None
    with st.container(horizontal=True, horizontal_alignment="right"):
        every = len(indexes) > 1 and st.button(f"Import all {len(indexes):,}")
        one = st.button("Import and open", type="primary", disabled=not conversation.messages)
    if every or one:
        work = shell.workspace()
        if every:
            _import_others(opened.log, [index for index in indexes if index != chosen], baseline)
        work.open(_stored(conversation, baseline))
        del st.session_state[_OPENED]
        work.go("debugger")


def _source() -> _Opened | None:
    ways = ["Upload", "Paste", "Path"]
    way = st.segmented_control("From", ways, default="Upload", required=True, label_visibility="collapsed")
    if way == "Upload":
        file = st.file_uploader("Log file", key="import-file", label_visibility="collapsed")
        return _open(file.file_id, lambda: open_log(file.getvalue(), file.name)) if file else None
    if way == "Paste":
        example = "User: My name is Ada.\nAssistant: Hello, Ada."
        text = st.text_area("Log text", placeholder=example, height=110, label_visibility="collapsed")
        if not text.strip():
            st.button("Preview")  # leaving the box is what hands its text over
        return _open(hash(text), lambda: open_log(well_formed(text).encode())) if text.strip() else None
    typed = st.text_input("Path on this machine", placeholder="~/Downloads/conversations.json").strip().strip("\"'")
    path = Path(os.path.expanduser(typed))  # noqa: PTH111 (Path.expanduser raises on an unknown user)
    return _open(typed, lambda: open_log(path)) if typed else None


def _open(source: Hashable, read: Callable[[], LogFile]) -> _Opened:
    opened: _Opened | None = st.session_state.get(_OPENED)
    if not opened or opened.source != source:
        st.session_state[_OPENED] = opened = None
        listing.select(_LIST, None)
        with st.spinner("Reading the log"):
            log = read()
        st.session_state[_OPENED] = opened = _Opened(source, log, lru_cache(2)(log.conversation))
    return opened


def _choose(log: LogFile) -> tuple[list[int], int | None]:
    """The conversations that match the search, and the selected one."""
    if len(log.listing) == 1:
        return [0], 0
    rows = [Row(str(index), one.title, (), [counted(one.count, "message")]) for index, one in enumerate(log.listing)]
    rows = listing.matching(rows, listing.search_box(f"Search {len(rows):,} conversations", "import-query"))
    chosen = listing.choose(rows, _LIST, empty="No title has these words.")
    return [int(row.id) for row in rows], None if chosen is None else int(chosen)


def _is_plain(conversation: Conversation) -> bool:
    return not isinstance(conversation, Export) and not any(isinstance(one, Recorded) for one in conversation.entries)


def _ask_how_it_trims() -> dict[str, Any] | None:
    """The session's baseline, in the form that the workspace reads."""
    with st.container(horizontal=True, vertical_alignment="bottom", gap="xsmall"):
        answer = st.segmented_control(
            "How does your application trim?",
            [_UNKNOWN, _WHOLE, _MESSAGES, _TOKENS],
            default=_UNKNOWN,
            required=True,
            help="A transcript does not show what the model was sent. Your answer is the baseline for every change.",
        )
        if answer == _MESSAGES:
            count = st.number_input(
                "Messages", 2, 10_000, 10, width=130, help="The new one counts. The system prompt does not."
            )
            return _baseline(f"last {count:,} messages", trimming.last_messages(count))
        if answer == _TOKENS:
            count = st.number_input("Tokens", 100, 2_000_000, 4000, 500, width=130, help="For the whole request.")
            return _baseline(f"last {count:,} tokens", trimming.last_tokens(count))
    return _baseline("whole history", trimming.not_at_all()) if answer == _WHOLE else None


def _baseline(rule: str, settings: Settings) -> dict[str, Any]:
    return {"label": f"your application ({rule})", "settings": settings.model_dump(mode="json")}


def _stored(conversation: Conversation, baseline: dict[str, Any] | None) -> Session:
    metadata = {"baseline": baseline} if baseline and _is_plain(conversation) else None
    return Session.from_conversation(conversation, metadata=metadata, store=shell.workspace().store, wait=False)


def _import_others(log: LogFile, indexes: list[int], baseline: dict[str, Any] | None) -> None:
    """One broken conversation does not keep the rest out."""
    progress = st.progress(0.0)
    failures = []
    for done, index in enumerate(reversed(indexes), 1):
        try:
            _stored(log.conversation(index), baseline)
        except InputError as error:
            failures.append(str(error))
        if done % 10 == 0:
            progress.progress(done / len(indexes), f"Imported {done:,} of {len(indexes) + 1:,}")
    if failures:
        words = f"{counted(len(failures), 'conversation')} could not be read. {failures[-1]}"
        st.toast(safe.markdown(words), icon=":material/error:", duration="infinite")
