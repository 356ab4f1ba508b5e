"""One colour for each section and one look for charts, on every page and in light and dark."""

from collections.abc import Mapping, Sequence
from typing import Any

import plotly.graph_objects as go
import streamlit as st

from turnkeep.analysis.palette import SECTION_COLOURS as SECTION_COLOURS

SERIES = ("#6865E8", "#E69F00", "#009E73", "#CC79A7", "#737D91")
"""For things other than sections, such as the runs of a comparison."""
GOOD, BAD, MUTED = "#009E73", "#D55E00", "#8790A3"
GRID = "rgba(135,144,163,0.2)"

_LAYOUT: Mapping[str, Any] = {
    "template": {},
    "colorway": SERIES,
    "paper_bgcolor": "rgba(0,0,0,0)",
    "plot_bgcolor": "rgba(0,0,0,0)",
    "margin": {"l": 8, "r": 8, "t": 8, "b": 8},
    "legend": {"orientation": "h", "y": 1.02, "yanchor": "bottom", "x": 0},
    "dragmode": False,
}


def figure(data: Sequence[Mapping[str, Any]], **layout: Any) -> go.Figure:
    """A figure from plain traces, such as `{"type": "bar", "x": ..., "y": ...}`. Keys are nested, never `a_b`."""
    # Validating a figure takes longer than replaying the session that it shows.
    return go.Figure({"data": list(data), "layout": {**_LAYOUT, **layout}}, _validate=False)


def chart(drawn: go.Figure, *, alt: str, key: str, height: int = 260, **options: Any) -> Any:
    """Show a figure without Plotly's toolbar. `alt` is read out in its place; `options` go to `st.plotly_chart`."""
    return st.plotly_chart(drawn, key=key, height=height, alt=alt, config={"displayModeBar": False}, **options)
