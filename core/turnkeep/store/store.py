"""The store as front ends use it: the list of sessions, their metadata, documents and saved presets."""

import functools
import os
import time
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from typing import Any, NamedTuple, Self

from sqlalchemy import URL, Connection, Row, bindparam, func, select

from turnkeep.archive import Export, restore_settings, write_export
from turnkeep.archive.entries import Batch, Codec
from turnkeep.archive.text import content_hash
from turnkeep.entries import Document
from turnkeep.errors import ConflictError, InputError, MissingSessionError
from turnkeep.messages import well_formed
from turnkeep.settings import Settings
from turnkeep.settings import presets as built_in_presets
from turnkeep.store import schema
from turnkeep.store.branch import Branch
from turnkeep.store.database import Database
from turnkeep.store.deletion import delete_branch, delete_unused_texts
from turnkeep.store.location import resolve
from turnkeep.store.schema import sessions

_LONGEST_NAME = 255
_MOST_MARKED = 20
_rank = func.row_number().over(partition_by=schema.marks.c.key, order_by=sessions.c.updated.desc()).label("rank")
_marked = (
    select(schema.marks.c.key, sessions.c.id, sessions.c.updated, _rank)
    .join(sessions, sessions.c.branch == schema.marks.c.branch)
    .where(schema.marks.c.key.in_(bindparam("keys", expanding=True)))
    .subquery()
)
_MARKED = select(_marked.c.key, _marked.c.id).where(_marked.c.rank <= _MOST_MARKED).order_by(_marked.c.updated.desc())


class SessionInfo(NamedTuple):
    id: str
    title: str
    source: str
    """Where it came from: a log format, "proxy" and so on, or empty for a chat."""
    messages: int
    version: int
    """How many entries its log has."""
    created: datetime
    updated: datetime


