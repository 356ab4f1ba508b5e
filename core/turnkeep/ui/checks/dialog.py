"""Editing a session's checks, accepting suggested ones, and taking them to the command line."""

from typing import NoReturn

import streamlit as st

from turnkeep.analysis.checks import Check, checks_toml, make_check, parse_checks, suggest_checks
from turnkeep.analysis.tracing.fix import set_flags
from turnkeep.ui import view
from turnkeep.ui.checks.stored import add, outcomes, remove, saved
from turnkeep.ui.shell import dialogs, failures, notices
from turnkeep.ui.shell.workspace import Workspace

_SUGGESTED = 50
_KINDS = {
    "holds": "Must hold a text",
    "lacks": "Must not hold a text",
    "max_tokens": "At most so many tokens in any request",
    "max_cost": "At most so many dollars for the session",
    "min_reuse": "At least this share reused as prefix",
}
_TRACED = "check-traced"


@dialogs.dialog("Checks", width="medium")
def checks_dialog(work: Workspace, tab: str | None = None) -> None:
    tabs = st.tabs(["Saved", "Suggested", "New", "Export"], default=tab)
    for shown, draw in zip(tabs, (_saved, _suggested, _new, _export), strict=True):
        with shown, failures.shown():
            draw(work)


def trace_check(work: Workspace, check: Check) -> NoReturn:
    """Go to where a check's outcome is explained."""
    if check.is_limit:
        work.go("compare")
    question = {"ask": check.ask} if check.ask else {}
    work.go("trace", check.turn or len(work.replay), None, q=(check.holds + check.lacks)[0], **question)


def _saved(work: Workspace) -> None:
    results = outcomes(work.session, work.replay)

    @failures.callback
    def act(action: view.Action) -> None:
        check = results[int(action["position"])].check
        if action["act"] == "remove":
            remove(work.session, check)
        else:
            st.session_state[_TRACED] = check

    view.show(view.render("checks/saved.html", outcomes=results), key="checks-saved", on_action=act)
    if check := st.session_state.pop(_TRACED, None):
        trace_check(work, check)


def _suggested(work: Workspace) -> None:
    known = set(saved(work.session))
    fresh = [check for check in suggest_checks(work.replay) if check not in known]
    offered = fresh[-_SUGGESTED:]

    @failures.callback
    def accept(action: view.Action) -> None:
        add(work.session, offered if action["act"] == "all" else [offered[int(action["position"])]])

    html = view.render("checks/suggested.html", checks=offered, total=len(fresh))
    view.show(html, key="checks-suggested", on_action=accept)


def _new(work: Workspace) -> None:
    kind = st.selectbox("Kind", _KINDS, format_func=_KINDS.__getitem__, key="check-kind")
    with st.form(f"check-{kind}", border=False):
        if kind in ("holds", "lacks"):
            st.text_input("Text", key=f"check-{kind}-value", placeholder="Words as they were said")
            with st.container(horizontal=True):
                last = max(1, len(work.replay))
                st.number_input("At turn", 1, last, max(1, work.turn), key=f"check-{kind}-turn", width=130)
                st.text_input("Or when asked", key=f"check-{kind}-ask", placeholder="A new question, after the log")
        elif kind == "max_tokens":
            st.number_input("Tokens", 1, value=work.settings.window, step=100, key=f"check-{kind}-value")
        elif kind == "max_cost":
            st.number_input("Dollars", 0.0, value=0.5, step=0.05, format="%g", key=f"check-{kind}-value")
        else:
            st.slider("Share", 0.0, 1.0, 0.6, 0.05, format="percent", key=f"check-{kind}-value")
        st.form_submit_button("Add check", type="primary", on_click=_written, args=[work, kind])
    st.file_uploader("Or add those of a checks file", "toml", key="checks-file", on_change=_uploaded, args=[work])


@failures.callback
def _written(work: Workspace, kind: str) -> None:
    values = {kind: st.session_state[f"check-{kind}-value"]}
    if kind in ("holds", "lacks"):
        question = st.session_state[f"check-{kind}-ask"].strip()
        values |= {"ask": question} if question else {"turn": st.session_state[f"check-{kind}-turn"]}
    add(work.session, [make_check(values)])
    notices.say("The check is saved.")


@failures.callback
def _uploaded(work: Workspace) -> None:
    if file := st.session_state["checks-file"]:
        found = parse_checks(file.getvalue(), file.name)
        add(work.session, found.checks)
        notices.say(f"Checks added: {len(found.checks):,}.")


def _export(work: Workspace) -> None:
    if not (checks := saved(work.session)):
        st.caption("There is nothing to export until a check is saved.")
        return
    toml = checks_toml(checks, work.settings)
    st.code(toml, language=None, height=200 if toml.count("\n") > 10 else "content")
    with st.container(horizontal=True):
        st.download_button("Download checks.toml", toml, "checks.toml", type="primary", on_click="ignore")
        st.download_button("Download log.json", work.session.export, "log.json", on_click="ignore")
    st.caption("The file carries the sliders' settings. It runs on your own log, or on this session as log.json:")
    st.code("turnkeep check log.json checks.toml", language=None)
    if earlier := work.baseline.settings.changes(work.settings):
        st.caption("The same checks under the settings that you started from:")
        st.code(f"turnkeep check log.json checks.toml {set_flags(earlier)}", language=None, wrap_lines=True)
    st.caption("In pytest:")
    st.code('from turnkeep.testing import assert_checks\n\nassert_checks("log.json", "checks.toml")', language="python")
