"""The sessions that a process has open. Idle ones leave memory, and reload from the store when next asked for."""

import threading
import time
import weakref
from collections.abc import Callable
from typing import Any

from turnkeep.errors import ConflictError, MissingSessionError
from turnkeep.session.session import Location, Session, open_store


class Sessions:
    """While anything still uses a session, every caller gets that same object, so its writes stay serial."""

    def __init__(self, store: Location = None, *, limit: int = 64, idle_seconds: float = 900, **options: Any) -> None:
        """`options` are passed to `Session.open`."""
        self.store = open_store(store)
        self._limit, self._idle_seconds, self._options = limit, idle_seconds, options
        self._alive: weakref.WeakValueDictionary[str, Session] = weakref.WeakValueDictionary()
        self._recent: dict[str, tuple[Session, float]] = {}
        self._lock = threading.Lock()

    def __len__(self) -> int:
        """How many sessions it keeps in memory."""
        return len(self._recent)

    def get(self, id: str, create: Callable[[], Session] | None = None) -> Session:
        """A session with all that other processes have added. If there is none, `create` makes one with this id."""
        try:
            return self._current(id)
        except MissingSessionError:
            if not create:
                raise
        try:
            return self.add(create())
        except ConflictError:  # Someone else made it first.
            return self._current(id)

    def add(self, session: Session) -> Session:
        """Keep a session that was just made, and return the one object that stands for its id."""
        with self._lock:
            session, now = self._alive.setdefault(session.id, session), time.monotonic()
            self._recent.pop(session.id, None)
            self._recent[session.id] = session, now
            for id, (_, used) in list(self._recent.items()):
                if len(self._recent) <= self._limit and now - used <= self._idle_seconds:
                    break
                del self._recent[id]
            return session

    def delete(self, *ids: str) -> None:
        """Delete sessions from the store and from memory."""
        self.store.delete(*ids)
        self._drop(*ids)

    def _current(self, id: str) -> Session:
        if session := self._alive.get(id):
            try:
                session.refresh()
                return self.add(session)
            except MissingSessionError:  # Its id may have been given to a new session since.
                self._drop(id)
        return self.add(Session.open(id, store=self.store, **self._options))

    def _drop(self, *ids: str) -> None:
        with self._lock:
            for id in ids:
                self._alive.pop(id, None)
                self._recent.pop(id, None)
