"""Reading messages once, under any settings: their class, their statements and what they ask of the engine."""

from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from turnkeep.entries import Command
from turnkeep.facts import Ending, Fact, Grade
from turnkeep.messages import Message


@dataclass(frozen=True, slots=True)
class Reading:
    grade: Grade = "C"
    cue: str = ""
    """What decided the class."""
    bare: bool = False
    """A repeat, a bare acknowledgement, or a short routine reply to one."""
    topics: frozenset[str] = frozenset()
    """Which values of the `promote` setting would make it class A."""
    command: Command | None = None
    """The command that a user's whole message is."""
    closes_task: str = ""
    """Why a user's message closes the open tool task, such as "the user moved on"; empty if it does not."""
    refers_back: str = ""
    """The words with which a user's message points at earlier conversation."""
    corrects: bool = False
    """A user's message corrects the assistant."""
    failed: bool = False
    """A tool result that reports an error."""


class Chain(NamedTuple):
    """The other records of the things whose values a message states."""

    related: tuple[int, ...] = ()
    """Messages with their other values, corrections and qualifiers, newest first."""
    superseded_by: int | None = None
    """The message with the current value, if this one's is stale."""


class Ledger:
    """Append-only. A reading depends on earlier messages alone, and every look-up is limited to ids below `upto`."""

    def __init__(self) -> None:
        self.readings: list[Reading] = []

    def add(self, message: Message, time: datetime) -> None:
        self.readings.append(Reading(failed=message.failed))

    def pop(self) -> None:
        """Take back the last message, which was a user's."""
        self.readings.pop()

    def stated(self, message: int) -> tuple[Fact, ...]:
        return ()

    def ending(self, fact: Fact, upto: int) -> Ending | None:
        return None

    def live(self, upto: int) -> list[Fact]:
        """The rules and key values stated so far that have not ended."""
        return []

    def chain(self, message: int, upto: int) -> Chain:
        return Chain()
