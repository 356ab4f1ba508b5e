"""A conversation that a file holds, before it is read."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from turnkeep.entries import Conversation
from turnkeep.logs.collector import Collector
from turnkeep.messages import well_formed

_TITLE_CHARACTERS = 80


@dataclass(frozen=True, slots=True)
class Listing:
    title: str
    count: int
    """Messages as the file holds them. Reading may merge some, or leave some out."""


class Found(NamedTuple):
    format: str
    title: str
    size: int
    read: Callable[[Collector], None] | Conversation
    """How to read it, or the conversation itself where it is one of our own exports, which stays as it is."""


def as_title(text: str) -> str:
    line = " ".join(text.lstrip()[: 4 * _TITLE_CHARACTERS].split())
    return well_formed(line if len(line) <= _TITLE_CHARACTERS else line[: _TITLE_CHARACTERS - 1].rstrip() + "…")
