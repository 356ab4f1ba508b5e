"""Corrects a wrong guess at which calls belong together. The new sessions are stored before the old are deleted."""

import itertools
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from typing import TYPE_CHECKING, NamedTuple

from turnkeep.archive import Export
from turnkeep.entries import Command, Entry, Recorded, SettingsChange, Setup
from turnkeep.errors import ConflictError, InputError
from turnkeep.logs.align import History
from turnkeep.messages import Message
from turnkeep.recording.marks import Marks, name_mark
from turnkeep.recording.recorder import NAMES
from turnkeep.session import Session

if TYPE_CHECKING:
    from turnkeep.store import Store


class _Item(NamedTuple):
    entry: Entry
    session: str
    message: int | None
    """A message's id in the session that it comes from."""


def split(store: "Store", id: str, turns: Collection[int]) -> tuple[Session, Session]:
    """Move these turns, numbered from 1, to a session of their own. Returns the rest, and then that session."""
    session = Session.open(id, store=store)
    parts, moved = _turns(session), set(turns)
    if not moved or not moved < set(range(1, len(parts) + 1)):
        raise InputError(f"Choose some, but not all, of the turns 1 to {len(parts)}.")

    def side(away: bool) -> list[_Item]:
        own = ((item, (number in moved) == away) for number, part in enumerate(parts, 1) for item in part)
        return [item for item, mine in own if mine or _is_setup(item.entry)]

    names = session.metadata(NAMES, [])
    made = _create(store, side(False), [session], session.title, names), _create(store, side(True), [session], "", [])
    _retire(store, [session], made)
    return made


def merge(store: "Store", ids: Sequence[str]) -> Session:
    """One session with the turns of all, in order of time. History that one repeats from another is kept once."""
    sessions = [Session.open(id, store=store) for id in dict.fromkeys(ids)]
    if len(sessions) < 2:
        raise InputError("Choose two or more sessions to merge.")
    created = {each.id: info.created for each in sessions if (info := store.info(each.id))}
    sessions.sort(key=lambda each: created.get(each.id, datetime.now(UTC)))
    timed = [call for each in sessions for call in _timed_calls(each, created.get(each.id, datetime.now(UTC)))]
    items: list[_Item] = []
    history, begun = History(), {sessions[0].id}
    for _, call in sorted(timed, key=lambda pair: pair[0]):
        kept = call if call[0].session in begun else _without_repeats(call, history)
        begun.add(call[0].session)
        history.extend(item.entry for item in kept)
        items += kept
    names = [name for each in sessions for name in each.metadata(NAMES, [])]
    merged = _create(store, items, sessions, sessions[0].title, names)
    _retire(store, sessions, [merged])
    return merged


def _items(session: Session) -> Iterator[_Item]:
    ids = itertools.count()
    return (_Item(entry, session.id, next(ids) if isinstance(entry, Message) else None) for entry in session.entries)


def _turns(session: Session) -> list[list[_Item]]:
    """Each turn's entries, from what follows the turn before up to its own reply."""
    causes = {mark.cause for mark in session.engine.transcript.turns}
    parts: list[list[_Item]] = [[]]
    asked = False
    for item in _items(session):
        parts[-1].append(item)
        asked = asked or item.message in causes
        if asked and _is_reply(item.entry) and len(parts) < len(causes):
            parts.append([])
            asked = False
    return parts


def _timed_calls(session: Session, time: datetime) -> Iterator[tuple[datetime, list[_Item]]]:
    """Its turns with times that never go back. The history that its first call brought stays with that call."""
    parts = _turns(session)
    first = next((at for at, part in enumerate(parts) if any(isinstance(item.entry, Recorded) for item in part)), 0)
    latest = None
    for part in [list(itertools.chain(*parts[: first + 1])), *parts[first + 1 :]]:
        own = next((item.entry.time for item in reversed(part) if isinstance(item.entry, Message)), None)
        latest = max(filter(None, [own, latest]), default=time)
        yield latest, part


def _without_repeats(call: list[_Item], history: History) -> list[_Item]:
    carried = [item for item in call if isinstance(item.entry, Message)]
    aligned = history.align([item.entry for item in carried if isinstance(item.entry, Message)])
    known = {
        item.message for at, item in enumerate(carried) if aligned.ids[at] is not None and at not in aligned.altered
    }
    if any(isinstance(item.entry, Recorded) for item in call):
        known -= {item.message for item in carried[-2:]}  # The call itself was really made twice.
    return [item for item in call if item.message not in known]


def _create(store: "Store", items: list[_Item], sources: list[Session], title: str, names: list[str]) -> Session:
    messages = [item for item in items if item.message is not None]
    ids = {(item.session, item.message): id for id, item in enumerate(messages)}
    entries: list[Entry] = []
    for entry, session, _ in items:
        if not isinstance(entry, Command) or entry.message is None:
            entries.append(entry)
        elif (session, entry.message) in ids:
            entries.append(replace(entry, message=ids[session, entry.message]))
    answers = {key: answer for each in sources for key, answer in store.branch(each.id).load().answers.items()}
    metadata = {key: value for each in reversed(sources) for key, value in store.metadata(each.id).items()}
    export = Export(tuple(entries), title, sources[0].source, answers=answers, metadata=metadata | {NAMES: names})
    return Session.from_conversation(export, store=store, marks=[*map(name_mark, names)] or _marks(entries))


def _marks(entries: list[Entry]) -> list[str]:
    """So that the application's next call finds it."""
    messages = [entry for entry in entries if isinstance(entry, Message)]
    if messages and _is_reply(messages[-1]):
        return Marks(messages[:-1]).after(messages[-1], continued=False)
    return Marks(messages).after(None, continued=True)


def _retire(store: "Store", old: Sequence[Session], new: Sequence[Session]) -> None:
    if any(session.refresh() for session in old):
        store.delete(*(session.id for session in new))
        raise ConflictError("A call was recorded meanwhile, so nothing was changed. Try again.")
    store.delete(*(session.id for session in old))


def _is_reply(entry: Entry) -> bool:
    return isinstance(entry, Message) and entry.role == "assistant"


def _is_setup(entry: Entry) -> bool:
    return isinstance(entry, Setup | SettingsChange) or (isinstance(entry, Message) and entry.role == "system")
