"""The Health page's charts."""

from collections.abc import Iterator, Mapping, Sequence
from statistics import fmean
from typing import Any

import plotly.graph_objects as go
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from turnkeep.analysis.health import Survey
from turnkeep.ui import theme

_MOST_POINTS = 300
_AXIS = {"fixedrange": True, "zeroline": False, "automargin": True, "tickfont": {"size": 11}}


def card(title: str) -> DeltaGenerator:
    box = st.container(key=f"health-card-{title}", gap=None)
    box.markdown(f"**{title}**")
    return box


def of_session(survey: Survey) -> Iterator[tuple[str, go.Figure]]:
    """Each has its title. A chart with nothing to show is left out."""
    turns = survey.cost.turns
    sent = {turn.turn: turn.tokens for turn in turns}
    everything = {turn.turn: turn.everything for turn in turns}
    yield "Tokens sent, against sending everything", _by_turn(_line("sent", sent), _line("everything", everything, 4))
    noise = {turn.turn: sum(parts) for turn, parts in zip(turns, survey.noise, strict=True)}
    yield "Effective context", _split(sent, noise, "effective", "noise")
    fresh = {turn.turn: turn.tokens - turn.prefix for turn in turns}
    yield "Reusable prefix", _split(sent, fresh, "repeats the request before", "new or billed again")
    if counts := survey.counts:
        ours, reported = {each.turn: each.ours for each in counts}, {each.turn: each.reported for each in counts}
        yield "Our count and the provider's", _by_turn(_line("ours", ours), _line("reported", reported, 1))
    if survey.latencies:
        yield "Latency", _by_turn(_line("seconds", survey.latencies), unit="s")


def across(points: Mapping[str, Sequence[float | None]], names: Sequence[str], unit: str = "") -> go.Figure:
    """One point for each session, the oldest first. `names` are already escaped."""
    value = "%{y:.1f} s" if unit else "%{y:.0%}"
    shared = {"type": "scatter", "mode": "lines+markers", "x": list(range(1, len(names) + 1)), "connectgaps": True}
    hover = {"text": list(names), "hovertemplate": f"%{{text}}<br>{value}<extra></extra>"}
    return theme.figure(
        [{**shared, **hover, "name": name, "y": list(values)} for name, values in points.items()],
        showlegend=True,
        xaxis={
            **_AXIS,
            "showgrid": False,
            "dtick": 1 + len(names) // 12,
            "tickprefix": "session ",
            "showtickprefix": "first",
            "range": [0.5, len(names) + 0.5],
        },
        yaxis={**_AXIS, "gridcolor": theme.GRID, "rangemode": "tozero"}
        | ({"ticksuffix": unit} if unit else {"tickformat": ".0%"}),
    )


def _split(whole: Mapping[int, int], part: Mapping[int, int], rest_name: str, part_name: str) -> go.Figure:
    rest = {turn: tokens - part[turn] for turn, tokens in whole.items()}
    areas = [_line(rest_name, rest), _line(part_name, part, 1)]
    return _by_turn(*({**area, "stackgroup": "request", "line": {**area["line"], "width": 0.5}} for area in areas))


def _line(name: str, values: Mapping[int, float], series: int = 0) -> dict[str, Any]:
    """In a long run, each point is the mean of several turns."""
    turns, stride = list(values), -(-len(values) // _MOST_POINTS)
    groups = [turns[at : at + stride] for at in range(0, len(turns), stride)]
    return {
        "type": "scatter",
        "name": name,
        "mode": "lines" if len(groups) > 2 else "lines+markers",
        "x": [group[0] for group in groups],
        "y": [round(fmean(values[turn] for turn in group), 2) for group in groups],
        "line": {"color": theme.SERIES[series], "width": 2},
    }


def _by_turn(*lines: Mapping[str, Any], unit: str = "") -> go.Figure:
    ticks = {"dtick": 1} if max(lines[0]["x"]) < 10 else {}
    return theme.figure(
        lines,
        hovermode="x unified",
        legend={"orientation": "h", "y": 1.02, "yanchor": "bottom", "x": 0, "traceorder": "normal"},
        xaxis={**_AXIS, **ticks, "showgrid": False, "tickprefix": "turn ", "showtickprefix": "first"},
        yaxis={**_AXIS, "gridcolor": theme.GRID, "rangemode": "tozero", "tickformat": ",~r", "ticksuffix": unit},
    )
