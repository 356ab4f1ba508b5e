"""Opens a log. Formats are told apart by their content: first the envelope, then the shape of the messages."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePath
from typing import Any

from turnkeep.entries import Conversation
from turnkeep.errors import InputError
from turnkeep.logs import chat, chatgpt, claude_code, exports, json_text, limits, table, text, transcripts
from turnkeep.logs.collector import Collector
from turnkeep.logs.found import Found, Listing, as_title
from turnkeep.logs.recorded import bodies, langfuse, otel
from turnkeep.logs.source import read_bytes, to_text, unpack
from turnkeep.logs.values import as_dict

_READERS = (exports.find, chatgpt.find, claude_code.find, langfuse.find, otel.find, bodies.find, transcripts.find)
_FENCE = re.compile(r"\s*+```\w*+[ \r]*+\n")
_WRAPPINGS = 4
"""How many levels of unknown objects may lie around a log."""


class LogFile:
    """The conversations of one file. Each is read only when it is asked for."""

    def __init__(self, found: list[Found], name: str) -> None:
        self._found, self._name = found, name
        self.format = found[0].format
        stem = PurePath(name).stem or "Conversation"
        self.listing = [
            Listing(as_title(one.title) or as_title(f"{stem} {number}" if len(found) > 1 else stem), one.size)
            for number, one in enumerate(found, 1)
        ]

    def conversation(self, index: int) -> Conversation:
        """`index` counts from 0."""
        if not 0 <= index < len(self._found):
            raise InputError(f"There is no conversation {index + 1:,}: the log has {len(self._found):,}.")
        found = self._found[index]
        if isinstance(found.read, Conversation):
            return found.read
        out = Collector()
        several = len(self._found) > 1
        with _place(", ".join(filter(None, [self._name, f"conversation {index + 1:,}" if several else ""]))):
            found.read(out)
            left_out = +out.left_out
            read = Conversation(tuple(out.entries), self.listing[index].title, found.format, dict(left_out))
            if not several and not read.messages:
                counts = ", ".join(f"{count:,} {kind}" for kind, count in left_out.items())
                raise InputError("The log has no messages" + (f", only {counts}." if counts else "."))
        return read


def open_log(source: Path | bytes, name: str = "") -> LogFile:
    """Read a log from a path or from its bytes. `name` is for messages and titles, and never decides the format."""
    if not isinstance(source, bytes):
        name = name or source.name
        source = read_bytes(source, limits.FILE_BYTES)
    limits.check_size(name or "The log", len(source), limits.FILE_BYTES)
    members = unpack(source, name or "The log")
    del source
    found: list[Found] = []
    while members:
        member = members[0][0]
        content = to_text(members.pop(0)[1], member)
        with _place(member if member != "The log" else ""):
            found += _find(content)
    if not found:
        raise InputError(
            f"{name or 'The log'} is in no known format. A log is JSON with messages that have a `role`, "
            "CSV with a role and a text column, or text with lines that start like `User:`."
        )
    return LogFile(found, name)


@contextmanager
def _place(place: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}" if place else str(error)) from None


def _find(content: str) -> list[Found]:
    if not content or content.isspace():
        raise InputError("The log is empty.")
    if (fence := _FENCE.match(content)) and content.rstrip().endswith("```"):
        content = "\n" + content[fence.end() :].rstrip().removesuffix("```")
    if json_text.is_json(content):
        values = json_text.read_values(content)
        return _find_in(values[0] if len(values) == 1 and isinstance(values[0], list) else values)
    content = content.replace("\r\n", "\n").replace("\r", "\n")
    if not (header := table.header_of(content)):
        if not (found := text.find(content)) and (cause := table.lacking(content)):
            raise InputError(cause)
        return found
    records = table.records(content, header)
    return table.find(content, header) if records is None else _find_in(records)


def _find_in(records: list[Any]) -> list[Found]:
    for _ in range(_WRAPPINGS):
        for find in _READERS:
            if found := find(records):
                return found
        inner = [value for record in records for value in as_dict(record).values() if isinstance(value, dict | list)]
        lists = [value for value in inner + records if isinstance(value, list)]
        loose = [item for value in lists if not any(map(chat.is_message, value[:50])) for item in value]
        records = [value for value in inner if isinstance(value, dict) or any(map(chat.is_message, value[:50]))] + loose
    return []
