"""Is this better? The draft's tokens, cost, facts kept and checks passed, each against the baseline."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import streamlit as st

from turnkeep.analysis.cost import money
from turnkeep.analysis.kept import facts_kept
from turnkeep.errors import TurnkeepError
from turnkeep.settings import Settings
from turnkeep.ui import checks, view
from turnkeep.ui.shell import failures
from turnkeep.ui.shell.dialogs import dialog
from turnkeep.ui.shell.workspace import Workspace

FRAGMENT = "verdict"
_LISTED_FACTS = 300


class Measure(NamedTuple):
    name: str
    value: str
    change: str
    gain: float
    """Above zero when the draft does better than the baseline."""


@st.fragment(key=FRAGMENT)
@failures.guarded
def show(work: Workspace) -> None:
    if not work.turn:
        return
    try:
        measures, problem = list(_measures(work)), ""
    except TurnkeepError as error:
        measures, problem = [], str(error)
    html = view.render(
        "shell/verdict.html",
        measures=measures,
        problem=problem,
        is_baseline=work.baseline is work.replay,
        baseline=work.baseline_label,
        pinned=work.pinned,
        idle="" if problem else _without_effect(work),
        waiting=bool(work.awaited),
    )
    view.show(html, key="verdict-view", on_action=lambda action: _act(work, action))


def _measures(work: Workspace) -> Iterator[Measure]:
    replay, baseline = work.replay, work.baseline
    ours, its = work.overview(replay), work.overview(baseline)
    if ours and its:
        yield _spent("Tokens", ours.cost.tokens, its.cost.tokens, "{:,.0f}".format)
        yield _spent("Cost", ours.cost.dollars, its.cost.dollars, money)
    kept = facts_kept(replay, work.turn)
    before = kept if baseline is replay else facts_kept(baseline, work.turn)
    yield _scored("Facts kept", kept.held, before.held, kept.total)
    if pairs := list(zip(*(checks.outcomes(work.session, run) for run in (replay, baseline)), strict=False)):
        earlier = sum(now.passed if then.skipped else then.passed for now, then in pairs)
        yield _scored("Checks passed", sum(now.passed for now, _ in pairs), earlier, len(pairs))


def _spent(name: str, now: float, before: float, written: Callable[[float], str]) -> Measure:
    share = now / before - 1 if before and round(now / before, 3) != 1 else 0
    return Measure(name, written(now), f"{share:+.{int(abs(share) < 0.1)}%}" if share else "", -share)


def _scored(name: str, now: int, before: int, total: int) -> Measure:
    return Measure(name, f"{now:,} of {total:,}", f"{now - before:+,}" if now != before else "", now - before)


def _without_effect(work: Workspace) -> str:
    """The title of the setting that was just moved, if that changed no request."""
    if not (ours := work.overview(work.replay)):
        return ""
    before = work.earlier[-1] if work.earlier else work.settings
    then, now = work.fingerprints.get(before), (work.version, ours.fingerprint)
    work.fingerprints = {before: then, work.settings: now}
    moved = list(work.settings.changes(before))
    return str(Settings.model_fields[moved[0]].title) if len(moved) == 1 and then == now else ""


@failures.callback
def _act(work: Workspace, action: view.Action) -> None:
    if action["act"] == "facts":
        _facts(work)
        return
    work.pin_baseline("the pinned settings" if action["act"] == "pin" else None)
    st.rerun()


@dialog("Facts kept", width="medium")
def _facts(work: Workspace) -> None:
    ours, its = facts_kept(work.replay, work.turn), facts_kept(work.baseline, work.turn)
    pairs = sorted(zip(ours.facts, its.facts, strict=True), key=lambda pair: (pair[0].held, not pair[1].held))
    values = {"turn": work.turn, "kept": ours, "baseline": work.baseline_label}
    html = view.render("shell/facts.html", pairs=pairs[:_LISTED_FACTS], **values)
    view.show(html, key="facts-view", on_action=lambda action: work.go("trace", message=int(action["message"])))
