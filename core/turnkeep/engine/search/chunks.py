"""Cutting documents into numbered chunks. Each has a topic: the heading that it stands under, or its document's."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from turnkeep.engine.search import passages
from turnkeep.entries import Document

_FENCE_OR_HEADING = re.compile(r"^```(?s:.*?)(?:^```|\Z)|^#{1,6}[ \t]+(?P<title>\S.*)", re.MULTILINE)


class Chunk(NamedTuple):
    number: int
    """From 1, across the documents in their order. A reply cites it."""
    document: str
    text: str
    topic: str
    tags: tuple[str, ...]
    """The document's tags, and the heading."""

    @property
    def label(self) -> str:
        return self.document if self.topic == self.document else f"{self.document}, {self.topic}"


def cut_documents(documents: Sequence[Document], most_chars: int) -> list[Chunk]:
    chunks: list[Chunk] = []
    for document in documents:
        for heading, section in _sections(document.text):
            tags = (*document.tags, heading) if heading else document.tags
            topic = heading or next(iter(document.tags), document.name)
            for text in filter(None, map(str.strip, passages.packed(passages.sentences(section), most_chars, len))):
                chunks.append(Chunk(len(chunks) + 1, document.name, text, topic, tags))
    return chunks


def _sections(text: str) -> Iterator[tuple[str, str]]:
    """Each Markdown heading with the text from it to the next. One with nothing under it joins the next section."""
    heading, start, body = "", 0, 0
    for found in _FENCE_OR_HEADING.finditer(text):
        if found["title"]:
            if text[body : found.start()].strip():
                yield heading, text[start : found.start()]
                start = found.start()
            heading, body = found["title"].strip("# \t\r")[:80], found.end()
    yield heading, text[start:]
