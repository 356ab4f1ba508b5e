"""The unit of the window: a user message and all that answers it. Cuts are legal between exchanges and tool rounds."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from turnkeep.engine.meter import fair_share
from turnkeep.engine.moment import Moment
from turnkeep.trace import Clipped, Slot


class Exchange(NamedTuple):
    slots: tuple[Slot, ...]
    recent: int
    """Tokens outside tool rounds."""
    scratch: int
    """Tokens in tool rounds."""

    @classmethod
    def of(cls, slots: Iterable[Slot]) -> "Exchange":
        slots = tuple(slots)
        scratch = sum(slot.tokens for slot in slots if slot.section == "scratch")
        return cls(slots, tokens_of(slots) - scratch, scratch)

    @property
    def start(self) -> int:
        return self.slots[0].message

    @property
    def ids(self) -> tuple[int, ...]:
        return ids_of(self.slots)

    def without(self, slots: Iterable[Slot]) -> "Exchange":
        gone = set(ids_of(slots))
        return Exchange.of(slot for slot in self.slots if slot.message not in gone)

    def rounds(self, moment: Moment) -> list[list[Slot]]:
        """Each message that makes calls, with its results, oldest first."""
        found: list[list[Slot]] = []
        for slot in self.slots:
            if slot.message in moment.transcript.call_of:
                found[-1].append(slot)
            elif slot.section == "scratch":
                found.append([slot])
        return found

    def clipped(self, slots: Sequence[Slot], room: int, why: str, moment: Moment) -> tuple["Exchange", list[Clipped]]:
        """Clip the largest of `slots` until together they fit `room`, or can shrink no further."""
        limit = max(0, fair_share([slot.tokens for slot in slots], room))
        smaller, events = {}, []
        for slot in slots:
            if slot.tokens > limit and (cut := moment.slot(slot.message, slot.section, limit)).tokens < slot.tokens:
                smaller[slot.message] = cut
                reason = f"It lost its middle, from {slot.tokens:,} to {cut.tokens:,} tokens: {why}."
                events.append(Clipped(slot.message, slot.tokens, cut.tokens, reason))
        return Exchange.of(smaller.get(slot.message, slot) for slot in self.slots), events


EMPTY = Exchange((), 0, 0)


def ids_of(slots: Iterable[Slot]) -> tuple[int, ...]:
    return tuple([slot.message for slot in slots])


def tokens_of(slots: Iterable[Slot]) -> int:
    return sum([slot.tokens for slot in slots])


def slots_of(exchanges: Iterable[Exchange]) -> list[Slot]:
    return [slot for exchange in exchanges for slot in exchange.slots]


def count_protected(window: Sequence[Exchange], keep_last: int) -> int:
    """How many of the newest exchanges it takes to hold the last `keep_last` messages."""
    held = count = 0
    while held < keep_last and count < len(window):
        count += 1
        held += len(window[-count].slots)
    return count
