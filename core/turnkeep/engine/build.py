"""The second half of a turn: choose what the request holds, from cached counts. Nothing is rendered here."""

from typing import NamedTuple

from turnkeep.engine import budget, modes, preface, summary
from turnkeep.engine.draft import NOTHING, Draft
from turnkeep.engine.moment import Moment
from turnkeep.engine.search import Found, Searcher
from turnkeep.engine.state import State
from turnkeep.engine.triggers import history_tokens
from turnkeep.facts import Digest
from turnkeep.trace import Budget, Mode, Notice, Reminded, Retrieval, Trace

_AFTER_OVERFLOW = 0.6
"""The share of its size that a request keeps after a provider refused it as too long."""


class Plan(NamedTuple):
    """A trace, and the rest of what rendering needs."""

    trace: Trace
    state: State
    examples: int
    beside_task: str
    """Notes, the reminder and the closing line."""
    beside_task_tokens: int


def build(turn: int, state: State, moment: Moment, searcher: Searcher, opening: Trace | None, slack: int = 0) -> Plan:
    """`opening` is the first turn of the tool loop that this one continues. `slack` is room to leave unused."""
    settings = moment.settings
    draft = Draft(state, moment, state.frame.limit - slack)
    forced = modes.forced(state, settings)
    searching = settings.retrieval and not (forced and forced[0] in ("plain", "light"))
    found = searcher.history(state.task, moment) if searching and state.task else None
    mode, reason = forced or ((opening.mode, "") if opening else modes.choose(found, draft.held(), settings))

    preface.add(draft, plain=mode == "plain")
    if mode == "plain":
        draft.memory = draft.summary = Digest()
        draft.drop_exchanges(settings.window * 2, 0, "plain", "left out: plain mode sends no history")
    if draft.examples:
        draft.cut_examples(squeeze=False)
    if state.application.documents:
        spare = draft.free - state.frame.shares.get("retrieved", 0)
        _add_knowledge(draft, searcher, max(state.frame.shares["knowledge"], 0 if settings.static_documents else spare))
    if found:
        _add_history(draft, found, mode, opening)
    else:
        draft.retrieval = Retrieval(reason=reason)
    if state.overflows:
        draft.limit = max(int((draft.limit - max(0, draft.free)) * _AFTER_OVERFLOW**state.overflows), _least(draft))
    if draft.free < 0:
        _cut(draft, searcher, found, mode)

    cause = state.current.slots[-1].message
    if cause != state.task and mode != "plain":
        mode, reason = "tool", "The turn continues a tool loop."
    elif mode == "chat" and found and not forced and not draft.retrieval.sources:
        mode, reason = "light", "Nothing outside the window passed the threshold."
    return _finish(draft, turn, cause, mode, reason)


def _least(draft: Draft) -> int:
    frame = draft.state.frame
    return min(draft.limit, frame.system + frame.tools + frame.room // 10)


def _add_knowledge(draft: Draft, searcher: Searcher, room: int) -> None:
    state, room = draft.state, min(room, budget.cap("knowledge", draft.moment.settings))
    draft.knowledge = searcher.knowledge(state.application.documents, state.task, room, draft.moment)


def _add_history(draft: Draft, found: Found, mode: Mode, opening: Trace | None) -> None:
    settings, share = draft.moment.settings, draft.state.frame.shares["retrieved"]
    most = budget.cap("retrieved", settings)
    if mode == "recall":
        wanted = opening.retrieval.tokens if opening else found.demand(draft.held())
        _lend(draft, min(settings.recall_tokens, wanted, most))
    room = min(draft.free if mode == "recall" and settings.recall_tokens else max(share, draft.free), most)
    if opening and opening.retrieval.tokens <= max(room, share):
        draft.retrieval = opening.retrieval
    else:
        draft.retrieval = found.select(draft.held(), room, recall=mode == "recall", floor=draft.state.floor)


def _lend(draft: Draft, wanted: int) -> None:
    """In recall mode, older turns and then the summary give retrieval their room."""
    if draft.free >= wanted:
        return
    settings = draft.moment.settings
    why = f"lent for this turn: recall wanted {wanted:,} tokens and {max(0, draft.free):,} were free"
    draft.drop_exchanges(wanted, draft.protected(), "lent", why)
    if draft.state.uses_tools:
        draft.drop_rounds(wanted, "lent", why, current=False)
    kept = max(int(settings.window * settings.recall_summary), settings.summary_floor)
    kept = max(kept, summary.unlendable(draft.summary, draft.moment))
    draft.summary = draft.shrunk(draft.summary, "summary", max(kept, draft.summary.tokens + draft.free - wanted))


def _cut(draft: Draft, searcher: Searcher, found: Found | None, mode: Mode) -> None:
    why = f"the request needed {draft.limit - draft.free:,} of {draft.limit:,} tokens"
    for section in draft.moment.settings.cut_order:
        if draft.free >= 0:
            return
        match section:
            case "scratch":
                draft.drop_rounds(0, "squeezed", why, current=True)
            case "retrieved" if found and draft.retrieval.tokens:
                room = draft.retrieval.tokens + draft.free
                draft.retrieval = found.select(draft.held(), room, recall=mode == "recall", floor=draft.state.floor)
            case "knowledge" if draft.knowledge is not NOTHING:
                _add_knowledge(draft, searcher, draft.knowledge.tokens + draft.free)
            case "examples":
                draft.cut_examples(squeeze=True)
            case "recent":
                draft.cut_recent(why)
            case "summary":
                draft.summary = draft.shrunk(draft.summary, "summary", draft.summary.tokens + draft.free)
            case "memory":
                draft.memory = draft.shrunk(draft.memory, "memory", draft.memory.tokens + draft.free)
    if draft.free < 0 and (draft.notes or draft.preface):
        draft.notes = draft.preface = ""
        draft.events = [event for event in draft.events if not isinstance(event, Reminded)]
        draft.events.append(Notice("preface_cut", f"Notes, reminders and the closing line were left out: {why}."))
    if draft.free < 0:
        draft.clip_current(why)


def _finish(draft: Draft, turn: int, cause: int, mode: Mode, reason: str) -> Plan:
    state, moment = draft.state, draft.moment
    settings, frame = moment.settings, state.frame
    slots, used = draft.finish()
    events = [*state.events, *draft.events]
    if lost := len(state.memory.items) - len(draft.memory.items) if mode != "plain" else 0:
        events.append(Notice("memory_cut", f"{lost} memory items did not fit beside this turn's own messages."))
    trace = Trace(
        turn=turn,
        message=cause,
        time=moment.now,
        mode=mode,
        mode_reason=reason,
        budget=Budget(
            settings.window, settings.reserve_tokens, frame.limit, used, frame.shares, budget.loans(used, frame.shares)
        ),
        slots=slots,
        memory=draft.memory,
        summary=draft.summary,
        full_summary=state.summary,
        retrieval=draft.retrieval,
        knowledge=draft.knowledge,
        events=tuple(events),
        version=state.version,
        stage=state.stage,
        fill=history_tokens(state, moment) / max(1, frame.shares["recent"]),
    )
    beside_task_tokens = moment.meter.text(draft.notes) + moment.meter.text(draft.preface)
    return Plan(trace, state, draft.examples, draft.notes + draft.preface, beside_task_tokens)
