"""A bounded cache that counts its hits."""

from collections import OrderedDict
from collections.abc import Callable, Hashable
from typing import Generic, NamedTuple, TypeVar

Value = TypeVar("Value")


class HitRate(NamedTuple):
    hits: int
    misses: int

    @property
    def share(self) -> float:
        return self.hits / max(1, self.hits + self.misses)


class Cache(Generic[Value]):
    """The least recently used entry goes first."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._values: OrderedDict[Hashable, Value] = OrderedDict()
        self._hits = self._misses = 0

    @property
    def rate(self) -> HitRate:
        return HitRate(self._hits, self._misses)

    def get(self, key: Hashable, make: Callable[[], Value]) -> Value:
        if (value := self._values.get(key)) is not None:
            self._hits += 1
            self._values.move_to_end(key)
            return value
        self._misses += 1
        value = self._values[key] = make()
        if len(self._values) > self._size:
            self._values.popitem(last=False)
        return value
