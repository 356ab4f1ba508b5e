"""Removing a session's rows, less those that its forks still stand on."""

from sqlalchemy import Connection, func, select

from turnkeep.store.schema import (
    answers,
    attachments,
    branches,
    documents,
    entries,
    marks,
    metadata,
    sessions,
    texts,
    vectors,
)


def delete_branch(connection: Connection, branch: int) -> None:
    """An ancestor that was kept only for this branch goes with it."""
    for table in (sessions, metadata, marks):
        connection.execute(table.delete().where(table.c.branch == branch))
    while branch is not None and not connection.scalar(select(sessions.c.branch).where(sessions.c.branch == branch)):
        shared = connection.scalar(select(func.max(branches.c.start)).where(branches.c.parent == branch))
        for table in (entries, attachments, answers, vectors):
            connection.execute(table.delete().where(table.c.branch == branch, table.c.position >= (shared or -1)))
        if shared:
            return
        branch = connection.scalar(branches.delete().where(branches.c.id == branch).returning(branches.c.parent))


def delete_unused_texts(connection: Connection) -> None:
    used = select(attachments.c.hash).union(select(documents.c.hash))
    connection.execute(texts.delete().where(texts.c.hash.not_in(used)))
