"""Keeping memory and the summary true on every turn. On most turns nothing changes, and that is found quickly."""

from collections.abc import Sequence

from turnkeep.engine.moment import Moment
from turnkeep.engine.state import State
from turnkeep.engine.summary import blocks, memory
from turnkeep.engine.summary.revision import Revision, has_expired, warn_of_lost


def refresh(state: State, new: Sequence[int], moment: Moment) -> None:
    """Lift what cannot wait, and drop what the new messages ended, what expired, or what no longer fits."""
    ledger, shares, held = moment.transcript.ledger, state.frame.shares, state.memory.items
    # An undo can bring back a summary whose items have ended since; it leaves an event.
    ended = bool(state.events) or any(ledger.ended_by(id) for id in new)
    lifted = memory.liftable(state, new, moment, leaving=False) if moment.settings.memory else []
    shared = [text for text in dict.fromkeys(state.application.shared) if text.strip()]
    if (
        lifted
        or (ended and held)
        or state.memory.tokens > shares.get("memory", 0)
        or any(has_expired(item, moment) for item in held if item.expires)
        or set(shared) != {item.text for item in held if not item.sources and blocks.is_shared(item)}
    ):
        revision = Revision(state, "memory", moment)
        memory.share(revision, shared)
        revision.retire()
        revision.add(lifted)
        memory.settle(revision, state, moment)
    items = state.summary.items
    if items and (ended or state.summary.tokens > shares.get("summary", 0) or any(item.expires for item in items)):
        revision = Revision(state, "summary", moment)
        revision.retire()
        warn_of_lost(revision.commit(), state, moment)
