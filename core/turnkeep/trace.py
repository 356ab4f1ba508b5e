"""What the engine did on one turn, and why. Traces refer to messages by id, and reasons are whole sentences."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, is_dataclass
from datetime import datetime
from typing import Any, ClassVar, Literal, NamedTuple, TypeAlias, get_args

from turnkeep.facts import Digest, Fact, Grade
from turnkeep.messages import Json

Section: TypeAlias = Literal[
    "system", "tools", "examples", "memory", "summary", "recent", "knowledge", "retrieved", "scratch", "task"
]
SECTIONS: tuple[Section, ...] = get_args(Section)
Mode: TypeAlias = Literal["plain", "light", "chat", "recall", "tool"]
Cut: TypeAlias = Literal["threshold", "k", "budget", "time_range", "switch", "topic"]
EvictionRule: TypeAlias = Literal[
    "tokens",  # recent turns outgrew their section
    "rounds",  # the limit in rounds or messages
    "bare",  # a repeat or a bare acknowledgement
    "revoked",  # its rule was taken back
    "age",  # older than fold_hours
    "task_closed",  # tool results whose task is over
    "scratch",  # old tool rounds that outgrew their section
    "rollback",  # a failed tool call
    "switch",  # change of topic, going back, starting over, a new stage
    "unpaired",  # a result without its call, or a call without its result
    "lent",  # for this turn only: its room went to retrieval
    "squeezed",  # for this turn only: the task or the newest results needed its room
    "plain",  # for this turn only: plain mode sends no history
    "inferred",  # missing from a request that another application built
]


class Slot(NamedTuple):
    """A message's place in a request."""

    message: int
    section: Section
    tokens: int
    """As sent, with its framing."""
    limit: int | None = None
    """The size in tokens that it was clipped to, or None when it is whole."""
    dated: bool = False
    """It opens with its date."""


class Loan(NamedTuple):
    lender: Section
    borrower: Section
    tokens: int


@dataclass(frozen=True, slots=True)
class Budget:
    """All in tokens."""

    window: int
    reserve: int
    limit: int
    """The most that the request may hold: the usable share of the window, less the reserve."""
    used: Mapping[Section, int]
    """Every section. Together they are the whole request."""
    allowed: Mapping[Section, int] = field(default_factory=dict)
    """The share by weight of each section that has something to hold."""
    loans: tuple[Loan, ...] = ()

    @property
    def total(self) -> int:
        return sum(self.used.values())

    @property
    def free(self) -> int:
        return self.window - self.reserve - self.total


class Hit(NamedTuple):
    """A passage that the search found."""

    source: int
    """A message id or, for knowledge, the chunk number that a reply cites."""
    text: str
    """What is, or would be, sent: the whole message or its best passages."""
    rank: int
    score: float
    parts: Mapping[str, float]
    """What the score is made of ("keyword", "vector", "recency" and so on). They add up to it."""
    tokens: int
    reason: str
    cut: Cut | None = None
    """What kept a near miss out."""
    label: str = ""
    """The speaker and date, or the document's name."""
    superseded_by: int | None = None
    """The message that holds a newer value."""


class TimeRange(NamedTuple):
    phrase: str
    start: datetime
    end: datetime


@dataclass(frozen=True, slots=True)
class Retrieval:
    """One search of the history or the documents. Its sequences may be lazy, since few turns are ever looked at."""

    sources: tuple[int, ...] = ()
    """The `source` of each hit."""
    hits: Sequence[Hit] = ()
    """Best first."""
    near_misses: Sequence[Hit] = ()
    lines: Sequence[str] = ()
    """The tagged block as the request carries it; each line ends in a newline."""
    tokens: int = 0
    reason: str = ""
    """What the search did, or why it brought nothing."""
    time_range: TimeRange | None = None
    keyword_only: bool = False
    """Vectors were wanted, but the embedder was not ready."""


@dataclass(frozen=True, slots=True)
class Evicted:
    """Messages that left the window together."""

    kind: ClassVar[str] = "evicted"
    messages: tuple[int, ...]
    grade: Grade
    tokens: int
    rule: EvictionRule
    reason: str
    summarised: bool = False
    """They were handed to the summariser."""


@dataclass(frozen=True, slots=True)
class Restored:
    """Messages that came back into the window."""

    kind: ClassVar[str] = "restored"
    messages: tuple[int, ...]
    reason: str


@dataclass(frozen=True, slots=True)
class Clipped:
    kind: ClassVar[str] = "clipped"
    message: int
    tokens_before: int
    tokens_after: int
    reason: str


class Dropped(NamedTuple):
    fact: Fact
    rule: Literal["cap", "superseded", "revoked", "answered", "done", "unsupported", "expired", "removed"]
    reason: str


