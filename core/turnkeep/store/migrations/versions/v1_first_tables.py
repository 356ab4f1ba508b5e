"""Format version 1."""

from alembic import op
from sqlalchemy import Column, Double, ForeignKey, Integer, LargeBinary, Text

revision = "1"
down_revision = None


def _branch() -> Column[int]:
    return Column("branch", Integer, ForeignKey("turnkeep_branches.id"), primary_key=True)


def _key(name: str) -> Column[str]:
    return Column(name, Text, primary_key=True)


def _text(name: str) -> Column[str]:
    return Column(name, Text, nullable=False)


def _number(name: str, *, key: bool = False) -> Column[int]:
    return Column(name, Integer, nullable=False, primary_key=key)


def upgrade() -> None:
    op.create_table(
        "turnkeep_branches",
        _number("id", key=True),
        Column("parent", Integer, ForeignKey("turnkeep_branches.id"), index=True),
        _number("start"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "turnkeep_sessions",
        _branch(),
        Column("id", Text, nullable=False, unique=True),
        *map(_number, ("version", "messages")),
        *map(_text, ("title", "source")),
        *(Column(name, Double, nullable=False) for name in ("created", "updated")),
    )
    op.create_table("turnkeep_entries", _branch(), _number("position", key=True), _text("record"))
    op.create_table("turnkeep_metadata", _branch(), _key("name"), _text("value"))
    op.create_table("turnkeep_marks", _branch(), Column("key", Text, primary_key=True, index=True))
    op.create_table("turnkeep_answers", _branch(), _key("key"), _number("position"), _text("answer"))
    op.create_table(
        "turnkeep_vectors",
        _branch(),
        *map(_key, ("embedder", "key")),
        _number("position"),
        Column("vector", LargeBinary, nullable=False),
    )
    op.create_table("turnkeep_texts", _key("hash"), _text("text"))
    op.create_table(
        "turnkeep_attachments",
        _branch(),
        _number("position", key=True),
        Column("hash", Text, ForeignKey("turnkeep_texts.hash"), primary_key=True, index=True),
    )
    op.create_table(
        "turnkeep_documents",
        _key("name"),
        Column("hash", Text, ForeignKey("turnkeep_texts.hash"), nullable=False),
        _text("tags"),
    )
    op.create_table("turnkeep_presets", _key("name"), _text("settings"))
