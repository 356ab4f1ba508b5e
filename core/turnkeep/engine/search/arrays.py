"""Arrays that grow at the end. What they already hold never changes, so a prefix is the index as it once was."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

Scores: TypeAlias = NDArray[np.float32]
Ids: TypeAlias = NDArray[np.intp]


class Column:
    def __init__(self, dtype: DTypeLike) -> None:
        self._data: NDArray[Any] = np.zeros(0, dtype)
        self._size = 0

    def __len__(self) -> int:
        return self._size

    def extend(self, values: ArrayLike) -> None:
        new = np.asarray(values, self._data.dtype)
        if not len(new):
            return
        size = self._size + len(new)
        if size > len(self._data):
            grown = np.empty((size + size // 4 + 64, *new.shape[1:]), new.dtype)
            if self._size:
                grown[: self._size] = self._data[: self._size]
            self._data = grown
        self._data[self._size : size] = new
        self._size = size

    def first(self, count: int) -> NDArray[Any]:
        return self._data[: min(count, self._size)]


def best_by(owners: Ids, values: Scores, count: int) -> Scores:
    """For each of `count` owners, the highest of its values, and at least 0."""
    best = np.zeros(count, np.float32)
    np.maximum.at(best, owners, values)
    return best


def top(scores: Scores, count: int) -> Ids:
    """The positions of the highest scores above 0, best first. Among equals the later one wins."""
    least = np.partition(scores, -count)[-count] if 0 < count < len(scores) else 0
    chosen = np.flatnonzero(scores >= least if least > 0 else scores > 0)
    return chosen[np.argsort(scores[chosen], kind="stable")[::-1][:count]]
