"""What a session's append-only log holds. Everything else is worked out from these."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal, TypeAlias

from turnkeep.messages import Json, Message, mend


@dataclass(frozen=True, slots=True)
class Document:
    """One version of a knowledge document."""

    name: str
    text: str
    tags: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        mend(self, "name", "text")


@dataclass(frozen=True, slots=True)
class Setup:
    """What the application supplies, from here on. A field that is None stays as it was."""

    system: str | None = None
    """Replaces the system prompt, earlier system messages included."""
    tools: tuple[Json, ...] | None = None
    """Definitions in OpenAI chat form."""
    examples: tuple[Message, ...] | None = None
    """Few-shot user and assistant messages."""
    documents: tuple[Document, ...] | None = None
    shared: tuple[str, ...] | None = None
    """The global scope: statements that are sent with memory, and that no session can change."""

    def __post_init__(self) -> None:
        mend(self, "system")


@dataclass(frozen=True, slots=True)
class SettingsChange:
    """The settings that live turns use from here on, as `Settings.model_dump(mode="json")` gives them."""

    values: Mapping[str, Any]


CommandKind: TypeAlias = Literal[
    "change_topic",  # park the window
    "go_back",  # restore the parked window
    "start_over",  # clear the window and the summary, and keep memory
    "undo",  # take back the latest switch
    "compress",
    "overflow",  # the provider refused the request as too long
    "rollback",  # the model's output was malformed
    "drift",  # a reply broke a rule, such as by a bad citation
    "close_task",  # release the tool results in scratch
    "set_mode",  # text: a mode, "auto" to let the engine choose, or "context" to leave plain mode
    "set_stage",  # label: the stage; text: its instructions
    "note",  # text: an ephemeral item, dropped once answered; label: its tag
    "pin",  # message
    "unpin",  # message
    "set_class",  # message; text: A, B or C; label: who decided ("model"), or empty for the user
    "remember",  # text, priority, expires
    "forget",  # text: the memory item's words
]


@dataclass(frozen=True, slots=True)
class Command:
    """Something that the user or the application asked the engine to do before the next turn."""

    kind: CommandKind
    text: str = ""
    label: str = ""
    message: int | None = None
    priority: int = 0
    expires: datetime | None = None

    def __post_init__(self) -> None:
        mend(self, "text", "label")


@dataclass(frozen=True, slots=True)
class Recorded:
    """A request that was really sent. It follows the message that caused its turn; a later one is a retry."""

    request: Json
    """In OpenAI chat form."""
    source: str = "turnkeep"
    """Who built it: "turnkeep" for this engine, otherwise "proxy", "client" or a log format."""


@dataclass(frozen=True, slots=True)
class Failure:
    """An attempt at a turn that got no reply."""

    cause: str


Entry: TypeAlias = Message | Setup | SettingsChange | Command | Recorded | Failure


@dataclass(frozen=True, slots=True)
class Conversation:
    """A log that was read from a file."""

    entries: tuple[Entry, ...]
    title: str = ""
    format: str = ""
    left_out: Mapping[str, int] = field(default_factory=dict)
    """How many items of each kind the reader did not keep."""

    @property
    def messages(self) -> list[Message]:
        return [entry for entry in self.entries if isinstance(entry, Message)]
