"""Text that an application added to a request, and a guess at what it is for."""

import functools
import re
import tomllib
from collections.abc import Collection, Iterator, Sequence
from importlib import resources
from typing import NamedTuple, cast

from turnkeep.messages import Message
from turnkeep.trace import Section

_TAGGED = re.compile(r"^<(memory|summary|retrieved|knowledge)>$", re.MULTILINE)
_SENTENCE_END = re.compile(r"[.!?](?=\s|$)|[。！？\n]")
_HEADING_CHARACTERS = 200
_QUOTE_BYTES = 30
"""A shorter sentence could repeat by chance. In UTF-8, this is about six English words or ten Chinese characters."""


class Addition(NamedTuple):
    section: Section
    text: str
    why: str
    """The evidence for its section."""
    quotes: tuple[tuple[int, str], ...] = ()
    """Messages that are missing from the request, each with its words that this text repeats."""
    tokens: int = 0


class Quotes:
    """The sentences of a log, by their ends: a quotation often has a speaker or a bullet in front."""

    def __init__(self, messages: Sequence[Message]) -> None:
        self._messages, self._indexed = messages, 0
        self._first: dict[bytes, int] = {}

    def found_in(self, text: str, upto: int, present: Collection[int]) -> tuple[tuple[int, str], ...]:
        for id in range(self._indexed, upto):
            for end, _ in _sentences(self._messages[id].text) if self._messages[id].role != "system" else ():
                self._first.setdefault(end, id)
        self._indexed = max(self._indexed, upto)
        found: dict[int, list[str]] = {}
        for end, sentence in _sentences(text):
            if (id := self._first.get(end, upto)) < upto and id not in present:
                found.setdefault(id, []).append(sentence)
        return tuple((id, " ".join(sentences)) for id, sentences in found.items())


def _sentences(text: str) -> Iterator[tuple[bytes, str]]:
    for sentence in map(str.strip, _SENTENCE_END.split(text)):
        if len(end := sentence.encode()[-_QUOTE_BYTES:]) == _QUOTE_BYTES:
            yield end, sentence


def blocks(text: str) -> Iterator[tuple[Section | None, str]]:
    """The text's tagged blocks, each with the section that its tag names, and then the rest."""
    rest, at = "", 0
    while (opened := _TAGGED.search(text, at)) and (close := text.find(f"</{opened[1]}>", opened.end())) > 0:
        rest, at = rest + text[at : opened.start()], close + len(opened[1]) + 3
        yield cast(Section, opened[1]), text[opened.start() : at]
    if rest := (rest + text[at:]).strip():
        yield None, rest


def identify(text: str, quotes: tuple[tuple[int, str], ...], otherwise: tuple[Section, str]) -> Addition:
    cue = _cues().search(text[:_HEADING_CHARACTERS])
    if cue and not (quotes and cue.lastgroup == "knowledge"):
        return Addition(cast(Section, cue.lastgroup), text, f"it opens with “{cue[0]}”", quotes)
    if quotes:
        return Addition("retrieved", text, "it repeats words from messages that the request lacks", quotes)
    return Addition(otherwise[0], text, otherwise[1])


@functools.cache
def _cues() -> re.Pattern[str]:
    lists = tomllib.loads(resources.files(__package__).joinpath("cues.toml").read_text("utf-8"))
    groups = (f"(?P<{section}>{'|'.join(map(re.escape, words))})" for section, words in lists.items())
    return re.compile("|".join(groups), re.IGNORECASE)
