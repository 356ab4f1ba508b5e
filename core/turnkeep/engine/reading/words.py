"""The words of a text that name something, for telling whether two statements are about the same thing."""

import functools
import re
from collections.abc import Iterator

import Stemmer

from turnkeep.engine.reading.cues import HAN, fold, table

_WORD = re.compile(r"[\u3400-\u9fff]+|[^\W\u3400-\u9fff]+")
# With no cache the stemmer holds no text, and one call is atomic.
_stem = Stemmer.Stemmer("english", 0).stemWord


@functools.cache
def listed(name: str) -> frozenset[str]:
    """A list of words.toml, as written and stemmed."""
    words = table("words")[name].split()
    return frozenset([*words, *(map(_stem, words) if name != "empty" else ())])


def located(folded: str) -> Iterator[tuple[str, int, int]]:
    """Each stem or Chinese word that is not an empty one, with its start and end."""
    empty = listed("empty")
    for run in _WORD.finditer(folded):
        if (word := run[0]) in empty:
            continue
        if word.isascii() or not HAN.match(word):
            yield _stem(word), run.start(), run.end()
            continue
        import rjieba  # Its dictionary takes a while to load, and English never needs it.

        for part, start, end in rjieba.tokenize(word):
            if part not in empty:
                yield part, run.start() + start, run.start() + end


def terms(folded: str) -> frozenset[str]:
    return frozenset([term for term, _, _ in located(folded)])


def naming(found: frozenset[str]) -> frozenset[str]:
    """Without words such as "price", which fit anything."""
    return found - listed("attributes")


def width(text: str) -> int:
    """Length in Latin letters, of which a Chinese character says as much as three."""
    return len(text) if text.isascii() else len(text.encode())


def phrase(text: str, most: int) -> str:
    """From the first word that names something to the last that ends within a width of `most`."""
    words = [word for word in located(fold(text[:300])) if word[0] not in listed("attributes")]
    if not words:
        return ""
    start = words[0][1]
    end = max((end for _, _, end in words if width(text[start:end]) <= most), default=start)
    if (bracket := max(text.rfind("(", start, end), text.rfind("（", start, end))) > start:
        closed = re.search("[)）]", text[bracket : end + 1])
        end = max(end, bracket + closed.end()) if closed else bracket
    return text[start:end].strip()
