"""Puts each call of an application into its session, whole and once, whichever process saw the call before it."""

import logging
import threading
import weakref
from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import datetime
from typing import TypeVar

from turnkeep.entries import Conversation, Document, Entry, Failure, Recorded, Setup
from turnkeep.errors import ConflictError, InputError, TurnkeepError
from turnkeep.logs.align import Alignment, History, fingerprint
from turnkeep.logs.openai_chat import read_tools
from turnkeep.messages import Json, Message
from turnkeep.recording.call import Call, messages_of
from turnkeep.recording.marks import Lead, Marks, name_mark
from turnkeep.session import Session, Sessions
from turnkeep.session.session import Location
from turnkeep.settings import Settings

T = TypeVar("T")

SOURCES = ("proxy", "client")
NAMES = "recording_names"
"""The key, in a session's metadata, of the names that its calls give. Only a merged session has several."""

_ATTEMPTS = 100
_TELLING_BYTES = 60
"""So much shared history is no coincidence, even if the request also has messages that the session lacks."""
_logger = logging.getLogger("turnkeep.recording")


class _Follower:
    """A session's transcript, indexed for aligning. Hold `lock` from `catch_up` until the write."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.history, self.version = History(), 0

    def catch_up(self, session: Session) -> History:
        added = session.entries[self.version :]
        self.history.extend(added)
        self.version += len(added)
        return self.history


class Recorder:
    """Safe to share between threads. New sessions start with `settings` and `documents`."""

    def __init__(
        self, store: Location, source: str, settings: Settings | None = None, documents: Sequence[Document] = ()
    ) -> None:
        self.sessions = Sessions(store, limit=128)
        self.store, self._source = self.sessions.store, source
        self.settings, self.documents = settings or Settings(), tuple(documents)
        self._followers: weakref.WeakKeyDictionary[Session, _Follower] = weakref.WeakKeyDictionary()
        self._lock = threading.Lock()

    def record(self, call: Call, outcome: Message | Failure, managed: Json | None = None) -> Session:
        """Store a call and what came of it in one transaction. `managed` is what the engine sent in its place."""
        sent = messages_of(call)

        def entries(history: History) -> list[Entry]:
            *before, request = history.entries_for(call.request, self._source, sent)
            if managed:  # Untimed, as the engine saw them, so that a replay gives the same request.
                return [*before, Recorded(call.request | managed), outcome]
            return [*_timed(before, call.time), request, *_timed([outcome], datetime.now().astimezone())]

        if call.name:
            return until_written(lambda: self._write_named(call.name, sent, entries, fork=False))
        marks, reply = Marks(sent, call.user), outcome if isinstance(outcome, Message) else None
        return until_written(lambda: self._write_unnamed(sent, marks, reply, entries))

    def receive(self, call: Call) -> Session:
        """Store the new messages of a call that names its session, for the engine to answer.

        The engine will send only what is stored, so nothing is taken for the application's own additions here.
        """
        carried = messages_of(call)
        sent = [message for message in carried if message.role != "system"]
        system = "\n\n".join(message.text for message in carried if message.role == "system") or None
        tools = read_tools(call.request.get("tools"))

        def entries(history: History) -> list[Entry]:
            aligned = history.align(sent)
            new = [sent[at] for at in aligned.new] if aligned.resumes else sent
            asked_again = sent[-1:] if not new and aligned.resumes < len(history.messages) else []
            return [*([] if history.messages else [Setup(system, tools)]), *_timed(new or asked_again, call.time)]

        session = until_written(lambda: self._write_named(call.name, sent, entries, fork=True))
        session.configure(self.settings, system=system, tools=tools, documents=self.documents or None)
        return session

    def _write_named(
        self, name: str, sent: list[Message], entries: Callable[[History], list[Entry]], *, fork: bool
    ) -> Session:
        """With `fork`, a call that goes back to an earlier reply takes the name to a fork without what followed."""
        marks = [name_mark(name)]
        id = next((id for _, id in self.store.marked(marks)), name)
        if not (session := self._open(id)):
            return self._create(entries(History()), marks, name)
        if session.source not in SOURCES:
            raise InputError(f"The session {name!r} was not made by recording. Give these calls another name.")
        with (follower := self._follower(session)).lock:
            history = follower.catch_up(session)
            if fork and any(message.role == "assistant" for message in sent):
                aligned = history.align(sent)
                if 0 < aligned.resumes < len(history.messages):
                    names = session.metadata(NAMES, [name])
                    forked = self._fork(session, aligned, entries, [*map(name_mark, names)])
                    forked.set_metadata(NAMES, names)
                    session.append(marks=[])
                    return forked
            session.append(*entries(history), version=follower.version)
        return session

    def _write_unnamed(
        self, sent: list[Message], marks: Marks, reply: Message | None, entries: Callable[[History], list[Entry]]
    ) -> Session:
        leads = marks.leads()
        found = self.store.marked([lead.mark for lead in leads])
        for lead, id in ((lead, id) for lead in leads for mark, id in found if mark == lead.mark):
            if not (session := self._open(id)):
                continue
            with (follower := self._follower(session)).lock:
                history = follower.catch_up(session)
                aligned = history.align(sent)
                moved_on = aligned.resumes < len(history.messages)
                if moved_on and not lead.goes_back:
                    if (lead.mark, id) not in self.store.marked([lead.mark]):
                        raise ConflictError("Another call with the same history took this session first.")
                    continue
                if not _belongs(lead, aligned, sent):
                    continue
                after = marks.after(reply, continued=True)
                if moved_on:
                    return self._fork(session, aligned, entries, after)
                session.append(*entries(history), version=follower.version, marks=after)
                return session
        return self._create(entries(History()), marks.after(reply, continued=False))

    def _create(self, entries: Sequence[Entry], marks: list[str], name: str = "") -> Session:
        setup = [Setup(documents=self.documents)] if self.documents else []
        session = Session.from_conversation(
            Conversation((*setup, *entries), name, self._source),
            self.settings,
            id=name or None,
            metadata={NAMES: [name]} if name else None,
            store=self.store,
            marks=marks,
        )
        return self.sessions.add(session)

    def _fork(
        self, session: Session, aligned: Alignment, entries: Callable[[History], list[Entry]], marks: list[str]
    ) -> Session:
        """From the last reply that the request carries, so that its later messages are new again."""
        places = [(at, entry) for at, entry in enumerate(session.entries) if isinstance(entry, Message)]
        shared = max((at + 1 for at, entry in places[: aligned.resumes] if entry.role == "assistant"), default=0)
        return self.sessions.add(session.fork_at(shared, entries(History(session.entries[:shared])), marks=marks))

    def _open(self, id: str) -> Session | None:
        from turnkeep.store import MissingSessionError

        try:
            return self.sessions.get(id)
        except MissingSessionError:
            return None

    def _follower(self, session: Session) -> _Follower:
        with self._lock:
            return self._followers.setdefault(session, _Follower())


def guarded(record: Callable[[], object]) -> bool:
    """Whether it worked: a fault never breaks the call. Only our own errors are logged, as others may hold its text."""
    try:
        record()
    except Exception as error:  # noqa: BLE001
        _logger.warning("A call was not recorded: %s", error if isinstance(error, TurnkeepError) else type(error))
        return False
    return True


def until_written(write: Callable[[], T]) -> T:
    """A conflict means that another process wrote first, so the call is placed again."""
    for _ in range(_ATTEMPTS - 1):
        try:
            return write()
        except ConflictError:
            continue
    return write()


def _belongs(lead: Lead, aligned: Alignment, sent: list[Message]) -> bool:
    if not aligned.resumes:
        return False
    if lead.exact or all(sent[at].role == "system" for at in aligned.injected):
        return True
    shared = (message for message, id in zip(sent, aligned.ids, strict=True) if id is not None)
    distinct = {fingerprint(message): message.full_text for message in shared if message.role != "system"}
    return sum(len(text.encode()) for text in distinct.values()) >= _TELLING_BYTES


def _timed(entries: Sequence[Entry], time: datetime) -> list[Entry]:
    return [replace(entry, time=entry.time or time) if isinstance(entry, Message) else entry for entry in entries]
