"""What the engine holds between turns. A step works on a copy, so an earlier state is a checkpoint for free."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from turnkeep.engine.exchange import EMPTY, Exchange, slots_of
from turnkeep.engine.moment import Moment
from turnkeep.entries import Document
from turnkeep.facts import Digest, Grade
from turnkeep.messages import Json, Message
from turnkeep.trace import Event, Lifetimes, Section


class Application(NamedTuple):
    """What the application has supplied so far. The fields are those of `Setup`."""

    system: str = ""
    tools: tuple[Json, ...] = ()
    examples: tuple[Message, ...] = ()
    documents: tuple[Document, ...] = ()
    shared: tuple[str, ...] = ()


class Frame(NamedTuple):
    """The fixed parts, and the division of the room that they leave. All in tokens."""

    limit: int
    system: int
    tools: int
    examples: tuple[int, ...]
    shares: Mapping[Section, int]

    @property
    def room(self) -> int:
        return self.limit - self.system - self.tools


@dataclass
class State:
    """Apart from `events`, every field holds an immutable value, which copies share."""

    steps: int = 0
    """How many of the transcript's steps it has taken."""
    upto: int = 0
    rounds: int = 0
    """User messages so far."""
    application: Application = field(default_factory=Application)
    frame: Frame = Frame(0, 0, 0, (), {})  # noqa: RUF009 - immutable
    uses_tools: bool = False
    task: int | None = None
    """The latest user message."""
    current: Exchange = EMPTY
    """The task, and all that followed it."""
    window: tuple[Exchange, ...] = ()
    """Earlier exchanges, in order."""
    summary: Digest = field(default_factory=Digest)
    unfolded: tuple[int, ...] = ()
    """Messages that have left the window and wait for the next compression."""
    memory: Digest = field(default_factory=Digest)
    forgotten: frozenset[str] = frozenset()
    """The words of memory items that were removed by hand."""
    notes: tuple[str, ...] = ()
    parked: tuple[tuple[Exchange, ...], ...] = ()
    floor: int = 0
    """Messages before this one were set aside by a switch, and come back only when they are asked about."""
    stage: str = ""
    stage_instructions: str = ""
    forced_mode: str = ""
    awake: bool = False
    """The user has referred back, or asked for context."""
    drift: bool = False
    overflows: int = 0
    """How often the provider refused the current turn as too long."""
    grades: Mapping[int, tuple[Grade, str]] = field(default_factory=dict)
    """Classes that the user or a model assigned, each with its cue."""
    pinned: frozenset[int] = frozenset()
    version: int = 0
    before_switch: "State | None" = field(default=None, repr=False, compare=False)
    switched_at: int = -1
    """How many messages there were at the latest switch."""
    events: list[Event] = field(default_factory=list)
    """Of the latest step."""

    def copy(self) -> "State":
        twin = object.__new__(State)
        twin.__dict__.update(self.__dict__, events=list(self.events))
        return twin

    def classify(self, id: int, moment: Moment) -> tuple[Grade, str]:
        """A message's class, and the cue that decided it."""
        if id in self.grades:
            return self.grades[id]
        reading = moment.transcript.ledger.readings[id]
        if reading.grade != "A" and moment.settings.promote in reading.topics:
            return "A", f"this preset keeps {moment.settings.promote}"
        return reading.grade, reading.cue

    def grade(self, ids: Iterable[int], moment: Moment) -> Grade:
        """The highest class among some messages."""
        return min([self.classify(id, moment)[0] for id in ids], default="C")

    def lifetimes(self) -> Lifetimes:
        slots = slots_of((*self.window, self.current))
        return Lifetimes(
            persistent=self.memory.items,
            window=tuple(slot.message for slot in slots if slot.section != "scratch"),
            summary=self.summary.items,
            scratch=tuple(slot.message for slot in slots if slot.section == "scratch"),
            notes=self.notes,
            parked=len(self.parked),
        )
