"""Where a fork leaves its parent's log, and what it starts with."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from turnkeep.engine.transcript import Transcript
from turnkeep.entries import Entry, Failure, Recorded
from turnkeep.errors import InputError
from turnkeep.messages import Message


def turn_end(entries: Sequence[Entry], transcript: Transcript, turn: int, keep_reply: bool) -> int:
    """How many entries come before a turn's call to the model or, with its reply, before the next turn's message."""
    marks = transcript.turns
    if not 1 <= abs(turn) <= len(marks):
        raise InputError(f"There is no turn {turn}: the log has {len(marks)} turns.")
    cause = _places(entries)[marks[turn - 1 if turn > 0 else turn].cause]
    for at in range(cause + 1, len(entries)):
        entry = entries[at]
        if isinstance(entry, Message) and entry.role == "assistant":
            return at + keep_reply
        if isinstance(entry, Recorded | Failure) and not keep_reply:
            return at
    return len(entries)


def edited(entries: Sequence[Entry], edits: Mapping[int, str]) -> tuple[int, list[Entry]]:
    """How many entries are unchanged, and the rest. Requests after an edit were never sent in the fork, so they go."""
    places = _places(entries)
    for id in edits:
        if not -len(places) <= id < len(places):
            raise InputError(f"There is no message {id} to edit: the fork has {len(places):,}, numbered from 0.")
    texts = {places[id]: text for id, text in edits.items()}
    shared = min(texts, default=len(entries))
    return shared, [
        replace(entry, text=texts.get(at, entry.text), usage=None) if isinstance(entry, Message) else entry
        for at, entry in enumerate(entries[shared:], shared)
        if not isinstance(entry, Recorded | Failure)
    ]


def _places(entries: Sequence[Entry]) -> list[int]:
    return [at for at, entry in enumerate(entries) if isinstance(entry, Message)]
