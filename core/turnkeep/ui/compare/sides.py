"""Choosing what to compare: the recorded run, the sliders, or any preset."""

from collections.abc import Mapping

import streamlit as st

from turnkeep.analysis.compare import FEWEST_SIDES, MOST_SIDES
from turnkeep.analysis.run import Run
from turnkeep.settings import Settings
from turnkeep.ui.shell import Workspace
from turnkeep.ui.shell.presets import offered

SLIDERS = "The sliders"
_OWN, _APPLICATION, _RECORDED = "The session's settings", "Your application", "Recorded"


def choose_sides(work: Workspace) -> dict[str, Settings | None]:
    """The chosen settings by label, with None for the recorded run. Empty until there are enough."""
    options, key = _options(work), f"compare-sides-{work.session.id}"
    chosen = st.session_state.get(f"{key}-chosen")
    st.session_state[key] = [
        label for label in (_usual(work, options) if chosen is None else chosen) if label in options
    ]
    labels = st.multiselect(
        "Settings to compare; the first is the baseline",
        options,
        key=key,
        max_selections=MOST_SIDES,
        select_all=False,
        on_change=lambda: st.session_state.update({f"{key}-chosen": st.session_state[key]}),
    )
    return {label: options[label] for label in labels} if len(labels) >= FEWEST_SIDES else {}


def runs_of(work: Workspace, sides: Mapping[str, Settings | None]) -> dict[str, Run]:
    recorded = work.recorded
    return {
        label: recorded if settings is None and recorded else work.engine.replay(settings or work.settings)
        for label, settings in sides.items()
    }


def _options(work: Workspace) -> dict[str, Settings | None]:
    own: dict[str, Settings | None] = {SLIDERS: work.settings, _OWN: work.session.settings}
    if work.pinned:
        own[_pinned(work)] = work.pinned[1]
    if recorded := work.recorded:
        foreign = any(recorded.recorded(turn) and recorded.origin(turn).source != "turnkeep" for turn in (1, -1))
        own[_APPLICATION if foreign else _RECORDED] = None
    return own | {name: settings for name, settings in offered(work).items() if name not in own}


def _pinned(work: Workspace) -> str:
    return work.pinned[0][:1].upper() + work.pinned[0][1:] if work.pinned else ""


def _usual(work: Workspace, options: Mapping[str, Settings | None]) -> list[str]:
    """The baseline beside the sliders or, while those are the same, the nearest thing worth seeing beside them."""
    for label in (_pinned(work), _APPLICATION, _OWN):
        if label in options and options[label] != work.settings:
            return [label, SLIDERS]
    trims = not (work.settings.summary or work.settings.memory or work.settings.retrieval)
    return [SLIDERS, "balanced"] if trims else ["sliding-window", SLIDERS]
