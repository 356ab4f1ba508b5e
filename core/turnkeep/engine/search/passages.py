"""Cutting text into sentences, passages and rows. The pieces of a text always join up to the whole of it."""

import re
from collections.abc import Callable, Iterable, Iterator

import sentencex

SHORT_BYTES = 700
"""A message up to this size is one passage. Bytes follow tokens across scripts better than characters do."""
_PASSAGE_BYTES = 320
_FRAGMENT_BYTES = 24
_ROW_BYTES = 24
# The sentence splitter slows down on very long lines, so it is given them in parts.
_LINE = re.compile(r"[^\n]{1,4000}\n*|\n+")
_RECORD_END = re.compile(r"(?<=[}\]],)(?=\s*[{\[])|(?<=\},)(?=\s*\")")


def size(text: str) -> int:
    return len(text) if text.isascii() else len(text.encode())


def sentences(text: str) -> list[str]:
    found: list[str] = []
    for line in _LINE.findall(text):
        parts = sentencex.segment("en", line)
        found += parts if "".join(parts) == line else [line]
    return found


def fragments(passage: str) -> list[str]:
    """What gets a vector: sentences, with the very short ones joined to the next."""
    return [text for piece in _at_least(sentences(passage), _FRAGMENT_BYTES) if (text := piece.strip())]


def passages(text: str) -> list[str]:
    return [text] if size(text) <= SHORT_BYTES else packed(sentences(text), _PASSAGE_BYTES, size)


def rows(text: str) -> list[str]:
    """The passages of a tool result: its JSON records, or else its lines."""
    if size(text) <= SHORT_BYTES:
        return [text]
    records = _RECORD_END.split(text)
    pieces = _at_least(records if len(records) > 2 else text.splitlines(keepends=True), _ROW_BYTES)
    return [passage for piece in pieces for passage in passages(piece)]


def packed(pieces: Iterable[str], limit: int, measure: Callable[[str], int]) -> list[str]:
    """Join pieces while they stay within `limit`. One that is too large alone is cut, at a space if it has any."""
    found, used = [""], 0
    for part in (part for piece in pieces for part in _within(piece, limit, measure)):
        if used and used + measure(part) > limit:
            found.append("")
            used = 0
        found[-1] += part
        used += measure(part)
    return found


def _within(piece: str, limit: int, measure: Callable[[str], int]) -> Iterator[str]:
    start, step = 0, max(1, limit * len(piece) // max(1, measure(piece)))
    while len(piece) - start > step:
        stop = piece.rfind(" ", start + step // 2, start + step) + 1 or start + step
        yield piece[start:stop]
        start = stop
    yield piece[start:]


def _at_least(pieces: Iterable[str], least: int) -> list[str]:
    found: list[str] = []
    for piece in pieces:
        if found and size(found[-1]) < least:
            found[-1] += piece
        else:
            found.append(piece)
    if len(found) > 1 and size(found[-1]) < least:
        found[-2:] = [found[-2] + found[-1]]
    return found
