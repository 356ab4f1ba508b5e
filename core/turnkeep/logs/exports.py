"""Sessions that Turnkeep exported."""

from typing import Any

from turnkeep.logs.found import Found
from turnkeep.logs.values import dicts

NAME = "Turnkeep session"


def find(records: list[Any]) -> list[Found]:
    if not any("turnkeep_export" in record for record in dicts(records[:1])):
        return []
    from turnkeep import archive  # it brings pydantic, which no other format needs

    sessions = [archive.read_export(record) for record in records if archive.is_export(record)]
    return [Found(NAME, session.title, len(session.messages), session) for session in sessions]
