"""One setting across its range, as a curve of checks passed and one of tokens."""

from typing import Any

import streamlit as st

from turnkeep.analysis.tracing.fix import shown
from turnkeep.analysis.tune import Point, sweep
from turnkeep.analysis.tune.space import tunable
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


class _Sweep(Job):
    def __init__(self, work: Workspace, sources: Sources, key: str) -> None:
        self.key = key
        self.points: list[Point] = []
        super().__init__(work, sources)

    def work(self) -> None:
        for point in sweep(self.cases(), self.start, self.key):
            self.points.append(point)
            if self.stopping.is_set():
                return


def show(work: Workspace) -> None:
    key = f"sweep-{work.session.id}-search"
    job: _Sweep | None = st.session_state.get(key)
    busy, titles = bool(job and job.running), tunable()
    with st.container(horizontal=True, vertical_alignment="bottom", gap="xsmall"):
        sources = choose_sources(work, "sweep")
        name = st.selectbox("Setting", titles, list(titles).index("window"), titles.__getitem__, width=240)
        if job and busy:
            st.button("Stop", on_click=job.stopping.set)
        elif st.button("Sweep", type="primary"):
            st.session_state[key] = _Sweep(work, sources, name)
            st.rerun()
    if job is None:
        st.caption("This moves one setting across its range, with the others as the sliders have them.")
    elif job.error:
        st.error(safe.markdown(job.error), icon=":material/error:")
    else:
        st.fragment(_curves, run_every=POLL_SECONDS)(work, job, busy) if busy else _curves(work, job, busy)


@guarded
def _curves(work: Workspace, job: _Sweep, was_busy: bool) -> None:
    if was_busy and not job.running:
        st.rerun()
    if not (points := list(job.points)):
        st.caption("Indexing…" if was_busy else "The fixed parts fit the window at none of its values.")
        return
    title, values = tunable()[job.key], [getattr(point.settings, job.key) for point in points]
    labels = [f"{value:,}" if type(value) is int else shown(value) for value in values]
    tokens_axis = {"title": {"text": "tokens a request"}, "rangemode": "tozero", "gridcolor": theme.GRID}
    curves: tuple[tuple[str, list[float], dict[str, Any]], ...] = (
        ("checks passed", [point.score.passed for point in points], checks_axis(points[0].score.total)),
        ("tokens", [point.score.tokens for point in points], {**tokens_axis, "tickformat": ",.0f"}),
    )
    for column, (name, heights, axis) in zip(st.columns(2, gap="small"), curves, strict=True):
        curve = _curve(values if type(values[0]) in (int, float) else labels, heights, points, work)
        drawn = theme.figure([curve], xaxis={"title": {"text": title}, "showgrid": False}, yaxis=axis)
        with column:
            clickable_chart(work, drawn, points, f"sweep-{name}", f"{title} against {name}")
    flat = not was_busy and len({point.score for point in points}) == 1
    html = view.render(
        "compare/sweep.html", title=title, labels=labels, points=points, sliders=work.settings, flat=flat
    )
    view.show(html, key="sweep-points", on_action=loader(work, points))


def _curve(values: list[Any], heights: list[Any], points: list[Point], work: Workspace) -> dict[str, Any]:
    loaded = [point.settings == work.settings for point in points]
    return {
        "type": "scatter",
        "mode": "lines+markers",
        "x": values,
        "y": heights,
        "customdata": [[position] for position in range(len(points))],
        "text": [str(point.score) for point in points],
        "hovertemplate": "%{x}: %{text}<extra></extra>",
        "line": {"color": theme.SERIES[0]},
        "marker": {
            "size": [13 if here else 9 for here in loaded],
            "symbol": ["diamond" if here else "circle" for here in loaded],
            "color": [theme.SERIES[here] for here in loaded],
            "opacity": 1,
        },
        "unselected": {"marker": {"opacity": 1}},
    }
