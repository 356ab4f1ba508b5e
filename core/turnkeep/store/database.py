"""Connections, transactions and migrations: all that differs between SQLite and PostgreSQL."""

import contextlib
import functools
import json
import logging
import os
import sqlite3
import threading
import time
import weakref
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from sqlalchemy import (
    URL,
    Connection,
    Engine,
    Insert,
    Table,
    column,
    create_engine,
    event,
    func,
    inspect,
    select,
    table,
)
from sqlalchemy.exc import OperationalError, SQLAlchemyError, StatementError

from turnkeep.errors import InputError, StoreError
from turnkeep.store import schema
from turnkeep.store.location import describe, without_passwords

_WAIT_SECONDS = 30
"""How long a write waits for another process's."""
_ADVISORY_LOCK = int.from_bytes(b"turnkeep")
_OPENING = threading.Lock()
"""Alembic keeps its context in module variables, and closing a file drops the process's SQLite locks on it."""


class Database:
    def __init__(self, url: URL) -> None:
        self.url, self.name = url, describe(url)
        self._sqlite = url.drivername == "sqlite"
        # SQLite has one writer, and its own wait is a sleep. Threads queue here instead.
        self._writer = threading.RLock() if self._sqlite else contextlib.nullcontext()
        self.insert_new = functools.cache(self._insert_new)
        with _OPENING, self._explained("opened"):
            self._engine: Engine = self._open_file() if self._sqlite else self._open_server()
            try:
                self._migrate()
            except BaseException:
                self.close()
                raise
        _open.add(self)

    def close(self) -> None:
        self._engine.dispose()

    @contextlib.contextmanager
    def reading(self) -> Iterator[Connection]:
        with self._explained("read"), self._engine.connect() as connection:
            yield connection

    @contextlib.contextmanager
    def writing(self, *, alone: bool = False) -> Iterator[Connection]:
        """One transaction. Those that change what sessions share run `alone`, one at a time across processes."""
        with self._explained("written"), self._writer, self._engine.begin() as connection:
            if alone:
                self._lock(connection)
            yield connection

    def _insert_new(self, into: Table) -> Insert:
        """An insert that passes over the rows that are already there."""
        statement: Insert = self._insert(into).on_conflict_do_nothing()
        return statement

    def put(self, connection: Connection, into: Table, **row: Any) -> None:
        """Insert a row, or replace the one with its key."""
        statement = self._insert(into).values(row)
        connection.execute(statement.on_conflict_do_update(index_elements=into.primary_key, set_=statement.excluded))

    def scrub(self) -> None:
        """Take deleted rows out of the files. SQLite zeroes them, but not old copies left where it moved a row."""
        try:
            with self._explained("compacted"), self._writer, self._engine.connect() as connection:
                run = connection.execution_options(isolation_level="AUTOCOMMIT").exec_driver_sql
                if not self._sqlite:
                    run(f"VACUUM {', '.join(schema.tables.tables)}")
                    return
                try:
                    run("VACUUM")
                finally:
                    if run("PRAGMA wal_checkpoint(TRUNCATE)").scalar():
                        raise StoreError(f"Another program is reading the store at {self.name}.")
        except StoreError as error:
            logging.getLogger(__name__).warning("%s Deleted text may stay in its files until the next delete.", error)

    def _insert(self, into: Table) -> Any:
        if self._sqlite:
            from sqlalchemy.dialects import sqlite

            return sqlite.insert(into)
        from sqlalchemy.dialects import postgresql

        return postgresql.insert(into)

    def _open_file(self) -> Engine:
        path = Path(self.name)
        path.parent.mkdir(0o700, parents=True, exist_ok=True)
        with contextlib.suppress(FileExistsError):
            path.touch(0o600, exist_ok=False)  # SQLite gives its -wal and -shm files the same mode.
        engine = create_engine(self.url, connect_args={"timeout": _WAIT_SECONDS}, hide_parameters=True, max_overflow=-1)
        event.listen(engine, "connect", _set_pragmas)
        return engine

    def _open_server(self) -> Engine:
        options = {"connect_timeout": 10, "client_encoding": "utf8"}
        options = {name: value for name, value in options.items() if name not in self.url.query}
        try:
            return create_engine(self.url, connect_args=options, hide_parameters=True, pool_pre_ping=True)
        except ImportError:
            raise StoreError("PostgreSQL needs its driver: pip install 'turnkeep[postgres]'.") from None

    def _lock(self, connection: Connection) -> None:
        if self._sqlite:
            connection.exec_driver_sql("BEGIN IMMEDIATE")
        else:
            connection.execute(select(func.pg_advisory_xact_lock(_ADVISORY_LOCK)))

    def _migrate(self) -> None:
        """A store that is current is only read, and Alembic is not imported. One from a newer version is refused."""
        with self._engine.connect() as connection:
            found = None
            if inspect(connection).has_table(schema.VERSION_TABLE):
                found = connection.scalar(select(table(schema.VERSION_TABLE, column("version_num"))))
        if found == schema.REVISION:
            return
        if found is not None and not (found.isdecimal() and int(found) < int(schema.REVISION)):
            raise StoreError(
                f"The store at {self.name} has format version {found}, from a newer Turnkeep. It was not changed. "
                "Upgrade Turnkeep to open it."
            )
        from alembic import command, config

        if self._sqlite:
            self._switch_to_wal()
        with self._engine.begin() as connection:
            self._lock(connection)
            settings = config.Config(attributes={"connection": connection})
            settings.set_main_option("script_location", "turnkeep.store:migrations")
            command.upgrade(settings, "head")

    def _switch_to_wal(self) -> None:
        """When two processes switch at once, SQLite refuses one of them without waiting."""
        deadline = time.monotonic() + _WAIT_SECONDS
        while True:
            try:
                with self._engine.connect() as connection:
                    connection.exec_driver_sql("PRAGMA journal_mode=WAL").all()
                return
            except OperationalError as error:
                if getattr(error.orig, "sqlite_errorcode", 0) != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                    raise
                time.sleep(0.01)

    @contextlib.contextmanager
    def _explained(self, done: str) -> Iterator[None]:
        """The driver's own error is not chained, because it may hold a password or a conversation's text."""
        try:
            yield
        except (SQLAlchemyError, OSError, json.JSONDecodeError) as error:
            cause = error.orig if isinstance(error, StatementError) else error
            if isinstance(cause, InputError):
                raise cause from None
            reason = "a row is damaged" if isinstance(cause, json.JSONDecodeError) else str(cause).partition("\n")[0]
            reason = without_passwords(reason, self.url).rstrip(".")
            raise StoreError(f"The store at {self.name} could not be {done}: {reason}.{self._advice(cause)}") from None

    def _advice(self, cause: BaseException | None) -> str:
        elsewhere = "TURNKEEP_HOME or --store chooses another place."
        if getattr(cause, "sqlite_errorname", "").startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")):
            return f" Restore it from a backup, or move it aside. {elsewhere}"
        if not self._sqlite:
            return ""
        path = Path(self.name)
        nearest = next(folder for folder in path.parents if os.path.exists(folder))  # noqa: PTH110 - never raises
        return "" if os.access(nearest, os.W_OK) else f" The folder {nearest} is read-only. {elsewhere}"


def _leave_parents_connections() -> None:
    """Servers such as gunicorn fork their workers, and no connection may serve two processes."""
    for database in _open:
        database._engine.dispose(close=database._sqlite)


_open: weakref.WeakSet[Database] = weakref.WeakSet()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_leave_parents_connections)


def _set_pragmas(connection: sqlite3.Connection, _: object) -> None:
    connection.executescript("PRAGMA synchronous=FULL; PRAGMA secure_delete=ON; PRAGMA foreign_keys=ON")
