"""One conversation, as an application drives it: `prepare` a request, send it, and `record` the reply."""

import os
import time
import uuid
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Literal, Self, TypeAlias

from turnkeep.archive import Export, logged_settings, write_export
from turnkeep.engine import Engine
from turnkeep.engine.ports import Models, Writer
from turnkeep.entries import Command, Conversation, Document, Entry, Failure, Recorded, SettingsChange, Setup
from turnkeep.errors import ConflictError, InputError, TurnkeepError
from turnkeep.messages import Message, well_formed
from turnkeep.models import VectorCache
from turnkeep.session import forking, turns
from turnkeep.session.controls import Controls
from turnkeep.session.given import Given, checked, messages_from, reply_from, setup_from, timed
from turnkeep.session.log import Log, Start
from turnkeep.settings import Settings
from turnkeep.streams import StreamedReply
from turnkeep.trace import Turn

if TYPE_CHECKING:
    from turnkeep.store import Store

Location: TypeAlias = "Store | str | os.PathLike[str] | None"
"""A store, or its URL or path. None is the default store, which the dashboard opens."""


class Session(Controls):
    """Safe to share between threads. A write is on disk when its call returns, and no lock is held between calls."""

    def __init__(
        self,
        settings: Settings | None = None,
        *,
        system: str | None = None,
        tools: Iterable[Mapping[str, Any]] | None = None,
        examples: Sequence[Given] | None = None,
        documents: Iterable[Document] | None = None,
        shared: Iterable[str] | None = None,
        title: str = "",
        id: str | None = None,
        store: "Location | Literal[False]" = None,
        writer: Writer | None = None,
        models: Models | None = None,
        wait: bool = True,
    ) -> None:
        """Start a session. `store=False` keeps it in memory only.

        `writer` is the chat model for summaries and classes, where the settings ask for one. With `wait=False`, turns
        use keywords alone until the embedder is ready.
        """
        setup = setup_from(system, tools, examples, documents, shared)
        entries: list[Entry] = [_logged(settings or Settings()), *([setup] if setup != Setup() else [])]
        self._attach(_new_log(Start(entries, well_formed(title)), id, store, models, wait), writer)

    @classmethod
    def open(
        cls,
        id: str,
        *,
        store: Location = None,
        writer: Writer | None = None,
        models: Models | None = None,
        wait: bool = True,
    ) -> Self:
        """A stored session, as it was left."""
        log = Log(id, opened := open_store(store), models, wait)
        log.open(opened)
        return cls.__new__(cls)._attach(log, writer)

    @classmethod
    def from_conversation(
        cls,
        conversation: Conversation,
        settings: Settings | None = None,
        *,
        title: str = "",
        id: str | None = None,
        metadata: Mapping[str, Any] | None = None,
        marks: Sequence[str] | None = None,
        store: "Location | Literal[False]" = None,
        writer: Writer | None = None,
        models: Models | None = None,
        wait: bool = True,
    ) -> Self:
        """Import a log or an export, whole or not at all. Without `settings`, an export keeps its own."""
        entries, logged = list(conversation.entries), logged_settings(conversation.entries)
        if not logged or (settings and settings != logged):
            entries.insert(len(entries) if logged else 0, _logged(settings or Settings()))
        kept = conversation if isinstance(conversation, Export) else Export(())
        title = well_formed(title or conversation.title)
        start = Start(entries, title, conversation.format, kept.answers, {**kept.metadata, **(metadata or {})}, marks)
        return cls.__new__(cls)._attach(_new_log(start, id, store, models, wait), writer)

    def _attach(self, log: Log, writer: Writer | None) -> Self:
        self._log, self.writer = log, writer
        self._sent: tuple[Turn, float] | None = None
        return self

    def __repr__(self) -> str:
        return f"<Session {self.id}, version {self.version}>"

    @property
    def id(self) -> str:
        return self._log.id

    @property
    def title(self) -> str:
        return self._log.title

    @property
    def source(self) -> str:
        """The format that it was imported from, "proxy" and so on, or empty for a chat."""
        return self._log.source

    @property
    def store(self) -> "Store | None":
        return self._log.store

    @property
    def settings(self) -> Settings:
        """Those that the next turn will use."""
        return self._log.settings

    @property
    def entries(self) -> Sequence[Entry]:
        return self._log.entries

    @property
    def version(self) -> int:
        """How many entries the log has."""
        return len(self._log.entries)

    @property
    def messages(self) -> list[Message]:
        return [entry for entry in self._log.entries if isinstance(entry, Message)]

    @property
    def unanswered(self) -> bool:
        """Whether the log ends in a user message or a tool result."""
        return turns.awaits_reply(self._log.entries)

    @property
    def engine(self) -> Engine:
        """Ask for it each time: after a write that could not be stored, a new one takes its place."""
        return self._log.engine

    @property
    def models(self) -> Models:
        return self._log.models

    @property
    def vectors(self) -> VectorCache:
        return self._log.vectors

    def prepare(self, message: Given | Sequence[Given] | None = None, *, writer: Writer | None = None) -> Turn:
        """Add a user message or tool results, and build the request. The message is kept even if that fails.

        Repeating a call that got no reply retries its turn, as does a call with no message.
        """
        given = [] if message is None else checked(messages_from(message))
        log, writer = self._log, writer or self.writer
        with log.lock:
            new, settings = [timed(each) for each in turns.unseen(given, log.entries)], log.settings
            turns.check_results(new, log.entries)
            if not turns.awaits_reply(new or log.entries):
                raise InputError("There is nothing to answer. Give `prepare` a user message or a tool result.")
            if writer and "model" in (settings.classifier, settings.summariser):
                self.append(*new)  # A model may take minutes, so the message does not wait for it to be stored.
                new = []
                if settings.classifier == "model":
                    self.append(*turns.model_classes(log.engine, writer, settings))
            with log.step(new) as batch:
                try:
                    turn = log.engine.replay(settings).turn(-1, writer)
                except TurnkeepError as error:
                    batch.append(Failure(str(error)))
                    raise
                batch.append(Recorded(turn.request))
            self._sent = turn, time.monotonic()
        turns.log_turn(self.id, turn.trace)
        return turn

    def record(self, response: Given | StreamedReply, turn: Turn | None = None) -> Message:
        """Add the model's reply. Pass its `turn` where another thread may have moved the session on meanwhile."""
        reply = timed(reply_from(response))
        with self._log.lock:
            if turn and not (self.unanswered and self.engine.transcript.turns[-1].cause == turn.trace.message):
                raise ConflictError(f"Session {self.id} has moved on from turn {turn.trace.turn}. Nothing was written.")
            if not self.unanswered:
                raise InputError("No turn is waiting for a reply. Call `prepare` first.")
            if self._sent and reply.latency_seconds is None:
                reply = replace(reply, latency_seconds=round(time.monotonic() - self._sent[1], 3))
            self.append(reply, *(turns.drift(reply, self._sent[0].trace) if self._sent else ()))
            self._sent = None
        return reply

    def fail(self, cause: str | BaseException, *, too_long: bool = False) -> None:
        """Note that the request got no reply. With `too_long`, the next `prepare` builds a much smaller one."""
        self.append(Failure(turns.cause_of(cause)), *([Command("overflow")] if too_long else []))

    def add_result(self, call_id: str, text: str, *, failed: bool = False) -> None:
        """Add a tool's result. Call `prepare` once all of the reply's calls have theirs."""
        with self._log.lock:
            result = timed(Message("tool", text, call_id=call_id, failed=failed))
            turns.check_results([result], self._log.entries)
            self.append(result)

    def append(self, *entries: Entry, version: int | None = None, marks: Sequence[str] | None = None) -> None:
        """Add entries as they are, all or none. With `version`, only if the log still has that many.

        `marks` replace the hashes by which `Store.marked` finds the session.
        """
        with self._log.lock:
            if version not in (None, self.version):
                raise ConflictError(f"Session {self.id} is at version {self.version}, not {version}.")
            if entries or marks is not None:
                self._log.append(entries, marks)

    def configure(
        self,
        settings: Settings | None = None,
        *,
        system: str | None = None,
        tools: Iterable[Mapping[str, Any]] | None = None,
        examples: Sequence[Given] | None = None,
        documents: Iterable[Document] | None = None,
        shared: Iterable[str] | None = None,
    ) -> None:
        """Change these from the next turn on. What is left out or is the same as before is not logged."""
        setup = setup_from(system, tools, examples, documents, shared)
        with self._log.lock:
            changes: list[Entry] = [_logged(settings)] if settings and settings != self.settings else []
            self.append(*changes, *turns.setup_changes(setup, self._log.entries))

    def refresh(self) -> bool:
        """Read what other processes have added, and say whether there was anything."""
        return self._log.refresh()

    def fork(
        self,
        turn: int | None = None,
        *,
        edit: Mapping[int, str] | None = None,
        keep_reply: bool = False,
        title: str = "",
    ) -> Self:
        """A new session with this one's log, or with its log up to a turn's call, which `prepare()` then makes again.

        `edit` gives new text for messages, by their place in the fork's `messages`; -1 is the last.
        """
        log = self._log
        with log.lock:
            stop = None if turn is None else forking.turn_end(log.entries, log.engine.transcript, turn, keep_reply)
            return self.fork_at(*forking.edited(log.entries[:stop], edit or {}), title=title)

    def fork_at(
        self, version: int, entries: Sequence[Entry] = (), *, title: str = "", marks: Sequence[str] | None = None
    ) -> Self:
        """A new session with the first `version` entries of this one, and then `entries`."""
        with (log := self._log).lock:
            if not 0 <= version <= self.version:
                raise InputError(f"Session {self.id} has no version {version}: it is at {self.version}.")
            title = well_formed(title) or f"{log.title} (fork)".strip()
            start = Start(entries, title, log.source, marks=marks, parent=log, shared=version)
            forked = _new_log(start, None, log.store or False, log.own_models, log.wait)
        return self.__new__(type(self))._attach(forked, self.writer)

    def metadata(self, name: str, default: Any = None) -> Any:
        """A JSON value kept beside the log, such as the session's checks."""
        return self._all_metadata().get(name, default)

    def set_metadata(self, name: str, value: Any) -> None:
        """None removes the value."""
        if self.store:
            self.store.set_metadata(self.id, name, value)
        elif value is None:
            self._log.metadata.pop(name, None)
        else:
            self._log.metadata[name] = value

    def export(self) -> bytes:
        """The session as a JSON file, which opens wherever a log does."""
        with self._log.lock:
            entries, answers = tuple(self._log.entries), dict(self._log.answers)
        return write_export(Export(entries, self.title, self.source, answers=answers, metadata=self._all_metadata()))

    def _all_metadata(self) -> Mapping[str, Any]:
        return self.store.metadata(self.id) if self.store else self._log.metadata


def open_store(location: Location) -> "Store":
    from turnkeep.store import Store

    return location if isinstance(location, Store) else Store.shared(location)


def _new_log(
    start: Start, id: str | None, store: "Location | Literal[False]", models: Models | None, wait: bool
) -> Log:
    log = Log(uuid.uuid4().hex[:16] if id is None else id, None if store is False else open_store(store), models, wait)
    log.create(start)
    return log


def _logged(settings: Settings) -> SettingsChange:
    if not isinstance(settings, Settings):
        raise InputError(f"Settings must be a Settings object, not {type(settings).__name__}.")
    return SettingsChange(settings.model_dump(mode="json"))
