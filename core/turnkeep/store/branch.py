"""One session's rows: its entries, those it shares with the sessions it was forked from, and its caches."""

import json
import time
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, Table, Text, and_, bindparam, or_, select, type_coerce

from turnkeep.archive.entries import Batch, document_hashes
from turnkeep.errors import ConflictError, MissingSessionError, StoreError
from turnkeep.messages import Json
from turnkeep.store.database import Database
from turnkeep.store.schema import answers, attachments, branches, entries, marks, sessions, texts, vectors

_KEYS_PER_QUERY = 5000
_MOVE_HEAD = (
    sessions.update()
    .where(sessions.c.branch == bindparam("own"), sessions.c.version == bindparam("old"))
    .values(version=bindparam("new"), messages=sessions.c.messages + bindparam("added"), updated=bindparam("now"))
)
_ADD_ENTRIES = entries.insert()
_DROP_MARKS = marks.delete().where(marks.c.branch == bindparam("own"))
_READ_HEAD = select(sessions.c.version, sessions.c.title, sessions.c.source).where(
    sessions.c.branch == bindparam("own")
)
_READ_VECTORS = select(vectors.c.key, vectors.c.vector).where(
    vectors.c.branch.in_(bindparam("branches", expanding=True)),
    vectors.c.embedder == bindparam("embedder"),
    vectors.c.key.in_(bindparam("keys", expanding=True)),
)


class Loaded(NamedTuple):
    title: str
    source: str
    records: list[Json]
    documents: dict[str, str]
    answers: dict[str, str]


class Span(NamedTuple):
    branch: int
    start: int
    stop: int | None
    """None for the session's own branch, which is still growing."""


class Branch:
    def __init__(self, database: Database, connection: Connection, id: int, session: str) -> None:
        self.id, self.session, self._database = id, session, database
        self.spans: list[Span] = []
        """Its own, and then each ancestor's."""
        branch, stop = id, None
        while branch is not None:
            if not (row := connection.execute(branches.select().where(branches.c.id == branch)).first()):
                raise self._missing()
            self.spans.append(Span(branch, row.start, stop))
            branch, stop = row.parent, row.start

    def load(self, since: int = 0) -> Loaded:
        """The entries from position `since` on, with their documents and the model answers made for them."""
        with self._database.reading() as connection:
            version, title, source = self.head(connection)
            if version == since:
                return Loaded(title, source, [], {}, {})
            wanted = self._within(entries, since, version)
            rows = select(type_coerce(entries.c.record, Text)).where(wanted).order_by(entries.c.position)
            records = json.loads(f"[{','.join(connection.scalars(rows).all())}]")
            attached = select(attachments.c.hash).where(self._within(attachments, since, version))
            documents = connection.execute(texts.select().where(texts.c.hash.in_(attached))).all()
            written = self._answers(connection, since, version)
            self.head(connection)  # It may have been deleted between these reads.
        if len(records) != version - since:
            raise StoreError(f"The store at {self._database.name} is damaged: session {self.session} lacks entries.")
        return Loaded(title, source, records, {row.hash: row.text for row in documents}, written)

    def answers(self, version: int) -> dict[str, str]:
        with self._database.reading() as connection:
            return self._answers(connection, 0, version)

    def _answers(self, connection: Connection, since: int, version: int) -> dict[str, str]:
        rows = connection.execute(answers.select().where(self._within(answers, since, version)))
        return {row.key: row.answer for row in rows}

    def head(self, connection: Connection) -> tuple[int, str, str]:
        if not (row := connection.execute(_READ_HEAD, {"own": self.id}).first()):
            raise self._missing()
        return row.version, row.title, row.source

    def append(self, version: int, batch: Batch) -> None:
        """Add a batch whole, if the log still has `version` entries. It is on disk when this returns."""
        with self._database.writing(alone=any("documents" in record for record in batch.records)) as connection:
            self.write(connection, version, batch)

    def write(self, connection: Connection, version: int, batch: Batch) -> None:
        added = sum(record["type"] == "message" for record in batch.records)
        head = {"own": self.id, "old": version, "new": version + len(batch.records), "added": added, "now": time.time()}
        if not connection.execute(_MOVE_HEAD, head).rowcount:
            raise ConflictError(
                f"Someone else wrote to session {self.session}: it is at version {self.head(connection)[0]}, "
                f"and this write was made against version {version}. Nothing was written."
            )
        numbered = list(enumerate(batch.records, version))
        if numbered:
            connection.execute(_ADD_ENTRIES, [{"branch": self.id, "position": at, "record": r} for at, r in numbered])
        if attached := [(at, hash) for at, record in numbered for hash in document_hashes(record)]:
            self._add(connection, texts, [{"hash": h, "text": batch.documents[h]} for h in {h for _, h in attached}])
            self._add(connection, attachments, [{"branch": self.id, "position": at, "hash": h} for at, h in attached])
        if batch.marks is not None:
            connection.execute(_DROP_MARKS, {"own": self.id})
            self._add(connection, marks, ({"branch": self.id, "key": key} for key in batch.marks))
        if batch.title:
            untitled = sessions.update().where(sessions.c.branch == self.id, sessions.c.title == "")
            connection.execute(untitled.values(title=batch.title))
        self._add_caches(connection, version + len(numbered) - 1, batch)

    def cache(self, vectors: Mapping[tuple[str, str], bytes]) -> None:
        """Add vectors with no entry. They cannot conflict, and a deleted session takes none."""
        with self._database.writing() as connection:
            held = sessions.update().where(sessions.c.branch == self.id).values(version=sessions.c.version)
            if (version := connection.scalar(held.returning(sessions.c.version))) is not None:
                self._add_caches(connection, version - 1, Batch(vectors=vectors))

    def vectors(self, embedder: str, keys: Sequence[str]) -> dict[str, bytes]:
        """Keys are hashes of text, so a fork finds in its ancestors only the vectors of what it holds itself."""
        found: dict[str, bytes] = {}
        where = {"branches": [span.branch for span in self.spans], "embedder": embedder}
        with self._database.reading() as connection:
            for start in range(0, len(keys), _KEYS_PER_QUERY):
                some = list(keys[start : start + _KEYS_PER_QUERY])
                found.update(
                    {row.key: row.vector for row in connection.execute(_READ_VECTORS, {**where, "keys": some})}
                )
        return found

    def _add_caches(self, connection: Connection, position: int, batch: Batch) -> None:
        own = {"branch": self.id, "position": position}
        self._add(connection, answers, ({**own, "key": key, "answer": text} for key, text in batch.answers.items()))
        rows = ({**own, "embedder": name, "key": key, "vector": data} for (name, key), data in batch.vectors.items())
        self._add(connection, vectors, rows)

    def _add(self, connection: Connection, table: Table, rows: Iterable[Json]) -> None:
        if rows := list(rows):
            connection.execute(self._database.insert_new(table), rows)

    def _within(self, table: Table, since: int, version: int) -> ColumnElement[bool]:
        stops = {span.branch: version if span.stop is None else span.stop for span in self.spans}
        position = table.c.position
        return or_(*(and_(table.c.branch == id, position >= since, position < stop) for id, stop in stops.items()))

    def _missing(self) -> MissingSessionError:
        return MissingSessionError(f"Session {self.session} has been deleted.")
