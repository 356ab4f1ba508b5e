"""A finding, and what to try about it."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal, Self

from turnkeep.analysis.health.texts import TEXTS
from turnkeep.entries import Command, Entry, Setup
from turnkeep.messages import Message

SYMPTOMS: Mapping[str, str] = TEXTS["symptoms"]
"""What a user sees, by id."""
_LEVELS = ("problem", "warning", "note")


@dataclass(frozen=True, slots=True)
class Remedy:
    """Either settings or, where the cause is in what the application supplies, another system prompt or tools."""

    changes: Mapping[str, Any] = field(default_factory=dict)
    setup: Setup | None = None
    about: str = ""
    """What the setup is, in a few words."""

    def rewritten(self, entries: Iterable[Entry]) -> Iterator[Entry]:
        """The log as it would be with this setup from start to end. Messages keep their ids."""
        setup = self.setup or Setup()
        fixed: dict[str, Any] = {
            name: None for name in ("system", "tools", "examples") if getattr(setup, name) is not None
        }
        yield setup
        for entry in entries:
            if isinstance(entry, Setup):
                yield replace(entry, **fixed)
            elif isinstance(entry, Message):
                text = setup.system if entry.role == "system" and setup.system is not None else entry.text
                yield replace(entry, text=text, usage=None)
            elif isinstance(entry, Command):
                yield entry


@dataclass(frozen=True, slots=True)
class Finding:
    code: str
    title: str
    level: Literal["problem", "warning", "note"]
    symptoms: tuple[str, ...]
    advice: str
    detail: str
    """What was seen, with its numbers."""
    turns: tuple[int, ...]
    remedy: Remedy
    past: bool = False
    """It is about replies that are already in the log, so no replay makes it go away."""

    @classmethod
    def of(cls, code: str, turns: Iterable[int], detail: str, remedy: Remedy) -> Self:
        fixed = TEXTS["findings"][code]
        fixed = {**fixed, "symptoms": tuple(fixed["symptoms"])}
        return cls(code, detail=detail, turns=tuple(sorted(set(turns))), remedy=remedy, **fixed)

    @property
    def rank(self) -> int:
        return _LEVELS.index(self.level)


def quoted(text: str) -> str:
    """On one line. It is never cut here, since an export masks only whole values."""
    return f"“{' '.join(text.split())}”"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def rounded_up(tokens: float) -> int:
    return -(-int(tokens) // 100) * 100
