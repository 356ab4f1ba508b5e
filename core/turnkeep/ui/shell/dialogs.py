"""Dialogs that stay open. Redrawing a page closes its dialog, so news waits until the user is done."""

import functools
from collections.abc import Callable
from typing import Any, ParamSpec

import streamlit as st

from turnkeep.ui.shell import failures

_P = ParamSpec("_P")
_KEY = "dialog-shown"


def dialog(title: str, **options: Any) -> Callable[[Callable[_P, object]], Callable[_P, None]]:
    """Like `st.dialog`, with failures shown inside it."""

    def decorate(draw: Callable[_P, object]) -> Callable[_P, None]:
        @st.dialog(title, on_dismiss="rerun", **options)
        @functools.wraps(draw)
        def body(*args: _P.args, **kwargs: _P.kwargs) -> None:
            st.session_state[_KEY] = True
            with failures.shown():
                draw(*args, **kwargs)

        return body

    return decorate


def is_open() -> bool:
    return _KEY in st.session_state


def forget() -> None:
    """At the start of a full run."""
    st.session_state.pop(_KEY, None)
