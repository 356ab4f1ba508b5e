"""The tables as they are today. Alembic makes them: a change here needs a migration and a new `REVISION`.

A branch is a run of entries. An entry's parent is the one before it, and a branch's first entry follows entry
`start - 1` of its parent branch. A session names its head as a branch and a length, so a fork copies nothing.
"""

import json
from typing import Any

from sqlalchemy import (
    Column,
    Dialect,
    Double,
    ForeignKey,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    TypeDecorator,
)

from turnkeep.archive.text import to_json

REVISION = "1"
VERSION_TABLE = "turnkeep_version"


class JsonText(TypeDecorator[Any]):
    """Whatever users write is stored as JSON, because PostgreSQL's text cannot hold NUL."""

    impl = Text
    cache_ok = True

    def process_bind_param(self, value: Any, dialect: Dialect) -> str:
        return to_json(value)

    def process_result_value(self, value: Any, dialect: Dialect) -> Any:
        return json.loads(value)


tables = MetaData()


def _branch() -> Column[int]:
    return Column("branch", ForeignKey("turnkeep_branches.id"), primary_key=True)


branches = Table(
    "turnkeep_branches",
    tables,
    Column("id", Integer, primary_key=True),
    Column("parent", ForeignKey("turnkeep_branches.id"), index=True),
    Column("start", Integer, nullable=False),
    sqlite_autoincrement=True,  # A writer that outlives its session must never meet another under the same id.
)
sessions = Table(
    "turnkeep_sessions",
    tables,
    _branch(),
    Column("id", JsonText, nullable=False, unique=True),
    Column("version", Integer, nullable=False),
    Column("messages", Integer, nullable=False),
    Column("title", JsonText, nullable=False),
    Column("source", JsonText, nullable=False),
    Column("created", Double, nullable=False),
    Column("updated", Double, nullable=False),
)
entries = Table(
    "turnkeep_entries",
    tables,
    _branch(),
    Column("position", Integer, primary_key=True),
    Column("record", JsonText, nullable=False),
)
metadata = Table(
    "turnkeep_metadata",
    tables,
    _branch(),
    Column("name", JsonText, primary_key=True),
    Column("value", JsonText, nullable=False),
)
marks = Table(
    "turnkeep_marks",
    tables,
    _branch(),
    Column("key", Text, primary_key=True, index=True),
)
# A cached row's `position` is the last entry that it can have been made from.
answers = Table(
    "turnkeep_answers",
    tables,
    _branch(),
    Column("key", JsonText, primary_key=True),
    Column("position", Integer, nullable=False),
    Column("answer", JsonText, nullable=False),
)
vectors = Table(
    "turnkeep_vectors",
    tables,
    _branch(),
    Column("embedder", JsonText, primary_key=True),
    Column("key", Text, primary_key=True),
    Column("position", Integer, nullable=False),
    Column("vector", LargeBinary, nullable=False),
)
texts = Table(
    "turnkeep_texts",
    tables,
    Column("hash", Text, primary_key=True),
    Column("text", JsonText, nullable=False),
)
attachments = Table(
    "turnkeep_attachments",
    tables,
    _branch(),
    Column("position", Integer, primary_key=True),
    Column("hash", ForeignKey("turnkeep_texts.hash"), primary_key=True, index=True),
)
documents = Table(
    "turnkeep_documents",
    tables,
    Column("name", JsonText, primary_key=True),
    Column("hash", ForeignKey("turnkeep_texts.hash"), nullable=False),
    Column("tags", JsonText, nullable=False),
)
presets = Table(
    "turnkeep_presets",
    tables,
    Column("name", JsonText, primary_key=True),
    Column("settings", JsonText, nullable=False),
)
