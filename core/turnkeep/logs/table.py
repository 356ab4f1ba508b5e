"""CSV: a row for each message, or for each question and its answer."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import NamedTuple

from turnkeep.errors import InputError
from turnkeep.logs import limits
from turnkeep.logs.collector import Collector
from turnkeep.logs.found import Found
from turnkeep.logs.openai_chat import read_message
from turnkeep.logs.speakers import cast
from turnkeep.logs.text import starts_turn
from turnkeep.logs.times import day_comes_first, read_time
from turnkeep.logs.words import COLUMNS, plain, role_of
from turnkeep.messages import Json

NAME = "CSV"
_DELIMITERS = ",;\t|"
_ROWS_ABOVE = 30
"""How far down the header may be."""


class Row(NamedTuple):
    line: int
    cells: dict[str, str]


class Header(NamedTuple):
    line: int
    delimiter: str
    names: list[str]

    def columns(self) -> dict[str, int]:
        names = [plain(name[:40]) for name in self.names]
        places = {column: [names.index(word) for word in words if word in names] for column, words in COLUMNS.items()}
        return {column: found[0] for column, found in places.items() if found}


def header_of(text: str) -> Header | None:
    """None for a text log, even one that quotes a table."""
    lines = list(islice(io.StringIO(text[:100_000]), _ROWS_ABOVE))
    for number, line in enumerate(lines, 1):
        if starts_turn(line):
            return None
        json_follows = any("{" in below for below in lines[number : number + 3])
        for delimiter in filter(line.__contains__, _DELIMITERS):
            header = Header(number, delimiter, next(csv.reader([line], delimiter=delimiter, skipinitialspace=True)))
            columns = header.columns().keys()
            if (
                columns >= {"role", "text"}
                or columns >= {"question", "answer"}
                or (json_follows and _holds_json(header))
            ):
                return header
    for delimiter in _DELIMITERS:
        roles = [role_of(line.split(delimiter)[0]) for line in lines if delimiter in line]
        if lines and delimiter in lines[0] and roles[0] and {"user", "assistant"} <= set(roles):
            return Header(0, delimiter, ["role", "text"])
    return None


def lacking(text: str) -> str:
    """For a table that is nearly a log, which column it lacks."""
    line = text.lstrip()[:1000].partition("\n")[0]
    columns = Header(1, "", re.split(f"[{_DELIMITERS}]", line)).columns()
    if len(columns) < 2:
        return ""
    lacks = ("text", "content, text or message") if "role" in columns else ("role", "role, speaker or sender")
    return "The table has no {} column. Name one {}.".format(*lacks)


def _holds_json(header: Header) -> bool:
    names = {name.strip() for name in header.names}
    return bool(names & {"messages", "conversations"}) or names >= {"type", "startTime", "input"}


def records(text: str, header: Header) -> list[Json] | None:
    """The rows of a table whose cells hold JSON, such as a dataset or an export from Langfuse."""
    if not _holds_json(header) or header.columns().keys() >= {"role", "text"}:
        return None
    return [dict(zip(map(str.strip, header.names), cells, strict=False)) for _, cells in _rows(text, header)]


def find(text: str, header: Header) -> list[Found]:
    columns = header.columns()
    groups: dict[str, list[Row]] = {}
    key = ""
    for line, cells in _rows(text, header):
        if any(cells[len(header.names) :]):
            raise InputError(
                f'Line {line:,} has more cells than the header. Put text that holds "{header.delimiter}" in quotes.'
            )
        row = Row(line, {column: cells[at] for column, at in columns.items() if at < len(cells)})
        key = row.cells.get("conversation") or key
        groups.setdefault(key, []).extend(
            [row] if columns.keys() >= {"role", "text"} else _pair(row, key not in groups)
        )
    if not groups:
        raise InputError("The table has a header and no rows.")
    if not any(row.cells.get("text") for rows in groups.values() for row in rows):
        raise InputError("The table's text column is empty in every row.")
    day_first = day_comes_first(_time(row) for rows in groups.values() for row in rows)
    return [Found(NAME, key, len(rows), partial(_read, rows, day_first)) for key, rows in groups.items()]


def _rows(text: str, header: Header) -> Iterator[tuple[int, list[str]]]:
    csv.field_size_limit(max(csv.field_size_limit(), limits.MESSAGE_CHARACTERS))
    lines = islice(io.StringIO(text), header.line, None)
    reader = csv.reader(lines, delimiter=header.delimiter, skipinitialspace=True, strict=header.delimiter in ",;")
    start = header.line + 1
    try:
        for row in reader:
            if any(cells := [cell.strip() for cell in row]) and row != header.names:
                yield start, cells
            start = header.line + reader.line_num + 1
    except csv.Error as error:
        cause = "A quote is not closed, or one inside a text is not doubled"
        cause = f"A cell has more than {limits.MESSAGE_CHARACTERS:,} characters" if "limit" in str(error) else cause
        raise InputError(f"Line {start:,}: {cause}.") from None


def _pair(row: Row, opens: bool) -> list[Row]:
    sides = [("system", "system")] * opens + [("user", "question"), ("assistant", "answer")]
    return [
        Row(row.line, row.cells | {"role": role, "text": row.cells[column], "name": ""})
        for role, column in sides
        if row.cells.get(column)
    ]


def _time(row: Row) -> str:
    date, time = row.cells.get("date", ""), row.cells.get("time", "")
    return f"{date} {time}".strip() if len(time) < len("10:30:00 PM.") and ":" in time else time or date


def _read(rows: list[Row], day_first: bool | None, out: Collector) -> None:
    spoken = [row for row in rows if row.cells.get("text") or row.cells.get("tool_calls")]
    out.left_out["rows without text"] += len(rows) - len(spoken)
    labels = [plain(row.cells.get("role", "")[:80]) for row in spoken]
    roles = cast(filter(None, labels))
    messages = []
    for row, label in zip(spoken, labels, strict=True):
        written = row.cells.get("role", "")
        name = row.cells.get("name") or (None if role_of(written) else written)
        try:
            message = read_message(row.cells | {"role": roles.get(label) or written, "name": name, "time": None})
            messages.append(replace(message, time=read_time(_time(row), day_first)))
        except InputError as error:
            raise InputError(f"Line {row.line:,}: {error}") from None
        out.left_out["unreadable timestamps"] += bool(_time(row) and not messages[-1].time)
    times = [message.time for message in messages if message.time]
    newest_first = len(times) == len(messages) and len(set(times)) > 1 and times == sorted(times, reverse=True)
    out.add(*(reversed(messages) if newest_first else messages))
