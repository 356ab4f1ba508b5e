"""Tuning on the page: start and stop a search, watch its trade-offs, and take a point away."""

from collections.abc import Sequence
from typing import Any

import streamlit as st

from turnkeep.analysis.tracing.fix import shown
from turnkeep.analysis.tune import Point, Tuner, Tuning, python_snippet
from turnkeep.analysis.tune.space import tunable
from turnkeep.settings import Settings
from turnkeep.ui import safe, theme, view
from turnkeep.ui.compare.searching import (
    POLL_SECONDS,
    Job,
    Sources,
    checks_axis,
    choose_sources,
    clickable_chart,
    loader,
)
from turnkeep.ui.shell import Workspace, guarded

_HOVER_CHANGES = 4


class _Search(Job):
    def __init__(self, work: Workspace, sources: Sources, trials: int, keys: Sequence[str]) -> None:
        self.trials, self._keys = trials, keys
        self.tuning = Tuning(())
        super().__init__(work, sources)

    def work(self) -> None:
        tuner = Tuner(self.cases(), self.start, trials=self.trials, keys=self._keys or None)
        self.tuning = tuner.run(self._report)

    def _report(self, tuner: Tuner) -> None:
        self.tuning = Tuning(tuple(tuner.points))
        if self.stopping.is_set():
            tuner.stop()


def show(work: Workspace) -> None:
    key = f"tune-{work.session.id}-search"
    search: _Search | None = st.session_state.get(key)
    busy, titles = bool(search and search.running), tunable()
    with st.container(horizontal=True, vertical_alignment="bottom", gap="xsmall"):
        sources = choose_sources(work, "tune")
        keys = st.multiselect("Vary", titles, format_func=titles.__getitem__, placeholder="What matters", width=210)
        trials = st.number_input("Trials", 5, 2000, 60, 10, width=130)
        if search and busy:
            st.button("Stop", on_click=search.stopping.set)
        elif st.button("Tune", type="primary"):
            st.session_state[key] = _Search(work, sources, trials, keys)
            st.rerun()
    if search is None:
        st.caption(
            "Starting from the sliders, this searches for settings that pass more checks with fewer tokens. The window "
            "stays as it is unless you vary it. A third of the checks is held out, to show if a result carries over."
        )
    elif busy:
        st.fragment(_progress, run_every=POLL_SECONDS)(search)
    elif search.error:
        st.error(safe.markdown(search.error), icon=":material/error:")
    else:
        _result(work, search.tuning)


@guarded
def _progress(search: _Search) -> None:
    if not search.running:
        st.rerun()
    tuning, done = search.tuning, len(search.tuning.points)
    doing = f"Trial {done:,} of {search.trials:,}. The best passes {tuning.best.score}." if done else "Indexing…"
    if done >= search.trials or search.stopping.is_set():
        doing = "Finishing, and scoring the held-out checks…"
    st.progress(min(1.0, done / search.trials), doing)
    if done:
        theme.chart(_figure(tuning), alt="The trials so far", key="tune-so-far", height=310)


def _result(work: Workspace, tuning: Tuning) -> None:
    points = tuning.points
    listed = [tuning.best, *(point for point in reversed(tuning.front) if point is not tuning.best)]
    listed += [tuning.start] if tuning.start not in listed else []
    view.show(view.render("compare/findings.html", tuning=tuning), key="tune-findings")
    chart, table = st.columns(2, gap="small")
    with chart:
        clickable_chart(work, _figure(tuning), points, "tune-chart", "Tokens against checks passed, for each trial")
    with table:
        rows = [(points.index(point), point, _changes(point)) for point in listed]
        html = view.render("compare/points.html", tuning=tuning, rows=rows, sliders=work.settings)
        view.show(html, key="tune-points", on_action=loader(work, points))
    loaded = next((point for point in points[1:] if point.settings == work.settings), None)
    _export((loaded or tuning.best).settings, "The loaded point" if loaded else "The recommended point")


def _export(settings: Settings, name: str) -> None:
    toml, python = st.columns(2, gap="small")
    with toml, st.container(gap="xsmall"):
        st.markdown(f"**{name}, as TOML**")
        st.code(settings.to_toml(), language="toml")
        st.download_button("Download turnkeep.toml", settings.to_toml(), "turnkeep.toml", on_click="ignore")
    with python, st.container(gap="xsmall"):
        st.markdown("**As Python**")
        st.code(python_snippet(settings), language="python")


def _changes(point: Point) -> list[str]:
    return [f"{key}={shown(value)}" for key, value in point.changes.items()]


def _hover(point: Point) -> str:
    changes = _changes(point)
    more = [f"and {len(changes) - _HOVER_CHANGES} more"] * (len(changes) > _HOVER_CHANGES)
    return "<br>".join([str(point.score), *map(safe.plotly, changes[:_HOVER_CHANGES]), *more])


def _figure(tuning: Tuning) -> Any:
    positions = {id(point): position for position, point in enumerate(tuning.points)}

    def markers(name: str, points: Sequence[Point], **marker: object) -> dict[str, Any]:
        return {
            "type": "scatter",
            "mode": "markers",
            "name": name,
            "x": [point.score.tokens for point in points],
            "y": [point.score.passed for point in points],
            "customdata": [[positions[id(point)]] for point in points],
            "text": [_hover(point) for point in points],
            "hovertemplate": "%{text}<extra></extra>",
            "marker": marker,
            "unselected": {"marker": {"opacity": marker.get("opacity", 1)}},
        }

    marked = {point.score for point in (*tuning.front, tuning.start, tuning.best)}
    front = markers("Best trade-offs", tuning.front, color=theme.SERIES[0], size=10)
    return theme.figure(
        [
            markers(
                "Trials",
                [point for point in tuning.points if point.score not in marked],
                color=theme.MUTED,
                size=7,
                opacity=0.5,
            ),
            {**front, "mode": "lines+markers", "line": {"shape": "hv", "color": theme.SERIES[0], "width": 1.5}},
            markers("Start", [tuning.start], color=theme.SERIES[1], size=12, symbol="diamond"),
            markers("Recommended", [tuning.best], color=theme.GOOD, size=15, symbol="star"),
        ],
        hovermode="closest",
        xaxis={"title": {"text": "tokens a request"}, "tickformat": ",.0f", "showgrid": False},
        yaxis=checks_axis(tuning.start.score.total),
    )
