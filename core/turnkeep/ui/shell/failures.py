"""An expected failure shows as its message, never as a traceback."""

import contextlib
import functools
from collections.abc import Callable, Iterator
from typing import ParamSpec

import streamlit as st

from turnkeep.errors import TurnkeepError
from turnkeep.ui import safe
from turnkeep.ui.shell import notices

_P = ParamSpec("_P")


@contextlib.contextmanager
def shown() -> Iterator[None]:
    """Show a failure in place of the rest of the block."""
    try:
        yield
    except TurnkeepError as error:
        st.error(safe.markdown(str(error)), icon=":material/error:")


def guarded(draw: Callable[_P, object]) -> Callable[_P, None]:
    """For a fragment or a dialog, which Streamlit reruns apart from its page."""

    @functools.wraps(draw)
    def attempt(*args: _P.args, **kwargs: _P.kwargs) -> None:
        with shown():
            draw(*args, **kwargs)

    return attempt


def callback(act: Callable[_P, object]) -> Callable[_P, None]:
    """For a widget's callback, which has no place on the page: its failure is a notice."""

    @functools.wraps(act)
    def attempt(*args: _P.args, **kwargs: _P.kwargs) -> None:
        try:
            act(*args, **kwargs)
        except TurnkeepError as error:
            notices.say(str(error), failed=True)

    return attempt
