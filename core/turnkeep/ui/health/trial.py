"""Trying what a finding suggests, and saying what came of it."""

from typing import NamedTuple

import streamlit as st

from turnkeep.analysis.health import Finding, Health
from turnkeep.analysis.tracing.fix import shown
from turnkeep.entries import Conversation
from turnkeep.session import Session
from turnkeep.settings import Settings
from turnkeep.ui import shell

_KEY = "health-trial"


class _Trial(NamedTuple):
    finding: Finding
    action: str
    mean_tokens: float
    origin: tuple[str, Settings, bool]
    """The session, the draft and whether the recorded run was on screen, before."""
    result: tuple[str, Settings]


class Outcome(NamedTuple):
    finding: Finding
    action: str
    left: int
    """On how many turns it is still found."""
    tokens_before: float
    tokens_after: float


def action(finding: Finding, work: shell.Workspace) -> str:
    """What the finding's button does, to follow "Try"."""
    if finding.remedy.setup:
        return f"a copy with {finding.remedy.about}"
    changes = work.settings.change(finding.remedy.changes).changes(work.settings)
    return ", ".join(f"{name} = {shown(value)}" for name, value in changes.items()) or "Turnkeep's replay"


def start(work: shell.Workspace, health: Health, finding: Finding) -> None:
    """Settings go to the draft. A system prompt or tools are part of the log, so they are tried in a copy of it."""
    origin, named, remedy = (work.session.id, work.settings, work.wants_recorded), action(finding, work), finding.remedy
    if remedy.setup:
        log = Conversation(tuple(remedy.rewritten(work.session.entries)), f"{work.session.title}, with {remedy.about}")
        work.open(Session.from_conversation(log, work.settings, store=work.store, wait=False))
    work.apply(remedy.changes)
    work.wants_recorded = False
    result = work.session.id, work.settings
    st.session_state[_KEY] = _Trial(finding, named, health.survey.cost.mean_tokens, origin, result)


def outcome(work: shell.Workspace, health: Health) -> Outcome | None:
    """For as long as what was tried is on screen."""
    trial: _Trial | None = st.session_state.get(_KEY)
    if not trial or trial.result != (work.session.id, work.settings) or not health.survey.replayed:
        return None
    left = {turn for finding in health.findings if finding.code == trial.finding.code for turn in finding.turns}
    return Outcome(trial.finding, trial.action, len(left), trial.mean_tokens, health.survey.cost.mean_tokens)


def undo(work: shell.Workspace) -> None:
    """A copy stays in the Library, since it may have been chatted in."""
    if trial := st.session_state.pop(_KEY, None):
        session, settings, wants_recorded = trial.origin
        work.open(session)
        work.apply(settings)
        work.wants_recorded = wants_recorded
