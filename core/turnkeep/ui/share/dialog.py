"""Choosing what is masked, with a preview, and downloading the file."""

import functools
import re
from collections.abc import Callable, Mapping

import streamlit as st

from turnkeep.analysis.report import Kind, Report
from turnkeep.analysis.run import Run
from turnkeep.ui import shell, view

_KINDS: Mapping[Kind, str] = {"key": "Keys and passwords", "email": "E-mail addresses", "phone": "Phone numbers"}
_MOST_ROWS = 200


def share_dialog(runs: Mapping[str, Run], title: str, turn: int = -1) -> None:
    """`runs` is by label: one for a session, and several for a comparison. The file opens at `turn`."""
    _dialog(functools.cache(lambda: Report(runs, title, turn or -1)))


@shell.dialog("Export as HTML", width="medium")
def _dialog(made: Callable[[], Report]) -> None:
    with st.spinner("Building the file"):
        report = made()
        secrets = report.secrets
    st.markdown("One file with the conversation, the panels and the exact requests. It opens without a network.")
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown("**Mask**", width="content")
        counts = {kind: sum(secret.kind == kind for secret in secrets) for kind in _KINDS}
        kinds = [kind for kind, name in _KINDS.items() if st.checkbox(f"{name} ({counts[kind]:,})", True)]
    typed = st.text_input("Also mask", placeholder="Names, street addresses or other phrases, between commas")
    also = [phrase for phrase in re.split("[,，、]", typed) if phrase.strip()]
    preview = view.render(
        "share/preview.html",
        secrets=secrets[:_MOST_ROWS],
        more=max(0, len(secrets) - _MOST_ROWS),
        kinds=kinds,
        also=also,
    )
    view.show(preview, key="share-preview")
    st.download_button(
        "Download HTML",
        lambda: report.html(kinds, also),
        report.file_name(kinds, also),
        "text/html",
        type="primary",
        icon=":material/download:",
        on_click="ignore",
    )
