"""The vectors of a corpus under one embedder. Like keyword search, a comparison sees only a prefix."""

from collections.abc import Sequence

import numpy as np

from turnkeep.engine.search.arrays import Column, Ids, Scores

_BLOCK = 64
_CAUTION = 16
"""The centre is drawn towards zero as if by this many more rows, since a few rows say little about what is usual."""


class Vectors:
    def __init__(self) -> None:
        self.sources = 0
        """How many messages or chunks have their vectors here."""
        self._rows = Column(np.float32)
        self._passages = Column(np.intp)
        self._block_sums: list[Scores] = []
        self._centred: tuple[int, Scores, Column] | None = None

    def extend(self, rows: Scores, passages: Sequence[int], sources: int) -> None:
        self._rows.extend(rows)
        self._passages.extend(passages)
        self.sources = sources
        for stop in range((len(self._block_sums) + 1) * _BLOCK, len(self._rows) + 1, _BLOCK):
            block = self._rows.first(stop)[-_BLOCK:].sum(axis=0)
            self._block_sums.append(block + self._block_sums[-1] if self._block_sums else block)

    def similarities(self, query: Scores, size: int, among: range | None = None) -> tuple[Ids, Scores]:
        """For each row of the first `size` passages, its passage and its cosine with the query.

        Both are measured from the centre of those rows. That takes out what a whole conversation has in common,
        and puts different embedders on about one scale.
        """
        passages = self._passages.first(len(self._passages))
        count = int(np.searchsorted(passages, size))
        if not count:
            return passages[:0], np.zeros(0, np.float32)
        centre, lengths = self._centre(count)
        start, stop = np.searchsorted(passages, (among.start, among.stop)) if among else (0, count)
        direction = query - centre
        direction /= max(float(np.linalg.norm(direction)), 1e-6)
        # Row by row: a matrix product would wake BLAS threads, which then spin and slow the embedder down.
        products = np.vecdot(self._rows.first(stop)[start:], direction)
        return passages[start:stop], (products - centre @ direction) / lengths[start:stop]

    def _centre(self, count: int) -> tuple[Scores, Scores]:
        """The centre of the first `count` rows, and each row's distance from it. It moves once in a block of rows."""
        rows, centred = self._rows.first(count), count // _BLOCK * _BLOCK or count
        if self._centred is None or self._centred[0] != centred:
            total = self._block_sums[count // _BLOCK - 1] if count >= _BLOCK else rows.sum(axis=0)
            self._centred = (centred, total / np.float32(centred + _CAUTION), Column(np.float32))
        _, centre, lengths = self._centred
        lengths.extend(np.sqrt(np.maximum(1 - 2 * np.vecdot(rows[len(lengths) :], centre) + centre @ centre, 1e-6)))
        return centre, lengths.first(count)


def blend(rows: Scores, texts: Sequence[str]) -> Scores:
    """One unit vector for a text, from those of its fragments. Longer ones count for more."""
    total: Scores = np.sqrt([len(text) for text in texts], dtype=np.float32) @ rows
    return total / np.float32(max(float(np.linalg.norm(total)), 1e-6))
