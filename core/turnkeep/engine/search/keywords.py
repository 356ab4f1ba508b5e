"""BM25 over a corpus that grows. A search names a prefix of the corpus, and its statistics come from that alone."""

import math
from array import array
from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from rank_bm25 import BM25Okapi

from turnkeep.engine.search.arrays import Column, Ids, Scores

_MOST_TERMS = 32
"""A longer query keeps its rarest terms."""


class Matches(NamedTuple):
    """One entry for each pair of a query term and a document that holds it."""

    terms: Ids
    documents: Ids
    scores: Scores
    idf: Scores
    """Of each term that occurs, rarest first."""
    unknown: float
    """The idf of the terms that occur nowhere, added up."""


class KeywordIndex(BM25Okapi):  # type: ignore[misc]
    """Appends without a rebuild, has an idf that is never negative, and scores only the documents that match."""

    def __init__(self) -> None:
        self._postings: dict[str, tuple[array[int], array[int]]] = {}
        self._lengths = Column(np.float32)
        self._total_lengths = [0]
        super().__init__([], k1=1.2, b=0.5)

    def _initialize(self, corpus: Sequence[Sequence[str]]) -> None:
        self._lengths.extend([len(document) for document in corpus])
        for document in corpus:
            counts = Counter(document)
            for term, count in counts.items():
                if (posting := self._postings.get(term)) is None:
                    posting = self._postings[term] = (array("i"), array("i"))
                posting[0].append(self.corpus_size)
                posting[1].append(count)
            self._total_lengths.append(self._total_lengths[-1] + len(document))
            self.corpus_size += 1

    def _calc_idf(self, nd: None) -> None:
        """Nothing is worked out ahead, since the idf depends on the prefix searched."""

    def extend(self, documents: Sequence[Sequence[str]]) -> None:
        self._initialize(documents)

    def frequency(self, term: str, size: int) -> int:
        """How many of the first `size` documents hold the term."""
        return bisect_left(self._postings[term][0], size) if term in self._postings else 0

    def matches(self, query: Sequence[str], size: int) -> Matches:
        counted = [(self.frequency(term, size), term) for term in query]
        held = sorted(pair for pair in counted if pair[0])[:_MOST_TERMS]
        unknown = min(_MOST_TERMS, sum(not count for count, _ in counted)) * _idf(0, size)
        documents, counts = (
            np.frombuffer(b"".join([self._postings[term][column][:count] for count, term in held]), np.intc)
            for column in (0, 1)
        )
        idf = np.array([_idf(count, size) for count, _ in held], np.float32)
        terms = np.repeat(np.arange(len(held)), [count for count, _ in held])
        relative = self._lengths.first(size)[documents] / self._average_length(size)
        saturated = counts * (self.k1 + 1) / (counts + self.k1 * (1 - self.b + self.b * relative))
        scores = (idf[terms] * saturated).astype(np.float32)
        return Matches(terms, documents.astype(np.intp), scores, idf, unknown)

    def among(self, query: Sequence[str], documents: range, size: int) -> Scores:
        """Score a run of documents against each other, such as the passages of one message."""
        view = BM25Okapi.__new__(BM25Okapi)
        view.k1, view.b, view.avgdl, view.corpus_size = self.k1, self.b, self._average_length(size), len(documents)
        view.doc_len = self._lengths.first(size)[documents.start : documents.stop]
        view.doc_freqs, view.idf = [{} for _ in documents], {}
        for term in query:
            start, stop = self.frequency(term, documents.start), self.frequency(term, documents.stop)
            if start < stop:
                view.idf[term] = _idf(self.frequency(term, size), size)
                for document, count in zip(*(column[start:stop] for column in self._postings[term]), strict=True):
                    view.doc_freqs[document - documents.start][term] = count
        return np.asarray(view.get_scores(list(view.idf)), np.float32)

    def _average_length(self, size: int) -> float:
        return max(1, self._total_lengths[size]) / max(1, size)


def _idf(frequency: int, size: int) -> float:
    return math.log1p((size - frequency + 0.5) / (frequency + 0.5))
