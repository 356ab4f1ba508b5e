"""Two to four runs: their totals, their curves over the turns, and the difference between their requests."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import accumulate
from typing import NamedTuple

import streamlit as st

from turnkeep.analysis.compare import Comparison, Side, compare
from turnkeep.analysis.cost import money
from turnkeep.analysis.run import Run
from turnkeep.engine import Replay
from turnkeep.settings import Settings
from turnkeep.ui import checks, safe, theme, view
from turnkeep.ui.compare.sides import choose_sides, runs_of
from turnkeep.ui.difference import request_difference
from turnkeep.ui.shell import Workspace, callback

DASHES = ("solid", "dash", "dot", "dashdot")
_KEPT, _TURN = "compare-result", "compare-turn"
_MOST_POINTS = 120


class Row(NamedTuple):
    name: str
    values: list[str]
    changes: list[str]
    """Against the first side."""
    gains: list[float]
    """Above zero where a side does better than the first."""


def show(work: Workspace) -> None:
    st.session_state[_TURN] = work.turn
    with st.container(horizontal=True, vertical_alignment="bottom", gap="xsmall"):
        sides = choose_sides(work)
        st.number_input("At turn", 1, len(work.replay), key=_TURN, width=130, on_change=_turned, args=[work])
        sharing = st.button("Share as HTML", disabled=not sides)
    if not sides:
        st.info("Choose two to four settings.")
        return
    runs = runs_of(work, sides)
    if None in [work.overview(run) for run in runs.values()]:
        st.info(f"Replaying {len(work.replay):,} turns under each…")
        return
    comparison = _comparison(work, sides, runs)
    _table(work, comparison)
    _charts(comparison.sides, work.turn)
    _difference(runs, work.turn)
    if sharing:
        from turnkeep.ui.share import share_dialog

        share_dialog(runs, work.session.title, work.turn)


def _turned(work: Workspace) -> None:
    work.select(st.session_state[_TURN])


def _comparison(work: Workspace, sides: Mapping[str, Settings | None], runs: Mapping[str, Run]) -> Comparison:
    saved = checks.saved(work.session)
    inputs = (work.session.id, work.session.version, work.hub.revision, list(sides.items()), work.turn, saved)
    if st.session_state.get(_KEPT, (None,))[0] != inputs:
        with st.spinner("Comparing…"):
            st.session_state[_KEPT] = inputs, compare(work.engine, runs, saved, work.turn)
    found: Comparison = st.session_state[_KEPT][1]
    return found


def _table(work: Workspace, comparison: Comparison) -> None:
    sides = comparison.sides

    @callback
    def act(action: view.Action) -> None:
        if action["act"] == "turn":
            work.select(int(action["turn"]))
        else:
            work.apply(sides[int(action["side"])].run.settings)

    html = view.render(
        "compare/sides.html",
        sides=sides,
        rows=list(_rows(sides, work.turn)),
        replayed=[isinstance(side.run, Replay) for side in sides],
        sliders=work.settings,
        colours=theme.SERIES,
        dashes=DASHES,
    )
    view.show(html, key="compare-table", on_action=act)


def _rows(sides: Sequence[Side], turn: int) -> Iterator[Row]:
    def spent(name: str, values: list[float], written: Callable[[float], str]) -> Row:
        shares = [round(value / values[0] - 1, 2) if values[0] else 0 for value in values]
        changes = [f"{share:+.0%}" if share else "" for share in shares]
        return Row(name, list(map(written, values)), changes, [-share for share in shares])

    def scored(name: str, values: list[int], written: list[str], unit: str = "") -> Row:
        gains: list[float] = [value - values[0] for value in values]
        return Row(name, written, [f"{gain:+,}{unit}" if gain else "" for gain in gains], gains)

    costs, kept = [side.cost for side in sides], [side.kept for side in sides]
    yield scored(f"Facts kept at turn {turn}", [k.held for k in kept], [f"{k.held:,} of {k.total:,}" for k in kept])
    if sides[0].outcomes:
        row = scored("Checks passed", [s.passed for s in sides], [f"{s.passed:,} of {s.checked:,}" for s in sides])
        yield row if len({side.checked for side in sides}) == 1 else row._replace(changes=[""] * len(sides))
    yield spent("Tokens a request", [each.mean_tokens for each in costs], "{:,.0f}".format)
    reuse = [round(each.reuse * 100) for each in costs]
    yield scored("Reusable prefix", reuse, [f"{share}%" for share in reuse], " points")
    yield spent("Cost of 1,000 such sessions", [each.per_thousand for each in costs], money)
    yield spent("… without provider caching", [each.per_thousand_uncached for each in costs], money)


def _charts(sides: Sequence[Side], turn: int) -> None:
    curves: tuple[tuple[str, str, list[list[float]]], ...] = (
        ("Tokens in each request", ",.0f", [[each.tokens for each in side.cost.turns] for side in sides]),
        ("Reusable prefix, in tokens", ",.0f", [[each.prefix for each in side.cost.turns] for side in sides]),
        ("Cost so far", "$.3~f", [list(accumulate(each.dollars for each in side.cost.turns)) for side in sides]),
    )
    cursor = {"type": "line", "x0": turn, "x1": turn, "y0": 0, "y1": 1, "yref": "paper"}
    for column, (title, form, series) in zip(st.columns(len(curves), gap="small"), curves, strict=True):
        drawn = theme.figure(
            [_line(side.label, values, n) for n, (side, values) in enumerate(zip(sides, series, strict=True))],
            showlegend=False,
            hovermode="x unified",
            xaxis={"title": {"text": "turn", "standoff": 4}, "showgrid": False},
            yaxis={"rangemode": "tozero", "tickformat": form, "gridcolor": theme.GRID},
            shapes=[{**cursor, "line": {"color": theme.MUTED, "width": 1}}],
        )
        with column, st.container(gap="xxsmall"):
            st.markdown(f"**{title}**")
            theme.chart(drawn, alt=f"{title}, by turn", key=f"compare-{title}", height=190)


def _line(label: str, values: Sequence[float], position: int) -> dict[str, object]:
    """A long session is drawn as the means of runs of turns."""
    step = -(-len(values) // _MOST_POINTS)
    starts = range(0, len(values), step)
    return {
        "type": "scatter",
        "mode": "lines" if len(values) > 1 else "markers",
        "name": safe.plotly(label, 30),
        "x": [start + 1 for start in starts],
        "y": [sum(part := values[start : start + step]) / len(part) for start in starts],
        "line": {"color": theme.SERIES[position], "dash": DASHES[position], "width": 2},
    }


def _difference(runs: Mapping[str, Run], turn: int) -> None:
    first, *others = runs
    with st.container(horizontal=True, vertical_alignment="center"):
        against = f"from {safe.markdown(first)} to" + (f" {safe.markdown(others[0])}" if len(others) == 1 else "")
        st.markdown(f"**The request of turn {turn}**, {against}", width="content")
        other = others[0] if len(others) == 1 else st.selectbox("To", others, label_visibility="collapsed", width=240)
    difference = request_difference(runs[first].turn(turn).request, runs[other].turn(turn).request)
    view.show(view.render("compare/difference.html", difference=difference), key="compare-difference")
