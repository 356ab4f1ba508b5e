"""Sessions that Turnkeep exported."""

from typing import Any

from turnkeep import archive
from turnkeep.logs.found import Found

NAME = "Turnkeep session"


def find(records: list[Any]) -> list[Found]:
    sessions = [archive.read_export(record) for record in records if archive.is_export(record)]
    return [Found(NAME, session.title, len(session.messages), session) for session in sessions]
