"""One turn of one run, arranged for the chat and the panels. It needs no open session, so the tour shows it too."""

import bisect
import contextlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from turnkeep.analysis.run import Run
from turnkeep.engine.replay import Departure
from turnkeep.engine.transcript import Transcript
from turnkeep.errors import BudgetError
from turnkeep.messages import Json, Usage
from turnkeep.trace import Section, Trace, Turn

_IN_REQUEST: Mapping[Section, str] = {"recent": "in window", "task": "task", "scratch": "in scratch"}


class Fate(NamedTuple):
    """Where a message is at the turn on screen."""

    label: str
    section: Section | None = None
    """None when nothing of it is in the request."""
    why: str = ""


def turn_of(transcript: Transcript, message: int) -> int:
    """The turn that a message causes or, for a reply, the one that it answers. 0 if there is none."""
    turns = transcript.turns
    earlier = bisect.bisect_left(turns, message, key=lambda mark: mark.cause)
    return earlier if transcript.messages[message].role == "assistant" else min(earlier + 1, len(turns))


@dataclass(frozen=True)
class Scene:
    run: Run
    turn: int
    selected: int | None = None
    """The message that is picked out."""

    @cached_property
    def _built(self) -> Turn:
        return self.run.turn(self.turn)

    @property
    def trace(self) -> Trace:
        return self._built.trace

    @property
    def request(self) -> Json:
        return self._built.request

    @cached_property
    def departures(self) -> Mapping[int, Departure]:
        return self.run.departures(self.turn)

    @property
    def usage(self) -> Usage | None:
        """What the provider reported for this turn."""
        following = self.run.transcript.messages[self.trace.message + 1 : self.trace.message + 2]
        return following[0].usage if following else None

    def came_and_went(self) -> tuple[int, int] | None:
        """Tokens that entered and left the request since the turn before, if that one has a request."""
        with contextlib.suppress(BudgetError):
            before = _contents(self.run.turn(self.turn - 1).trace) if self.turn > 1 else {}
            now = _contents(self.trace)
            changes = [now.get(piece, 0) - before.get(piece, 0) for piece in now.keys() | before.keys()]
            return sum(change for change in changes if change > 0), sum(change for change in changes if change < 0)
        return None

    def fate(self, id: int) -> Fate:
        if id > self.trace.message:
            is_reply = id == self.trace.message + 1 and self.run.transcript.messages[id].role == "assistant"
            return Fate("reply", why="It answers this turn.") if is_reply else Fate("later", why="It comes later.")
        if self.run.transcript.messages[id].role == "system":
            return Fate("system", "system", "It is part of the system prompt.")
        gone = self.departures.get(id)
        left = f"It left the window at turn {gone.turn}. {gone.event.reason} " if gone else ""
        label, section, why = self._places.get(id) or Fate("evicted", None, "Nothing of it is in this request.")
        return Fate(label, section, left + why)

    @cached_property
    def _places(self) -> dict[int, Fate]:
        return dict(self._found_in_request())

    def _found_in_request(self) -> Iterator[tuple[int, Fate]]:
        """From the faintest presence to the fullest, which wins."""
        trace = self.trace
        for item in trace.summary.items:
            yield from ((id, Fate("summarised", "summary", "The summary keeps part of it.")) for id in item.sources)
        for item in trace.memory.items:
            yield from ((id, Fate("in memory", "memory", "Memory keeps part of it.")) for id in item.sources)
        for id in trace.retrieval.sources:
            yield id, Fate("retrieved", "retrieved", "The search brought it back.")
        for slot in trace.slots:
            if slot.limit is None:
                label, why = _IN_REQUEST.get(slot.section, slot.section), f"It is sent whole: {slot.tokens:,} tokens."
            else:
                label, why = "clipped", f"It lost its middle, and is sent in {slot.tokens:,} tokens."
            yield slot.message, Fate(label, slot.section, why)


def _contents(trace: Trace) -> dict[object, int]:
    """A request's tokens, by the thing that holds them."""
    pieces: dict[object, int] = dict(trace.budget.used.items())
    for slot in trace.slots:
        pieces[slot.message] = slot.tokens
        pieces[slot.section] -= slot.tokens
    for section, found in (("retrieved", trace.retrieval), ("knowledge", trace.knowledge)):
        for hit in found.hits:
            pieces[section, hit.source] = hit.tokens
            pieces[section] -= hit.tokens
    return pieces
