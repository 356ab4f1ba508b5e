"""Health across sessions. Each is taken as recorded where it was, and otherwise replayed under its own settings."""

from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

import streamlit as st

from turnkeep.analysis.health import Metric, examine
from turnkeep.analysis.recorded import recorded_run
from turnkeep.errors import TurnkeepError
from turnkeep.session import Session
from turnkeep.store import SessionInfo
from turnkeep.ui import safe, shell, theme, view
from turnkeep.ui.health import charts

_CHOICES = (10, 30, 100)
_LONG_MESSAGES = 2000
_CHARTS = {
    "Recall and citations: higher is better": ("recall", "citations"),
    "Corrections and unused retrieval: lower is better": ("corrections", "unused"),
    "Savings and reuse": ("saved_tokens", "cache_reuse", "effective"),
    "Latency": ("latency",),
}
_COLUMNS = ("saved_tokens", "cache_reuse", "recall", "corrections", "unused", "citations")


class Row(NamedTuple):
    info: SessionInfo
    metrics: dict[str, Metric]
    findings: list[str]
    """Their titles."""
    label: str
    """Recorded or replayed or, without metrics, why it could not be examined."""
    provisional: bool = False
    """Its search had keywords only."""


def show(work: shell.Workspace, on_open: Callable[[], None]) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        most = st.segmented_control(
            "Sessions",
            _CHOICES,
            default=_CHOICES[0],
            required=True,
            format_func="Latest {}".format,
            label_visibility="collapsed",
        )
        listed = [info for info in work.store.sessions(limit=most) if info.messages]
        if long := [info for info in listed if info.messages > _LONG_MESSAGES]:
            wanted = st.checkbox(f"Include {len(long)} with over {_LONG_MESSAGES:,} messages, which takes longer")
            listed = [info for info in listed if wanted or info not in long]
    rows = _rows(work, sorted(listed, key=lambda info: info.created))
    if not (measured := [row for row in rows if row.metrics]):
        st.info("There is no session to examine yet. Chat in the Debugger, or open a sample or a log.")
        return

    @shell.callback
    def opened(action: view.Action) -> None:
        work.open(action["session"])
        on_open()

    _charts(measured)
    common = Counter(title for row in measured for title in set(row.findings)).most_common()
    headings = [measured[0].metrics[code] for code in _COLUMNS]
    html = view.render("health/trend.html", rows=rows, measured=measured, headings=headings, common=common)
    view.show(html, key="health-trend", on_action=opened)


def _rows(work: shell.Workspace, listed: list[SessionInfo]) -> list[Row]:
    known: dict[SessionInfo, Row] = st.session_state.get("health-rows", {})
    st.session_state["health-rows"] = known = {info: known[info] for info in listed if info in known}
    progress = st.empty()
    for done, info in enumerate(listed):
        if info not in known or known[info].provisional:
            progress.progress(done / len(listed), f"Examining session {done + 1} of {len(listed)}")
            try:
                known[info] = _row(info, work.sessions.get(info.id))
            except TurnkeepError as error:
                known[info] = Row(info, {}, [], str(error))
    progress.empty()
    return [known[info] for info in listed]


def _row(info: SessionInfo, session: Session) -> Row:
    recorded = recorded_run(session.engine)
    if not len(run := recorded or session.engine.replay(session.settings)):
        return Row(info, {}, [], "It has no turns.")
    health = examine(run)
    titles = [finding.title for finding in health.findings]
    return Row(info, health.metrics, titles, "recorded" if recorded else "replayed", health.survey.recall.keyword_only)


def _charts(rows: list[Row]) -> None:
    names = [safe.plotly(row.info.title or "Untitled", 50) for row in rows]
    columns = st.columns(2, gap="small")
    for at, (title, codes) in enumerate(_CHARTS.items()):
        points = {rows[0].metrics[code].title: [row.metrics[code].value for row in rows] for code in codes}
        with columns[at % 2], charts.card(title):
            figure = charts.across(points, names, "s" if codes == ("latency",) else "")
            theme.chart(figure, alt=title, key=f"health-trend-{at}", height=170)
