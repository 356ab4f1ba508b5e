"""Picking a preset, saving one's own, and taking the settings away."""

import functools

import streamlit as st

from turnkeep.settings import Settings, presets
from turnkeep.ui import safe
from turnkeep.ui.shell import failures
from turnkeep.ui.shell.dialogs import dialog
from turnkeep.ui.shell.workspace import Workspace

_SITUATION = ("window", "embedder", "tokenizer", "input_price", "cached_price", "output_price", "min_prefix")
"""These describe the user's model rather than a strategy, so a preset that does not name them leaves them alone."""
_CUSTOM = "(your own mix)"
_preset = functools.lru_cache(128)(Settings.preset)


def offered(work: Workspace) -> dict[str, Settings]:
    """The built-in presets, fitted to the draft's model, and then those that users saved."""
    return {name: _applied(name, work.settings) for name in presets()} | work.store.presets()


def preset_box(work: Workspace) -> None:
    choices = offered(work)
    current = next((name for name in (work.preset, *choices) if choices.get(name) == work.settings), "")
    if st.session_state.get("preset") != (current or _CUSTOM):
        st.session_state["preset"] = current or _CUSTOM
    names = [*choices] if current else [_CUSTOM, *choices]
    st.selectbox("Preset", names, key="preset", on_change=_picked, args=[work, choices])
    if current in presets():
        st.caption(safe.markdown(presets()[current].about))
    else:
        st.caption("A preset that you saved." if current else "These settings match no preset. Export can save them.")


def apply_preset(work: Workspace, name: str) -> None:
    work.apply(_applied(name, work.settings))


def _applied(name: str, settings: Settings) -> Settings:
    kept = {key: getattr(settings, key) for key in _SITUATION if key not in presets()[name].values}
    return _preset(name, **kept)


@failures.callback
def _picked(work: Workspace, choices: dict[str, Settings]) -> None:
    if (name := st.session_state["preset"]) in choices:
        work.apply(choices[name])
        work.preset = name


@dialog("Export these settings")
def export_dialog(work: Workspace) -> None:
    toml = work.settings.to_toml()
    st.code(toml, language=None)
    st.download_button("Download as TOML", toml, "turnkeep.toml", "application/toml", type="primary", on_click="ignore")
    st.caption('Use it with `--config turnkeep.toml`, or with `Settings.from_toml("turnkeep.toml")`.')
    with st.form("save-preset", border=False), st.container(horizontal=True, vertical_alignment="bottom"):
        name = st.text_input("Save as a preset", placeholder="Its name", max_chars=60)
        if st.form_submit_button("Save"):
            work.store.save_preset(name, work.settings)
            work.preset = name.strip()
            st.rerun()
