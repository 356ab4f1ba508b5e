"""Dialogs that stay open. Redrawing a page closes its dialog, so news waits until the user is done."""

import functools
from collections.abc import Callable
from typing import Any, ParamSpec

import streamlit as st

from turnkeep.ui.shell import failures, notices

_P = ParamSpec("_P")


def dialog(title: str, **options: Any) -> Callable[[Callable[_P, object]], Callable[_P, None]]:
    """Like `st.dialog`, with failures shown inside it."""

    def decorate(draw: Callable[_P, object]) -> Callable[_P, None]:
        @st.dialog(title, on_dismiss="rerun", **options)
        @functools.wraps(draw)
        def body(*args: _P.args, **kwargs: _P.kwargs) -> None:
            notices.hold()
            with failures.shown():
                draw(*args, **kwargs)
            notices.show_in_place()

        return body

    return decorate


def is_open() -> bool:
    return notices.are_held()


def forget() -> None:
    """At the start of a full run."""
    notices.release()
