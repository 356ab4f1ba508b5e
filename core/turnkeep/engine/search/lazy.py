"""A sequence that is built when first read. A replay makes thousands of traces, and few are ever looked at."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

Item = TypeVar("Item")


class Lazy(Sequence[Item]):
    __slots__ = ("_build", "_items")

    def __init__(self, build: Callable[[], Sequence[Item]]) -> None:
        self._build = build
        self._items: tuple[Item, ...] | None = None

    @property
    def items(self) -> tuple[Item, ...]:
        if self._items is None:
            self._items = tuple(self._build())
        return self._items

    def __getitem__(self, index: Any) -> Any:
        return self.items[index]

    def __iter__(self) -> Iterator[Item]:
        return iter(self.items)

    def __len__(self) -> int:
        return len(self.items)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and self.items == tuple(other)

    def __repr__(self) -> str:
        return repr(self.items)
