"""Whether the passages and chunks that a request carried were used, going by the replies' citations and words."""

import functools
import itertools
import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple, TypeVar

from turnkeep.engine.search.citations import check_citations
from turnkeep.engine.search.words import fold, query_terms
from turnkeep.messages import Message
from turnkeep.trace import Hit, Section, Trace

_T = TypeVar("_T")

MOST_JUDGED = 300
"""User messages. A longer session is sampled."""
_SHARED_TERMS = 2
"""A reply uses a passage when they share so many terms, or one where it has only two, or a long number."""
_VALUE = re.compile(r"\d{3}")
_READ_CHARS = 4000
_NEXT_PASSAGE = re.compile(r"\n\s*\n|\n(?=\s*(?:\[\d+\]|[-*•]\s|\d+[.)]\s))")
_SHORTEST_PASSAGE_BYTES = 40


class Use(NamedTuple):
    """One passage in one request."""

    turn: int
    section: Section
    hit: Hit
    terms: frozenset[str]
    on_topic: bool
    """It shares a term with the user's message."""
    used: bool


def uses(answered: Sequence[tuple[Trace, Message]], messages: Sequence[Message]) -> list[Use]:
    """A passage stays through a tool loop, so it is judged on all the replies to its user message."""
    terms = functools.cache(lambda text: frozenset(query_terms(fold(text[:_READ_CHARS]))))
    loops = [(task, list(loop)) for task, loop in itertools.groupby(answered, lambda pair: _task(pair[0]))]
    loops = [(task, loop) for task, loop in loops if any(t.retrieval.sources or t.knowledge.sources for t, _ in loop)]
    return [
        use
        for task, loop in evenly(loops, MOST_JUDGED)
        for use in _judge(loop, terms("" if task is None else messages[task].text), terms)
    ]


def evenly(items: Sequence[_T], most: int) -> list[_T]:
    count = min(len(items), most)
    return [items[at * len(items) // count] for at in range(count)]


def chunk_numbers(trace: Trace) -> Sequence[int]:
    """Those that a reply may cite. Another application's are read from its own text."""
    return check_citations("".join(trace.knowledge.lines), ()).cited if trace.inferred else trace.knowledge.sources


def _judge(
    loop: Sequence[tuple[Trace, Message]], asked: frozenset[str], terms: Callable[[str], frozenset[str]]
) -> Iterator[Use]:
    said = "\n".join(reply.full_text for _, reply in loop)
    fresh, cited = terms(said) - asked, check_citations(said, ()).cited
    for trace, _ in loop:
        for section, hit in _passages(trace):
            shared = (own := terms(hit.text)) & fresh
            overlaps = len(shared) >= min(_SHARED_TERMS, max(1, len(own) - 1)) or any(map(_VALUE.search, shared))
            used = overlaps or (section == "knowledge" and hit.source in cited)
            yield Use(trace.turn, section, hit, own, not own.isdisjoint(asked), used)


def _passages(trace: Trace) -> Iterator[tuple[Section, Hit]]:
    for hit in trace.retrieval.hits:
        yield "retrieved", hit
    for hit in trace.knowledge.hits:
        for passage in _split(hit) if trace.inferred else [hit]:
            yield "knowledge", passage


def _split(block: Hit) -> Iterator[Hit]:
    """Another application's reference text is one block, in which blank lines, numbers or bullets part the chunks."""
    for text in _NEXT_PASSAGE.split(block.text):
        if len(text.encode()) >= _SHORTEST_PASSAGE_BYTES and not text.rstrip().endswith((":", "：")):
            number = next(iter(check_citations(text, ()).cited), -1)
            yield block._replace(source=number, text=text.strip(), tokens=block.tokens * len(text) // len(block.text))


def _task(trace: Trace) -> int | None:
    return next((slot.message for slot in reversed(trace.slots) if slot.section == "task"), None)
