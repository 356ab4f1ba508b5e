"""What the engine finds in a conversation: classes of messages, and the statements worth keeping."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal, TypeAlias, get_args

from turnkeep.messages import Json

Grade: TypeAlias = Literal["A", "B", "C"]
"""A message's class. A: instructions and agreed terms. B: decisions, preferences and facts. C: small talk."""

SummaryField: TypeAlias = Literal[
    "goal", "facts", "preferences", "constraints", "open_questions", "todos", "key_data", "current_status"
]
SUMMARY_FIELDS: tuple[SummaryField, ...] = get_args(SummaryField)


@dataclass(frozen=True, slots=True)
class Fact:
    """One statement, in its speaker's own words."""

    id: str
    """Unique within a log, and the same on every replay."""
    field: SummaryField
    text: str
    speaker: str
    sources: tuple[int, ...]
    """Message ids. An item that was added by hand has none."""
    time: datetime
    confirmed: bool = False
    requires_confirmation: bool = False
    values: tuple[str, ...] = ()
    """Amounts, dates, ids, addresses and names, exactly as written."""
    subject: str = ""
    """What the values refer to."""
    supersedes: tuple[str, ...] = ()
    """Ids of the facts that this one replaces."""
    persistent: bool = False
    """A rule, preference or identity that belongs in memory."""
    priority: int = 0
    expires: datetime | None = None

    def to_json(self) -> Json:
        optional = {"values": list(self.values), "subject": self.subject, "supersedes": list(self.supersedes)}
        return {
            "id": self.id,
            "text": self.text,
            "speaker": self.speaker,
            "sources": list(self.sources),
            "timestamp": self.time.isoformat(),
            "confirmed": self.confirmed,
            "requires_confirmation": self.requires_confirmation,
            **{key: value for key, value in optional.items() if value},
        }


@dataclass(frozen=True, slots=True)
class Ending:
    """How a fact stopped being live."""

    how: Literal["superseded", "revoked", "answered", "done"]
    message: int
    successor: Fact | None = None


@dataclass(frozen=True, slots=True)
class Digest:
    """The summary or the memory: its items, and the block that a request carries for them."""

    items: tuple[Fact, ...] = ()
    text: str = ""
    """The whole tagged block, ending in a newline; empty when there is nothing to send."""
    tokens: int = 0

    def to_json(self) -> Json:
        return {name: [item.to_json() for item in self.items if item.field == name] for name in SUMMARY_FIELDS}
