"""Choosing a turn's mode, after the search."""

from typing import cast

from turnkeep.engine.search import Found
from turnkeep.engine.state import State
from turnkeep.settings import Settings
from turnkeep.trace import Mode


def forced(state: State, settings: Settings) -> tuple[Mode, str] | None:
    if (mode := state.forced_mode or settings.mode) != "auto":
        return cast(Mode, mode), f"The {'user chose' if state.forced_mode else 'settings force'} {mode} mode."
    if settings.start_plain and not state.awake:
        return "plain", "No history is sent until the user refers back or asks for context mode."
    return None


def choose(found: Found | None, held: frozenset[int], settings: Settings) -> tuple[Mode, str]:
    """A `chat` turn whose search brings nothing ends as `light`."""
    if found is None:
        return ("light", "There is no history to search yet.") if settings.retrieval else ("chat", "Retrieval is off.")
    if reason := found.asks_back(held):
        return "recall", reason
    return "chat", "An ordinary turn: only strong hits are taken."
