"""A session's entries in memory, kept in step with its store and its engine. A write is whole or changes nothing."""

import contextlib
import threading
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from turnkeep.archive import logged_settings
from turnkeep.archive.entries import Batch, Codec
from turnkeep.engine import Engine
from turnkeep.engine.ports import Models
from turnkeep.entries import Entry
from turnkeep.errors import ConflictError
from turnkeep.messages import Message
from turnkeep.models import MemoryVectors, ModelHub, VectorCache
from turnkeep.session.caches import Answers, StoredVectors
from turnkeep.session.copies import Copies
from turnkeep.settings import Settings

if TYPE_CHECKING:
    from turnkeep.store import Store
    from turnkeep.store.branch import Branch

_TITLE_CHARACTERS = 60


class Start(NamedTuple):
    """What a new session begins with."""

    entries: Sequence[Entry]
    title: str = ""
    source: str = ""
    answers: Mapping[str, str] = {}
    metadata: Mapping[str, Any] = {}
    marks: Sequence[str] | None = None
    parent: "Log | None" = None
    shared: int = 0
    """How many of the parent's entries come before these."""


class Log:
    def __init__(self, id: str, store: "Store | None", models: Models | None, wait: bool) -> None:
        """An empty log, for `create` or `open` to fill. Without a store it lives in memory only."""
        self.id, self.store, self.wait = id, store, wait
        self.title = self.source = ""
        self.entries: list[Entry] = []
        self.settings = Settings()
        self.answers = Answers()
        self.metadata: dict[str, Any] = {}
        """Used only without a store."""
        self.own_models = models
        self.lock = threading.RLock()
        self._branch: Branch | None = None
        self._stored_vectors: StoredVectors | None = None
        self._codec, self._copies = Codec(), Copies()
        self._engine: Engine | None = None

    def create(self, start: Start) -> None:
        parent, shared = start.parent, start.parent.entries[: start.shared] if start.parent else []
        self.title, self.source = start.title or title_from([*shared, *start.entries]), start.source
        self.answers.update(start.answers)
        self._take(shared)
        if self.store:
            self._create_stored(self.store, start)
        else:
            self.metadata.update(start.metadata)
            self.answers.update(parent.answers if parent else {})
            self._take(self._copies.keep(start.entries))
        self._connect_models()

    def _create_stored(self, store: "Store", start: Start) -> None:
        fork = None
        if start.parent and start.parent._branch:
            self._codec = start.parent._codec.after(self.entries)
            fork = start.parent._branch, len(self.entries), sum(isinstance(entry, Message) for entry in self.entries)
        written = self._codec.write(start.entries)
        records = [each.record for each in written]
        batch = Batch(records, self._codec.documents, start.answers, title=self.title, marks=start.marks)
        self._branch = store.create(self.id, batch, start.source, start.metadata, fork)
        self._take([each.entry for each in written])
        if fork:
            self.answers.update(self._branch.answers(len(self.entries)))

    def open(self, store: "Store") -> None:
        self._branch = store.branch(self.id)
        self._connect_models()
        self.refresh()

    @property
    def engine(self) -> Engine:
        """Made on first use, since recording another application's calls needs none."""
        if engine := self._engine:
            return engine
        with self.lock:
            self._engine = self._engine or Engine(self.entries, self.models, self.answers)
            return self._engine

    def append(self, entries: Sequence[Entry], marks: Sequence[str] | None = None) -> None:
        with self.lock, self._catching_up():
            self._take(self._save(entries, marks))

    @contextlib.contextmanager
    def step(self, entries: Sequence[Entry]) -> Iterator[list[Entry]]:
        """Show the engine these entries, then commit them with what the step adds to the list, even if it fails."""
        with self.lock, self._catching_up(), (engine := self.engine).lock:
            batch = list(entries)
            try:
                self._hold_vectors(threading.get_ident())
                engine.extend(entries)
                yield batch
            finally:
                self._hold_vectors(None)
                try:
                    saved = self._save(batch)
                except BaseException:
                    self._engine = None if entries else engine  # It has seen entries that were never stored.
                    raise
                self._take(saved)

    def refresh(self) -> bool:
        if not self._branch:
            return False
        with self.lock:
            loaded = self._branch.load(len(self.entries))
            self.title, self.source = loaded.title, loaded.source
            self.answers.update(loaded.answers)
            self._take(self._codec.read_stored(loaded.records, loaded.documents))
            return bool(loaded.records)

    def _connect_models(self) -> None:
        self._stored_vectors = StoredVectors(self._branch) if self._branch else None
        self.vectors: VectorCache = self._stored_vectors or MemoryVectors()
        self.models = self.own_models or ModelHub(self.vectors, wait=self.wait)

    def _hold_vectors(self, committer: int | None) -> None:
        if self._stored_vectors:
            self._stored_vectors.committer = committer

    @contextlib.contextmanager
    def _catching_up(self) -> Iterator[None]:
        """After a conflict the log reads what the other writer added, so the caller can look and try again."""
        try:
            yield
        except ConflictError:
            self.refresh()
            raise

    def _save(self, entries: Sequence[Entry], marks: Sequence[str] | None = None) -> list[Entry]:
        title = "" if self.title else title_from(entries)
        if self._branch and self._stored_vectors:
            try:
                written, vectors = self._codec.write(entries), self._stored_vectors.unsaved()
                records = [each.record for each in written]
                batch = Batch(records, self._codec.documents, self.answers.unsaved, vectors, title, marks)
                self._branch.append(len(self.entries), batch)
            except BaseException:
                self._codec = self._codec.after(self.entries)
                raise
            self._stored_vectors.saved(vectors)
            saved = [each.entry for each in written]
        else:
            saved = self._copies.keep(entries)
        self.answers.unsaved.clear()
        self.title = self.title or title
        return saved

    def _take(self, entries: Sequence[Entry]) -> None:
        self.entries += entries
        self.settings = logged_settings(entries) or self.settings
        if engine := self._engine:
            engine.extend(self.entries[len(engine.entries) :])


def title_from(entries: Sequence[Entry]) -> str:
    """The start of the first user message."""
    said = (entry.text for entry in entries if isinstance(entry, Message) and entry.role == "user")
    words = " ".join(next(said, "").lstrip()[: _TITLE_CHARACTERS * 2].split())
    return words if len(words) <= _TITLE_CHARACTERS else words[: _TITLE_CHARACTERS - 1] + "…"
