"""Tokens by section over all turns. The cursor is drawn over the chart, so selecting a turn does not redraw it."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import plotly.graph_objects as go

from turnkeep.trace import SECTIONS, Trace
from turnkeep.ui import theme
from turnkeep.ui.overview import Overview

_MOST_COLUMNS = 400
_MARGIN = {"l": 40, "r": 0, "t": 0, "b": 16, "pad": 2}
"""In pixels. `.tk-ruler` in debugger.css has the same."""


def timeline(overview: Overview) -> go.Figure:
    traces = overview.traces
    stride = -(-len(traces) // _MOST_COLUMNS)
    shown = [traces[at] for at in sorted({*range(0, len(traces), stride), overview.peak.turn - 1})]
    peak, limit = overview.peak.budget.total, overview.peak.budget.limit
    top = limit if peak <= limit <= 2 * peak else peak
    data = [*_areas(shown, len(traces))]
    data.append(_marks(overview.compressions, stride, top * 1.09, "triangle-down", theme.SECTION_COLOURS["summary"]))
    data.append(_marks(overview.switches, stride, top * 1.22, "diamond", theme.SERIES[0]))
    axis = {"fixedrange": True, "automargin": False, "zeroline": False, "tickfont": {"size": 11}}
    line = {"color": theme.MUTED, "width": 1, "dash": "dot"}
    return theme.figure(
        data,
        margin=_MARGIN,
        showlegend=False,
        hovermode="closest",
        hoverdistance=-1,
        xaxis={**axis, "range": [0.5, len(traces) + 0.5], "showgrid": False, "tickformat": ",d"}
        | ({"dtick": 1} if len(traces) < 12 else {}),
        yaxis={
            **axis,
            "range": [0, top * 1.3],
            "tickvals": [top],
            "tickformat": ",d" if top < 10_000 else ".3~s",
            "showgrid": False,
        },
        shapes=[{"type": "line", "xref": "paper", "x0": 0, "x1": 1, "y0": top, "y1": top, "line": line}],
    )


def _areas(shown: Sequence[Trace], turns: int) -> list[dict[str, Any]]:
    """One stepped area for each section: a few paths, where bars would be thousands."""
    padded = [shown[0], *shown, shown[-1]]
    x = np.array([0, *(trace.turn for trace in shown), turns + 1])  # Plotly copies a list item by item, twice.
    areas: list[dict[str, Any]] = [
        {
            "type": "scatter",
            "name": section,
            "x": x,
            "y": y,
            "stackgroup": "request",
            "mode": "lines",
            "line": {"shape": "hvh", "width": 0},
            "fillcolor": theme.SECTION_COLOURS[section],
            "hoverinfo": "skip",
        }
        for section in SECTIONS
        if (y := np.array([trace.budget.used[section] for trace in padded])).any()
    ]
    totals = {"x": x[1:-1], "y": np.array([trace.budget.total for trace in shown]), "mode": "none"}
    return [*areas, {"type": "scatter", **totals, "hovertemplate": "Turn %{x:,}: %{y:,} tokens<extra></extra>"}]


def _marks(turns: Sequence[int], stride: int, height: float, symbol: str, colour: str) -> dict[str, Any]:
    spaced = list({turn // (stride * 3 - 2): turn for turn in turns}.values())
    marker = {"symbol": symbol, "size": 6, "color": colour}
    points = {"x": np.array(spaced), "y": np.full(len(spaced), height)}
    return {"type": "scatter", "mode": "markers", **points, "marker": marker, "hoverinfo": "skip"}
