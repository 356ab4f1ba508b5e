"""Asks before something is removed for good."""

from collections.abc import Callable

import streamlit as st

from turnkeep.ui import shell, view


def confirm(title: str, words: str, verb: str, act: Callable[[], object]) -> None:
    @shell.dialog(title)
    def ask() -> None:
        view.text(words)
        with st.container(horizontal=True, horizontal_alignment="right"):
            if st.button("Cancel"):
                st.rerun()
            if st.button(verb, type="primary"):
                act()
                st.rerun()

    ask()
