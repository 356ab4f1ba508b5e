"""What a log says about the calls made for each turn: requests, failures, and the settings then."""

from collections.abc import Sequence
from typing import NamedTuple

from turnkeep.archive import restore_settings
from turnkeep.entries import Entry, Failure, Recorded, SettingsChange, Setup
from turnkeep.messages import Message
from turnkeep.settings import Settings


class Attempt(NamedTuple):
    recorded: Recorded
    position: int
    """Its place among the entries."""
    messages: int
    """How many messages came before it."""
    settings: Settings
    system: str
    """The system prompt that the log knew of."""
    examples: tuple[Message, ...]


class Calls:
    """Everything between two replies. A message that got no reply belongs to the turn that follows it."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.attempts: list[Attempt] = []
        self.failures: list[str] = []

    def sent(self, cause: int) -> Attempt | None:
        """The last attempt, if it was made for this message and not for one that it followed."""
        return self.attempts[-1] if self.attempts and self.attempts[-1].messages > cause else None


class CallIndex:
    """Follows a log as it grows."""

    def __init__(self) -> None:
        self.settings = Settings()
        self.any_recorded = False
        self._by_message: list[Calls] = []
        self._open = Calls(self.settings)
        self._system = ""
        self._examples: tuple[Message, ...] = ()
        self._read = 0

    def of(self, cause: int) -> Calls:
        """A question that is only being tried is not in the log, and has no calls."""
        return self._by_message[cause] if cause < len(self._by_message) else Calls(self.settings)

    def catch_up(self, entries: Sequence[Entry]) -> None:
        for position, entry in enumerate(entries[self._read :], self._read):
            self._take(position, entry)
            self._read = position + 1

    def _take(self, position: int, entry: Entry) -> None:
        asked = bool(self._by_message) and self._by_message[-1] is self._open
        match entry:
            case Message():
                self._by_message.append(self._open)
                if entry.role == "assistant":
                    self._open = Calls(self.settings)
                elif entry.role == "system" and not self._system:
                    self._system = entry.text
            case Recorded() if asked:
                self.any_recorded = True
                known = len(self._by_message), self.settings, self._system, self._examples
                self._open.attempts.append(Attempt(entry, position, *known))
            case Failure() if asked:
                self._open.failures.append(entry.cause)
            case SettingsChange():
                self.settings = self._open.settings = restore_settings(entry.values)
            case Setup():
                self._system = self._system if entry.system is None else entry.system
                self._examples = self._examples if entry.examples is None else entry.examples
