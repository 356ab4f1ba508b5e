"""Short messages about what an action did.

They are toasts, except under an open dialog: there Streamlit puts a callback's toast in the dialog's place, which
breaks the page. So they wait, and the dialog shows them, or else the next full run does.
"""

import streamlit as st

from turnkeep.ui import safe

_WAITING = "notices"


def say(words: str, *, failed: bool = False) -> None:
    """A failure stays until it is dismissed."""
    if _WAITING in st.session_state:
        st.session_state[_WAITING].append((words, failed))
    elif failed:
        st.toast(safe.markdown(words), icon=":material/error:", duration="infinite")
    else:
        st.toast(safe.markdown(words))


def hold() -> None:
    """When a dialog opens."""
    st.session_state.setdefault(_WAITING, [])


def are_held() -> bool:
    return _WAITING in st.session_state


def show_in_place() -> None:
    waiting, st.session_state[_WAITING] = st.session_state[_WAITING], []
    for words, failed in waiting:
        (st.error if failed else st.success)(safe.markdown(words))


def release() -> None:
    for words, failed in st.session_state.pop(_WAITING, ()):
        say(words, failed=failed)
