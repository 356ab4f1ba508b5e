"""Where facts and their endings are written down. The last message's entries can be taken back."""

from collections.abc import Callable
from datetime import datetime
from typing import Any, TypeVar

from turnkeep.facts import Ending, Fact, SummaryField
from turnkeep.messages import Message

K = TypeVar("K")
V = TypeVar("V")


class Book:
    def __init__(self) -> None:
        self.stated: list[list[Fact]] = []
        """By message."""
        self.times: list[datetime] = []
        self.endings: dict[str, Ending] = {}
        self.ended: dict[int, list[Fact]] = {}
        """By the message that ended them."""
        self.origins: dict[str, str] = {}
        """For a fact that says again what another said, the id of the first."""
        self.remarks: dict[int, tuple[str, str]] = {}
        """The speaker and opening of each short message that asks nothing and is more than an acknowledgement."""
        self._undo: list[Callable[[], object]] = []

    def open(self, message: Message, time: datetime) -> None:
        """Begin the next message."""
        self.id, self.speaker, self.time = len(self.stated), message.speaker, time
        self.by_user = message.role == "user"
        self.stated.append([])
        self.times.append(time)
        self._undo = [self.stated.pop, self.times.pop]

    def take_back(self) -> None:
        while self._undo:
            self._undo.pop()()

    def draft(self, field: SummaryField, text: str, **details: Any) -> Fact:
        """The open message's next fact, for `state`."""
        details = {"speaker": self.speaker, "sources": (self.id,), "time": self.time, **details}
        return Fact(f"{self.id}.{len(self.stated[-1])}", field, text, **details)

    def state(self, fact: Fact, repeats: Fact | None = None) -> Fact:
        self.stated[-1].append(fact)
        if repeats:
            self.put(self.origins, fact.id, self.origins.get(repeats.id, repeats.id))
        return fact

    def end(self, fact: Fact, ending: Ending) -> None:
        if fact.id not in self.endings:
            self.put(self.endings, fact.id, ending)
            self.file(self.ended, self.id, fact)

    def remarks_by(self, speaker: str, after: int) -> list[tuple[int, str]]:
        """Each remark's message and opening."""
        found = ((id, self.remarks.get(id)) for id in range(after + 1, self.id))
        return [(id, remark[1]) for id, remark in found if remark and remark[0] == speaker]

    def put(self, mapping: dict[K, V], key: K, value: V) -> None:
        if key in mapping:
            old = mapping[key]
            self._undo.append(lambda: mapping.__setitem__(key, old))
        else:
            self._undo.append(lambda: mapping.pop(key))
        mapping[key] = value

    def push(self, items: list[V], item: V) -> None:
        items.append(item)
        self._undo.append(items.pop)

    def file(self, index: dict[K, list[V]], key: K, item: V) -> None:
        if key in index:
            self.push(index[key], item)
        else:
            self.put(index, key, [item])
