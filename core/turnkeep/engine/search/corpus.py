"""What history and documents have in common: sources made of passages, matched by keywords and by vectors."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from turnkeep.engine.search.arrays import Column, Ids, Scores, best_by
from turnkeep.engine.search.keywords import KeywordIndex
from turnkeep.engine.search.vectors import Vectors

_UNKNOWN_SHARE = 0.3
"""How much a query term that occurs nowhere counts against every match."""


class Probe(NamedTuple):
    """A query, as a corpus needs it."""

    terms: Sequence[str]
    vector: Scores | None = None
    vectors: Vectors | None = None
    """The corpus's own, from the same embedder."""


class Match(NamedTuple):
    """How well each source matches, by its best passage: about 0 for not at all, and 1 for fully."""

    keyword: Scores
    vector: Scores
    terms: Ids
    """With `sources` and `scores`: each match of one term in one passage, on the scale of `keyword`."""
    sources: Ids
    scores: Scores
    idf: Scores


class Corpus:
    def __init__(self) -> None:
        self.passages: list[str] = []
        self.keywords = KeywordIndex()
        self._starts = [0]
        self._sources = Column(np.intp)

    def __len__(self) -> int:
        return len(self._starts) - 1

    def add(self, passages: Sequence[str], terms: Sequence[Sequence[str]]) -> None:
        self._sources.extend([len(self)] * len(passages))
        self.passages += passages
        self.keywords.extend(terms)
        self._starts.append(len(self.passages))

    def span(self, source: int) -> range:
        return range(self._starts[source], self._starts[source + 1])

    def match(self, probe: Probe, count: int) -> Match:
        """Match the first `count` sources, as if there were no others."""
        size = self._starts[count]
        owners = self._sources.first(size)
        found = self.keywords.matches(probe.terms, size)
        sources = owners[found.documents]
        totals = np.bincount(found.documents, found.scores)[found.documents].astype(np.float32)
        # Between the best match there is and the best there could be: the first alone would make any best hit strong.
        scale = np.float32(
            np.sqrt(totals.max(initial=1e-6) * (found.idf.sum() + _UNKNOWN_SHARE * found.unknown + 1e-6))
        )
        vector = np.zeros(count, np.float32)
        if probe.vectors and probe.vector is not None:
            passages, similarities = probe.vectors.similarities(probe.vector, size)
            vector = best_by(owners[passages], similarities, count)
        return Match(
            best_by(sources, totals / scale, count), vector, found.terms, sources, found.scores / scale, found.idf
        )

    def within(self, probe: Probe, source: int, count: int) -> Scores:
        """Score the passages of one source against each other."""
        span, size = self.span(source), self._starts[count]
        scores = self.keywords.among(probe.terms, span, size)
        scores /= max(float(scores.max()), 1e-6)
        if probe.vectors and probe.vector is not None:
            passages, similarities = probe.vectors.similarities(probe.vector, size, span)
            scores += best_by(passages - span.start, similarities, len(span))
        return scores
