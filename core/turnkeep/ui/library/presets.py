"""The presets that the user saved or imported."""

from functools import partial
from pathlib import PurePath

import streamlit as st

from turnkeep.settings import Settings, parse_toml, presets
from turnkeep.ui import safe, shell, view
from turnkeep.ui.library import listing
from turnkeep.ui.library.confirming import confirm
from turnkeep.ui.library.listing import Row, counted
from turnkeep.ui.shell import Workspace

_LIST = "library-presets"


def show(work: Workspace) -> None:
    saved = work.store.presets()
    st.caption("Settings that you saved from the sidebar, or imported from a TOML file.")
    left, right = st.columns([3, 2])
    with left, st.container(gap="xsmall"):
        key = f"library-preset-upload-{st.session_state.get('library-preset-uploads', 0)}"
        st.file_uploader(
            "Import a file of settings",
            "toml",
            max_upload_size=1,
            key=key,
            on_change=_uploaded,
            args=[work, key],
            label_visibility="collapsed",
        )
        rows = [
            Row(
                name,
                name,
                (),
                [f"window {one.window:,}", counted(len(one.changes()), "change")],
                "in use" * (one == work.settings),
            )
            for name, one in saved.items()
        ]
        chosen = listing.choose(rows, _LIST, empty="No saved presets yet. Import a TOML file of settings.")
    with right, st.container(border=True, key="panel-preset"):
        if chosen:
            _details(work, chosen, saved[chosen])
        else:
            words = "Set the sliders as you want them, then choose Export in the sidebar and give them a name."
            listing.note(words, "Keep settings that work", key="library-preset-note")


def _details(work: Workspace, name: str, settings: Settings) -> None:
    listing.note("How it differs from the default settings:", name, key="library-preset-note")
    view.show(view.render("library/values.html", values=settings.changes()), key="library-preset-values")
    with st.container(horizontal=True, gap="xsmall"):
        if st.button("Use in Debugger", type="primary"):
            work.apply(settings)
            work.preset = name
            work.go("debugger")
        st.download_button("Export", settings.to_toml(), listing.file_name(name, ".toml"), on_click="ignore")
        if st.button("Delete"):
            words = f"This removes “{safe.shorten(name)}”. Sessions keep the settings that they have."
            confirm("Delete this preset?", words, "Delete", partial(work.store.delete_preset, name))


@shell.callback
def _uploaded(work: Workspace, key: str) -> None:
    """A file never replaces a preset of the same name."""
    st.session_state["library-preset-uploads"] = st.session_state.get("library-preset-uploads", 0) + 1
    file = st.session_state[key]
    settings = Settings().change(parse_toml(file.getvalue(), file.name))
    taken = {*presets(), *work.store.presets()}
    stem = PurePath(file.name).stem.strip()
    name = next(name for name in (stem, *(f"{stem} {n}" for n in range(2, len(taken) + 3))) if name not in taken)
    work.store.save_preset(name, settings)
    listing.select(_LIST, name)