@dataclass(frozen=True, slots=True)
class Revised:
    """A change to the items of the summary or the memory."""

    kind: ClassVar[str] = "revised"
    section: Literal["summary", "memory"]
    added: tuple[Fact, ...] = ()
    changed: tuple[tuple[Fact, Fact], ...] = ()
    """Pairs of the old item and the one that took its place."""
    dropped: tuple[Dropped, ...] = ()


@dataclass(frozen=True, slots=True)
class Compressed:
    """A span of messages was folded into the summary. A `Revised` event beside it lists the items."""

    kind: ClassVar[str] = "compressed"
    trigger: str
    reason: str
    messages: tuple[int, ...]
    source_tokens: int
    """The span."""
    tokens_before: int
    """The summary."""
    tokens_after: int
    required: int = 0
    """Live class A statements and key values in the span."""
    retained: int = 0
    """How many of those the summary or the memory now holds."""
    restored: tuple[Fact, ...] = ()
    """Items that a model left out, put back in their original words."""
    author: Literal["extractive", "model"] = "extractive"
    fallback: str = ""
    """Why the extractive summary stands in for a model's."""
    extractive: Digest | None = None
    """Beside a model's summary, what the extractive summariser made of the same span."""
    model_tokens: int = 0
    """Sent to and received from the summariser."""


class Lifetimes(NamedTuple):
    """What each lifetime holds."""

    persistent: tuple[Fact, ...]
    window: tuple[int, ...]
    summary: tuple[Fact, ...]
    scratch: tuple[int, ...]
    notes: tuple[str, ...]
    parked: int
    """How many topics are parked."""


@dataclass(frozen=True, slots=True)
class Switched:
    """A change of mode, topic or stage, or a rollback."""

    kind: ClassVar[str] = "switched"
    trigger: str
    """Either "search" or "tool" where the engine chose a mode, otherwise the command or the failure."""
    source: str
    target: str
    reason: str
    version: int
    rolled_back: bool = False
    before: Lifetimes | None = None
    after: Lifetimes | None = None


@dataclass(frozen=True, slots=True)
class Notice:
    """Something that did not go as the settings intend."""

    kind: ClassVar[str] = "warning"
    code: str
    reason: str
    messages: tuple[int, ...] = ()


@dataclass(frozen=True, slots=True)
class Reminded:
    """Standing rules were repeated beside the task."""

    kind: ClassVar[str] = "reminded"
    rules: tuple[Fact, ...]
    reason: str


Event: TypeAlias = Evicted | Restored | Clipped | Revised | Compressed | Switched | Notice | Reminded


class Prefix(NamedTuple):
    """How much of a request repeats the start of the one before."""

    tokens: int = 0
    cause: str = ""
    """What changed first, or empty when the request only grew."""
    billed_again: int = 0
    """Tokens after that change which the request before also held."""


@dataclass(frozen=True, slots=True)
class Trace:
    turn: int
    """From 1."""
    message: int
    """The message that caused the turn."""
    time: datetime
    mode: Mode
    mode_reason: str
    budget: Budget
    slots: tuple[Slot, ...]
    """The log's messages in the request, in order, the task among them."""
    memory: Digest = field(default_factory=Digest)
    summary: Digest = field(default_factory=Digest)
    """As sent, which is less than `full_summary` on a turn where it lends its room."""
    full_summary: Digest = field(default_factory=Digest)
    retrieval: Retrieval = field(default_factory=Retrieval)
    knowledge: Retrieval = field(default_factory=Retrieval)
    events: tuple[Event, ...] = ()
    prefix: Prefix = field(default_factory=Prefix)
    version: int = 0
    """Of the state; each switch raises it."""
    stage: str = ""
    fill: float = 0.0
    """Recent turns, as a share of their allowance."""
    inferred: bool = False
    """Worked out from a request that another application built."""


@dataclass(frozen=True, slots=True)
class Turn:
    request: Json
    """`messages`, and `tools` if there are any: the keyword arguments of an OpenAI chat call."""
    trace: Trace

    def to_json(self) -> Json:
        trace = self.trace
        events = [{"kind": event.kind, **_plain(event)} for event in trace.events]
        for section, found in (("retrieved", trace.retrieval), ("knowledge", trace.knowledge)):
            if found.hits:
                events.append({"kind": section, "reason": found.reason, "hits": _plain(found.hits)})
        return {
            "turn": trace.turn,
            "request": self.request,
            "tokens": dict(trace.budget.used),
            "events": events,
            "summary": trace.full_summary.to_json(),
            "memory": _plain(trace.memory.items),
            "mode": trace.mode,
        }


def _plain(value: Any) -> Any:
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, Fact | Digest):
        return value.to_json()
    if is_dataclass(value):
        return {item.name: _plain(getattr(value, item.name)) for item in fields(value)}
    if hasattr(value, "_asdict"):
        return _plain(value._asdict())
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    return [_plain(item) for item in value]
