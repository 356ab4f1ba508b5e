"""The verdict on a phrase, its fix, its timeline and the messages that say it."""

import re
from contextlib import nullcontext, suppress
from typing import NamedTuple

import streamlit as st
from markupsafe import Markup

from turnkeep.analysis.checks import Check, check_for
from turnkeep.analysis.kept import facts_kept
from turnkeep.analysis.matching import fold, request_text
from turnkeep.analysis.recorded import RecordedRun
from turnkeep.analysis.run import Run
from turnkeep.analysis.tracing import Fix, Story, why
from turnkeep.analysis.tracing.phrase import phrases_of
from turnkeep.errors import BudgetError
from turnkeep.ui import checks, safe, view
from turnkeep.ui.debugger.scene import turn_of
from turnkeep.ui.shell import Workspace, callback
from turnkeep.ui.tracing.lanes import lanes, ticks
from turnkeep.ui.tracing.query import SLIDERS, Query, look_for, look_under, query_boxes, sides

_LISTED = 30
_AROUND_CHARS = 140
_STORY, _APPLIED, _LEAVING = "trace-story", "trace-applied", "trace-leaving"


class Quote(NamedTuple):
    """A message in a list."""

    message: int
    turn: int
    """As the chat numbers it: a reply belongs to the turn that it answers."""
    speaker: str
    text: Markup


def show(work: Workspace) -> None:
    view.style("tracing/tracing.css")
    st.header("Trace a fact", anchor=False)
    if not work.turn:
        st.info("This session has no turns yet. Chat in the Debugger or import a log, then look for a phrase here.")
        return
    query = query_boxes(work)
    run = sides(work)[query.side]
    if work.overview(run) is None:
        st.info(f"Replaying {len(run):,} turns…")
    elif query.phrase:
        _result(work, run, query)
    else:
        _starters(work, run)
    action = st.session_state.pop(_LEAVING, {})
    if action.get("act") == "export":
        checks.checks_dialog(work, "Export")
    elif action:
        work.go("debugger", int(action["turn"]), int(action["message"]) if "message" in action else None)


def _starters(work: Workspace, run: Run) -> None:
    facts = facts_kept(run, work.turn).facts[::-1]
    lost, held = ([item for item in facts if item.held == side] for side in (False, True))
    html = view.render("tracing/starters.html", lost=lost, held=held, most=_LISTED, turn=work.turn, sample=work.sample)
    view.show(html, key="trace-view", on_action=lambda action: look_for(action["phrase"]))


def _result(work: Workspace, run: Run, query: Query) -> None:
    story = _story(work, run, query)
    check = check_for(story, query.question or None)
    applied: Fix | None = st.session_state.get(_APPLIED, {}).get((work.session.id, check))
    fix = story.fix or (applied if applied and not story.missing and applied.settings == work.settings else None)
    turns = max(len(run), story.turn)
    html = view.render(
        "tracing/story.html",
        story=story,
        question=query.question,
        recorded=isinstance(run, RecordedRun) and run.recorded(story.turn),
        under=work.pinned[0] if work.pinned and run is work.baseline and query.side != SLIDERS else "",
        lacking=_lacking(work, story, query),
        fix=fix,
        is_saved=check in checks.saved(work.session),
        lanes=lanes(story.timeline),
        turns=turns,
        ticks=ticks(turns),
        said=sorted({mention.turn for mention in story.mentions if mention.turn <= turns}),
        quotes=_quotes([mention.message for mention in story.mentions] or list(story.closest), story.phrase, run),
        pushed=_quotes(list(fix.pushed_out), story.phrase, run) if fix else [],
        others=[] if work.message is None else phrases_of(work.message, run.transcript)[:6],
    )
    view.show(html, key="trace-view", on_action=lambda action: _act(work, story, check, action))


def _story(work: Workspace, run: Run, query: Query) -> Story:
    """Kept for the tab, since most reruns change none of this."""
    inputs = (work.session.id, work.session.version, work.hub.revision, run.settings, work.settings, work.turn, query)
    if st.session_state.get(_STORY, (None,))[0] != inputs:
        asking = work.engine.asking(query.question) if query.question else nullcontext()
        with st.spinner("Replaying…"), asking:
            start = work.settings if isinstance(run, RecordedRun) else run.settings
            story = why(work.engine, run, query.phrase, -1 if query.question else work.turn, settings=start)
        st.session_state[_STORY] = inputs, story
    found: Story = st.session_state[_STORY][1]
    return found


def _lacking(work: Workspace, story: Story, query: Query) -> str:
    """The label of another run that lacks a phrase which this one holds."""
    others = {} if query.question or not story.in_prompt else sides(work)
    for label, run in others.items():
        with suppress(BudgetError):
            if fold(story.phrase) not in request_text(run.turn(story.turn).request):
                return label
    return ""


@callback
def _act(work: Workspace, story: Story, check: Check, action: view.Action) -> None:
    match action["act"]:
        case "apply" if story.fix:
            work.apply(story.fix.settings)
            look_under(work, SLIDERS)
            st.session_state[_APPLIED] = {(work.session.id, check): story.fix}
        case "undo":
            work.undo()
        case "side":
            look_under(work, action["side"])
        case "save":
            checks.add(work.session, [check])
        case "turn":
            work.select(int(action["value"]), work.message)
        case "phrase":
            look_for(action["phrase"])
        case "message":
            work.select(message=int(action["message"]))
        case _:
            st.session_state[_LEAVING] = dict(action)


def _quotes(ids: list[int], phrase: str, run: Run) -> list[Quote]:
    """The first and the newest of many."""
    messages = run.transcript.messages
    shown = ids if len(ids) <= _LISTED else [ids[0], *ids[1 - _LISTED :]]
    return [
        Quote(id, turn_of(run.transcript, id) or 1, messages[id].speaker, _marked(messages[id].full_text, phrase))
        for id in shown
        if id < len(messages)
    ]


def _marked(text: str, phrase: str) -> Markup:
    found = re.search(r"\s+".join(map(re.escape, phrase.split())), text, re.IGNORECASE)
    if not found:
        return Markup.escape(safe.shorten(text, 2 * _AROUND_CHARS))
    start, stop = max(0, found.start() - _AROUND_CHARS), found.end() + _AROUND_CHARS
    before, after = "…" * (start > 0) + text[start : found.start()], text[found.end() : stop] + "…" * (stop < len(text))
    return Markup("{}<mark>{}</mark>{}").format(before, found[0], after)
