"""Fixtures and small helpers for tests of the store and of sessions."""

import json

import pytest
from sqlalchemy import create_engine, select

from turnkeep import Settings, Store
from turnkeep.store import schema
from turnkeep.store.location import resolve

SMALL = Settings(window=1000, embedder="none")


@pytest.fixture
def store(store_url):
    """An empty store, on each database in turn."""
    with Store(store_url) as opened:
        yield opened


def converse(session, messages):
    """Run a live turn for each pair of a user message and its reply, and return the requests."""
    requests = []
    for asked, answered in zip(messages[::2], messages[1::2], strict=True):
        requests.append(session.prepare(asked).request)
        session.record(answered)
    return requests


def texts(session):
    return [message.text for message in session.messages]


def sql(url, *statements):
    """Run statements behind the store's back, and return the rows of the last."""
    engine = create_engine(resolve(url))
    try:
        with engine.begin() as connection:
            for statement in statements:
                result = (connection.exec_driver_sql if isinstance(statement, str) else connection.execute)(statement)
            return result.all() if result.returns_rows else None
    finally:
        engine.dispose()


def all_rows(store):
    """Every row of every table, by the table's name."""
    with store._database.reading() as connection:
        return {name: connection.execute(select(table)).all() for name, table in schema.tables.tables.items()}


class ScriptedWriter:
    """A chat model that classes every message as A, and summarises a span as its first message."""

    window = 4000

    def __init__(self):
        self.calls = 0

    def write(self, messages, *, max_tokens, temperature, tool=None):
        self.calls += 1
        if tool:
            return '{"class": "A"}'
        first = json.loads(messages[-1]["content"].splitlines()[0])
        return json.dumps({"facts": [{"text": first["text"], "sources": [first["id"]]}]})
