"""The largest input that is read. docs/limits.md states these, and past them a log is refused at once."""

from turnkeep.errors import InputError

MB = 1_000_000
FILE_BYTES = 1000 * MB
"""For a log, and for what a zip or gzip file unpacks to."""
DOCUMENT_BYTES = 200 * MB
MESSAGE_CHARACTERS = 20_000_000
OPEN_CALLS = 1000
"""How many unanswered calls a tool result is compared with."""
NESTING = 100
"""Levels of JSON in what is kept as structure: tool definitions, arguments and results."""


def check_size(what: str, size: int, limit: int) -> None:
    if size > limit:
        raise InputError(f"{what} is larger than the limit of {limit // MB:,} MB. Split it into smaller files.")
