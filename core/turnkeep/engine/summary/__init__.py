"""The summary and persistent memory. Each function changes a draft state and appends its events to it."""

from collections.abc import Sequence

from turnkeep.engine.moment import Moment
from turnkeep.engine.state import State
from turnkeep.entries import Command
from turnkeep.facts import Digest, Fact
from turnkeep.trace import Compressed, Section


def fold(state: State, ids: Sequence[int], trigger: str, reason: str, moment: Moment) -> None:
    """Add a span to the summary, within `state.frame.shares["summary"]` tokens."""
    state.events.append(Compressed(trigger, reason, tuple(ids), 0, 0, 0))


def lift(state: State, ids: Sequence[int], moment: Moment, *, leaving: bool) -> None:
    """Lift persistent statements into memory, within `state.frame.shares["memory"]` tokens."""


def refresh(state: State, new: Sequence[int], moment: Moment) -> None:
    """On every turn: lift what cannot wait, and drop what the new messages ended, what expired, or no longer fits."""


def edit_memory(state: State, command: Command, moment: Moment) -> None:
    """Carry out "remember" or "forget"."""


def shrink(digest: Digest, section: Section, room: int, moment: Moment) -> Digest:
    """The most important items that fit `room` tokens, for one turn."""
    return Digest()


def standing_rules(state: State) -> list[Fact]:
    """The live rules worth repeating, most important first."""
    return []