class Store:
    """Safe to share between threads, and between processes that each open their own."""

    def __init__(self, url: str | os.PathLike[str] | None = None) -> None:
        """`url` is a PostgreSQL or SQLite URL, or a path. The default is `TURNKEEP_STORE`, or in the data folder."""
        self._database = Database(resolve(url))

    @staticmethod
    def shared(url: str | os.PathLike[str] | None = None) -> "Store":
        """The process's own store for this location, opened on first use."""
        return _shared(resolve(url))

    @property
    def name(self) -> str:
        """Its path, or its URL without the password. Fit to show."""
        return self._database.name

    @property
    def url(self) -> str:
        """For another process to open it by. It may hold a password, so pass it as `TURNKEEP_STORE`."""
        url = self._database.url
        return self.name if url.drivername == "sqlite" else url.render_as_string(hide_password=False)

    def close(self) -> None:
        self._database.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"Store({self.name!r})"

    def sessions(self, *, source: str | None = None, limit: int | None = None) -> list[SessionInfo]:
        """The one last written to comes first."""
        query = sessions.select().order_by(sessions.c.updated.desc(), sessions.c.branch.desc()).limit(limit)
        with self._database.reading() as connection:
            rows = connection.execute(query if source is None else query.where(sessions.c.source == source))
            return [_info(row) for row in rows]

    def info(self, id: str) -> SessionInfo | None:
        with self._database.reading() as connection:
            row = connection.execute(sessions.select().where(sessions.c.id == id)).first()
        return _info(row) if row else None

    def marked(self, keys: Sequence[str]) -> list[tuple[str, str]]:
        """Each of these marks with a session that has it, the last written first, and at most 20 sessions a mark."""
        with self._database.reading() as connection:
            return [(row.key, row.id) for row in connection.execute(_MARKED, {"keys": list(keys)})]

    def rename(self, id: str, title: str) -> None:
        with self._database.writing() as connection:
            named = sessions.update().where(sessions.c.branch == self._find(connection, id))
            connection.execute(named.values(title=well_formed(title.strip())))

    def delete(self, *ids: str) -> None:
        """Remove these sessions' text from every table and from the files. Their forks stay whole."""
        with self._database.writing(alone=True) as connection:
            for branch in connection.scalars(select(sessions.c.branch).where(sessions.c.id.in_(ids))).all():
                delete_branch(connection, branch)
            delete_unused_texts(connection)
        self._database.scrub()

    def export(self, id: str) -> bytes:
        """The session as a JSON file, which opens wherever a log does."""
        loaded = self.branch(id).load()
        entries = tuple(Codec().read_stored(loaded.records, loaded.documents))
        whole = Export(entries, loaded.title, loaded.source, answers=loaded.answers, metadata=self.metadata(id))
        return write_export(whole)

    def metadata(self, id: str) -> dict[str, Any]:
        """The JSON values kept beside a session, such as its checks."""
        table = schema.metadata
        with self._database.reading() as connection:
            rows = connection.execute(table.select().where(table.c.branch == self._find(connection, id)))
            return {row.name: row.value for row in rows}

    def set_metadata(self, id: str, name: str, value: Any) -> None:
        """None removes the value."""
        table = schema.metadata
        with self._database.writing(alone=True) as connection:
            branch = self._find(connection, id)
            if value is None:
                connection.execute(table.delete().where(table.c.branch == branch, table.c.name == name))
            else:
                self._database.put(connection, table, branch=branch, name=_checked(name, "metadata"), value=value)

    def documents(self) -> list[Document]:
        """The library, by name."""
        with self._database.reading() as connection:
            rows = connection.execute(select(schema.documents, schema.texts.c.text).join(schema.texts))
            return sorted((Document(row.name, row.text, tuple(row.tags)) for row in rows), key=lambda d: d.name)

    def save_document(self, document: Document) -> None:
        """Add a document or replace the one with its name. Sessions keep the version that they attached."""
        name, hash = _checked(document.name, "document"), content_hash(document.text)
        with self._database.writing(alone=True) as connection:
            connection.execute(self._database.insert_new(schema.texts), {"hash": hash, "text": document.text})
            self._database.put(connection, schema.documents, name=name, hash=hash, tags=document.tags)
            delete_unused_texts(connection)

    def delete_document(self, name: str) -> None:
        """Its text stays for as long as a session has it attached."""
        with self._database.writing(alone=True) as connection:
            connection.execute(schema.documents.delete().where(schema.documents.c.name == name))
            delete_unused_texts(connection)
        self._database.scrub()

    def presets(self) -> dict[str, Settings]:
        """The presets that users saved, by name."""
        with self._database.reading() as connection:
            saved = {row.name: row.settings for row in connection.execute(schema.presets.select())}
        return {name: restore_settings(saved[name]) for name in sorted(saved)}

    def save_preset(self, name: str, settings: Settings) -> None:
        if (name := _checked(name.strip(), "preset")) in built_in_presets():
            raise InputError(f"{name!r} is a built-in preset. Choose another name.")
        with self._database.writing() as connection:
            self._database.put(connection, schema.presets, name=name, settings=settings.model_dump(mode="json"))

    def delete_preset(self, name: str) -> None:
        with self._database.writing() as connection:
            connection.execute(schema.presets.delete().where(schema.presets.c.name == name))

    def branch(self, id: str) -> Branch:
        """A session's rows, for `Session` to read and add to."""
        with self._database.reading() as connection:
            return Branch(self._database, connection, self._find(connection, id), id)

    def create(
        self, id: str, batch: Batch, source: str, metadata: Mapping[str, Any], fork: tuple[Branch, int, int] | None
    ) -> Branch:
        """Add a session with its first entries, whole or not at all.

        `fork` is its parent, how many of the parent's entries it shares, and how many of those are messages.
        """
        parent, start, messages = fork or (None, 0, 0)
        with self._database.writing(alone=bool(fork or batch.documents)) as connection:
            if parent:
                parent.head(connection)
            owner = next((span.branch for span in parent.spans if span.start < start), None) if parent else None
            new = schema.branches.insert().values(parent=owner, start=start).returning(schema.branches.c.id)
            branch, now = Branch(self._database, connection, connection.execute(new).scalar_one(), id), time.time()
            row = {"id": _checked(id, "session"), "version": start, "messages": messages, "title": "", "source": source}
            head = self._database.insert_new(sessions).values(branch=branch.id, created=now, updated=now, **row)
            if not connection.scalar(head.returning(sessions.c.branch)):
                raise ConflictError(f"There is already a session {id}. Open it instead.")
            branch.write(connection, start, batch)
            for name, value in metadata.items():
                self._database.put(connection, schema.metadata, branch=branch.id, name=name, value=value)
            return branch

    def _find(self, connection: Connection, id: str) -> int:
        branch: int | None = connection.scalar(select(sessions.c.branch).where(sessions.c.id == id))
        if branch is None:
            raise MissingSessionError(f"There is no session {id!r} in the store at {self.name}.")
        return branch


@functools.lru_cache(8)
def _shared(url: URL) -> Store:
    return Store(url.database if url.drivername == "sqlite" else url.render_as_string(hide_password=False))


def _info(row: Row[Any]) -> SessionInfo:
    times = (datetime.fromtimestamp(seconds, UTC) for seconds in (row.created, row.updated))
    return SessionInfo(row.id, row.title, row.source, row.messages, row.version, *times)


def _checked(name: str, kind: str) -> str:
    if not 0 < len(name) <= _LONGEST_NAME:
        raise InputError(f"A {kind} name needs 1 to {_LONGEST_NAME} characters, and this has {len(name):,}.")
    return name
