"""A searchable list with one row selected, as sessions, documents, presets and a file's conversations all are."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

import streamlit as st

from turnkeep.analysis.matching import fold
from turnkeep.ui import shell, view

_PAGE_ROWS = 100


class Row(NamedTuple):
    id: str
    title: str
    chips: Sequence[str] = ()
    figures: Sequence[str] = ()
    state: str = ""
    """A word that marks the row out, such as "open"."""


def matching(rows: Sequence[Row], query: str) -> list[Row]:
    words = fold(query).split()
    return [row for row in rows if not words or all(map(fold(" ".join([row.title, *row.chips])).__contains__, words))]


def choose(
    rows: Sequence[Row], key: str, *, empty: str, default: str = "", on_open: Callable[[str], object] | None = None
) -> str | None:
    """Draw the rows, and return the id of the selected one. With `on_open`, each row has an Open button."""

    @shell.callback
    def act(action: view.Action) -> None:
        if action["act"] == "more":
            st.session_state[f"{key}-shown"] = shown + _PAGE_ROWS
        elif action["act"] == "open":
            st.session_state[f"{key}-opened"] = action["id"]
        else:
            select(key, action["id"])

    if on_open and (opened := st.session_state.pop(f"{key}-opened", None)):
        on_open(opened)
    shown = st.session_state.get(f"{key}-shown", _PAGE_ROWS)
    ids = [row.id for row in rows]
    chosen = next((id for id in (st.session_state.get(f"{key}-chosen"), default, *ids[:1]) if id in ids), None)
    html = view.render(
        "library/list.html", rows=rows[:shown], more=len(rows) - shown, chosen=chosen, empty=empty, opens=bool(on_open)
    )
    view.show(html, key=key, on_action=act)
    return chosen


def select(key: str, id: str | None) -> None:
    st.session_state[f"{key}-chosen"] = id


def search_box(label: str, key: str) -> str:
    return st.text_input(
        label, key=key, placeholder=label, label_visibility="collapsed", icon=":material/search:", live=True
    )


def note(text: str, heading: str = "", *, key: str) -> None:
    """Users' words, or ours, as quiet text under an optional heading."""
    view.show(view.render("library/note.html", heading=heading, text=text), key=key)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def file_name(title: str, suffix: str) -> str:
    """A name that every system accepts for a download."""
    return (re.sub(r"\W+", "-", title)[:60].strip("-") or "turnkeep") + suffix
