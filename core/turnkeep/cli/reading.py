"""From a LOG argument to a conversation."""

import sys
from pathlib import Path

from turnkeep.cli.terminal import note, one_line
from turnkeep.entries import Conversation
from turnkeep.errors import InputError
from turnkeep.logs import LogFile, limits, open_log
from turnkeep.logs.source import read_stream

_MOST_LISTED = 200


def open_argument(log: str) -> LogFile:
    if log == "-":
        return open_log(read_stream(sys.stdin.buffer, "Standard input", limits.FILE_BYTES), "Standard input")
    return open_log(Path(log))


def choose(file: LogFile, number: int | None) -> Conversation:
    """One conversation, counted from 1. Whatever its reader left out is reported on stderr."""
    count = len(file.listing)
    if number is None and count > 1:
        rows = [f"{n:>5}  {one_line(item.title)} ({item.count:,} messages)" for n, item in enumerate(file.listing, 1)]
        more = [f"       and {count - _MOST_LISTED:,} more"] * (count > _MOST_LISTED)
        heading = f"The file has {count:,} conversations. Choose one with --conversation N."
        raise InputError("\n".join([heading, *rows[:_MOST_LISTED], *more]))
    if number is not None and not 1 <= number <= count:
        raise InputError(f"There is no conversation {number}: the file has {count:,}, counted from 1.")
    conversation = file.conversation((number or 1) - 1)
    if conversation.left_out:
        where = f" of conversation {number}" if count > 1 else ""
        note(f"Left out{where}: {', '.join(f'{kind} ({n:,})' for kind, n in conversation.left_out.items())}.")
    return conversation
