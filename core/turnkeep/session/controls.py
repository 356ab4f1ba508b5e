"""The commands that an application or a user can give the engine. Each takes effect from the next turn."""

from abc import ABC, abstractmethod
from datetime import datetime
from typing import Literal, get_args

from turnkeep.entries import Command, Entry
from turnkeep.errors import InputError
from turnkeep.facts import Grade
from turnkeep.messages import Message
from turnkeep.trace import Mode


class Controls(ABC):
    """A message is named by its place in `messages`, where -1 is the last."""

    @abstractmethod
    def append(self, *entries: Entry) -> None: ...

    @property
    @abstractmethod
    def messages(self) -> list[Message]: ...

    def pin(self, message: int) -> None:
        """Keep a message in the window, or bring it back."""
        self.append(Command("pin", message=self._message_id(message)))

    def unpin(self, message: int) -> None:
        self.append(Command("unpin", message=self._message_id(message)))

    def set_class(self, message: int, grade: Grade) -> None:
        self.append(Command("set_class", _one_of(grade, get_args(Grade)), message=self._message_id(message)))

    def remember(self, text: str, *, priority: int = 0, expires: datetime | None = None) -> None:
        """Add an item to persistent memory. A higher priority keeps it longer when memory is full."""
        when = expires and (expires if expires.tzinfo else expires.astimezone())
        self.append(Command("remember", text, priority=priority, expires=when))

    def forget(self, text: str) -> None:
        """Remove the memory item with these words. They stay in the log."""
        self.append(Command("forget", text))

    def note(self, text: str, *, tag: str = "") -> None:
        """Send a line beside the task until the model has answered."""
        self.append(Command("note", text, tag))

    def set_stage(self, name: str, instructions: str = "") -> None:
        """Clear notes and tool results, and add this stage's instructions to the system prompt."""
        self.append(Command("set_stage", instructions, name))

    def set_mode(self, mode: Mode | Literal["auto", "context"]) -> None:
        self.append(Command("set_mode", _one_of(mode, (*get_args(Mode), "auto", "context"))))

    def close_task(self) -> None:
        """Release the tool results in scratch. They stay retrievable."""
        self.append(Command("close_task"))

    def compress(self) -> None:
        self.append(Command("compress"))

    def change_topic(self) -> None:
        """Park the window."""
        self.append(Command("change_topic"))

    def go_back(self) -> None:
        """Restore the window that was parked last."""
        self.append(Command("go_back"))

    def start_over(self) -> None:
        """Clear the window and the summary, and keep memory."""
        self.append(Command("start_over"))

    def undo(self) -> None:
        """Take back the latest switch."""
        self.append(Command("undo"))

    def roll_back(self) -> None:
        """Say that the model's output was malformed, so that ephemeral state goes back to before it."""
        self.append(Command("rollback"))

    def _message_id(self, message: int) -> int:
        count = len(self.messages)
        if not -count <= message < count:
            raise InputError(f"There is no message {message}: the session has {count:,}, numbered from 0.")
        return message % count


def _one_of(value: str, allowed: tuple[str, ...]) -> str:
    if value not in allowed:
        raise InputError(f"{value!r} is not one of {', '.join(allowed)}.")
    return value
