"""Corrects a wrong guess at which recorded calls belong together. Each transcript is built again from its requests."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime

from turnkeep.entries import Entry, Failure, Recorded
from turnkeep.errors import InputError
from turnkeep.logs.align import History
from turnkeep.messages import Message


@dataclass(slots=True)
class RecordedTurn:
    cause: Message
    entries: list[Entry] = field(default_factory=list)
    """Its requests, its failures and its reply."""

    @property
    def time(self) -> datetime:
        times = (entry.time for entry in [self.cause, *self.entries] if isinstance(entry, Message))
        return next(filter(None, times), datetime.min.replace(tzinfo=UTC))


def recorded_turns(entries: Iterable[Entry]) -> list[RecordedTurn]:
    """Empty unless an application sent every request, since only then do the requests hold the whole transcript."""
    turns: list[RecordedTurn] = []
    cause: Message | None = None
    for entry in entries:
        if isinstance(entry, Message) and entry.role != "assistant":
            cause = entry
        elif isinstance(entry, Recorded):
            if entry.source == "turnkeep" or not (cause or turns):
                return []
            turns += [RecordedTurn(cause)] if cause else []
            turns[-1].entries.append(entry)
            cause = None
        elif isinstance(entry, Message | Failure) and turns and not cause:
            turns[-1].entries.append(entry)
    return turns


def split(entries: Sequence[Entry], moved: Collection[int]) -> tuple[list[Entry], list[Entry]]:
    """The log without the recorded turns at these positions, and a log of those turns."""
    turns = recorded_turns(entries)
    staying = [turn for position, turn in enumerate(turns) if position not in moved]
    leaving = [turn for position, turn in enumerate(turns) if position in moved]
    if not (staying and leaving):
        raise InputError("Choose some of the turns, and not all of them.")
    return _rebuilt(staying), _rebuilt(leaving)


def merge(logs: Iterable[Sequence[Entry]]) -> list[Entry]:
    """One log with the turns of all, in the order in which they were sent."""
    turns = [recorded_turns(entries) for entries in logs]
    if not all(turns):
        raise InputError("Only sessions that were recorded from an application can be merged.")
    return _rebuilt(sorted((turn for log in turns for turn in log), key=lambda turn: turn.time))


def _rebuilt(turns: list[RecordedTurn]) -> list[Entry]:
    history = History()
    log: list[Entry] = []
    for turn in turns:
        first = turn.entries[0]
        assert isinstance(first, Recorded)
        new = history.entries_for(first.request, first.source)[:-1]
        new = [replace(entry, time=turn.cause.time) if isinstance(entry, Message) else entry for entry in new]
        history.extend(new + turn.entries)
        log += new + turn.entries
    return log
