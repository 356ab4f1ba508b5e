"""The page's frame, and one session's health."""

import streamlit as st

from turnkeep.analysis.health import SYMPTOMS, Health, examine
from turnkeep.analysis.run import Run
from turnkeep.ui import shell, theme, view
from turnkeep.ui.health import answers, charts, trend, trial

_SESSION, _ALL = "This session", "Across sessions"
_LISTED_TURNS, _LISTED_MESSAGES = 8, 6


def show(work: shell.Workspace) -> None:
    view.style("health/health.css")
    with st.container(horizontal=True, vertical_alignment="center"):
        st.header("Health", anchor=False, width="content")
        scope = st.segmented_control(
            "Scope", [_SESSION, _ALL], default=_SESSION, required=True, key="health-scope", label_visibility="collapsed"
        )
        if scope == _SESSION:
            st.space("stretch")
            _label(work)
    if scope == _ALL:
        trend.show(work, on_open=lambda: st.session_state.update({"health-scope": _SESSION}))
    elif not len(work.run):
        st.info("This session has no turns yet. Send a message in the Debugger, or open a sample or a log.")
    elif work.overview(work.run) is None:
        st.info(f"Replaying {len(work.run):,} turns. The page fills in when that is done.", icon="spinner")
    else:
        _session(work, _examined(work, work.run))


def _label(work: shell.Workspace) -> None:
    """Say whether the figures are of what was sent or of a replay, and offer the other where there are both."""
    if (recorded := work.recorded) is None:
        st.caption("Replayed: what the engine would send, with the logged replies held fixed.", width="content")
        return

    if work.label == "recorded" and (replayed := sum(not recorded.recorded(n + 1) for n in range(len(recorded)))):
        st.caption(f"{replayed:,} of {len(recorded):,} turns were not recorded, and are replayed.", width="content")

    def chosen() -> None:
        work.wants_recorded = st.session_state["health-run"] == "recorded"

    st.session_state["health-run"] = work.label
    options = ["recorded", "replayed"]
    st.segmented_control(
        "Run", options, required=True, key="health-run", on_change=chosen, label_visibility="collapsed"
    )


def _examined(work: shell.Workspace, run: Run) -> Health:
    """Each tab keeps its latest, so that picking a symptom does not examine the run again."""
    stamp = run, work.session.version
    if st.session_state.get("health", [None])[0] != stamp:
        with st.spinner("Examining the session"):
            st.session_state["health"] = stamp, examine(run, work.recorded)
    health: Health = st.session_state["health"][1]
    return health


def _session(work: shell.Workspace, health: Health) -> None:
    def draw(name: str, **values: object) -> None:
        html = view.render(f"health/{name}.html", health=health, survey=health.survey, **values)
        view.show(html, key=f"health-{name}", on_action=lambda action: _act(action, work, health))

    draw("metrics")
    left, right = st.columns([6, 5], gap="small")
    with left:
        symptom = st.session_state.get("health-symptom", "")
        draw(
            "findings",
            symptoms={id: (name, sum(id in f.symptoms for f in health.findings)) for id, name in SYMPTOMS.items()},
            symptom=symptom,
            actions=[trial.action(finding, work) for finding in health.findings],
            tried=trial.outcome(work, health),
            most=_LISTED_TURNS,
        )
        draw("spending", dearest=health.survey.resent[:_LISTED_MESSAGES])
        draw("recall")
        answers.show(work, health.survey.recall)
    with right:
        for title, figure in charts.of_session(health.survey):
            with charts.card(title):
                theme.chart(figure, alt=title, key=f"health-chart-{title}", height=170)


@shell.callback
def _act(action: view.Action, work: shell.Workspace, health: Health) -> None:
    match action["act"]:
        case "symptom":
            st.session_state["health-symptom"] = action["symptom"]
        case "turn":
            work.go("debugger", int(action["turn"]))
        case "show":
            work.go("debugger", int(action["turn"]), int(action["message"]))
        case "trace":
            work.go("trace", len(work.run), int(action["message"]))
        case "try":
            trial.start(work, health, health.findings[int(action["finding"])])
        case "undo":
            trial.undo(work)
