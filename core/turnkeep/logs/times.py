"""Timestamps as programs and people write them. An offset is kept, as it decides the date; without one, it is UTC."""

import re
import unicodedata
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta, timezone
from typing import Any

from turnkeep.errors import InputError
from turnkeep.logs.words import ZONE_HOURS

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_SPREADSHEET_EPOCH = datetime(1899, 12, 30, tzinfo=UTC)
_NUMBER = re.compile(r"\d+(\.\d+)?")
_YEAR_LAST = re.compile(r"(?<![\d:./-])(\d{1,2})([/.-])(\d{1,2})\2(\d{4}|\d\d)(?!\d)")
_REWRITES = [
    (re.compile(r"(\d+) ?年 ?(\d+) ?月 ?(\d+) ?[日号]"), r"\1-\2-\3 "),
    (re.compile(r"(\d+)[点时](\d+)分?"), r"\1:\2"),
    (re.compile(r"(?:上午|早上|凌晨) ?([\d:]+)"), r"\1 AM"),
    (re.compile(r"(?:下午|晚上|中午) ?([\d:]+)"), r"\1 PM"),
    (re.compile(r"(?:GMT|UTC)(?=[+-])|\(.*\)|(?:星期|周)."), " "),  # dateutil reads GMT+8 as eight hours behind
]


def read_time(value: Any, day_first: bool | None = None) -> datetime | None:
    """None if the value names no day. A date such as 01/02/2024 is refused unless `day_first` is known."""
    if isinstance(value, int | float):
        return _from_number(value)
    if not isinstance(value, str) or len(value) > 80:
        return None
    text = unicodedata.normalize("NFKC", value).strip()
    if _NUMBER.fullmatch(text) and len(text) not in (8, 14):
        return _from_number(int(text) if text.isdecimal() else float(text))
    try:
        time: datetime | None = datetime.fromisoformat(text)
    except ValueError:
        time = _from_words(text, day_first)
    return time.replace(tzinfo=time.tzinfo or UTC) if time and 1900 < time.year < 9000 else None


def day_comes_first(values: Iterable[Any]) -> bool | None:
    """The order of day and month in a log, from the first date that can be read only one way."""
    for value in values:
        if isinstance(value, str) and (date := _YEAR_LAST.search(value[:80])):
            if int(date[1]) > 12 or int(date[3]) > 12:
                return int(date[1]) > 12
            if date[2] == ".":
                return True
    return None


def _from_number(number: float) -> datetime | None:
    if 30_000 < number < 80_000:
        return _SPREADSHEET_EPOCH + timedelta(seconds=round(number * 86_400))
    for per_second in (1, 10**3, 10**6, 10**9):
        if 10**8 * per_second <= number < 10**11 * per_second:
            return _EPOCH + timedelta(seconds=number / per_second)
    return None


def _from_words(text: str, day_first: bool | None) -> datetime | None:
    from dateutil import parser

    for pattern, replacement in _REWRITES:
        text = pattern.sub(replacement, text)
    date = _YEAR_LAST.search(text)
    if date and day_first is None and (day_first := day_comes_first([text])) is None and int(date[1]) != int(date[3]):
        raise InputError(f'In the date "{text}", either number could be the month. Write dates as 2024-01-31.')
    try:
        time: datetime = parser.parse(text, default=datetime(4, 1, 1), dayfirst=bool(date and day_first), tzinfos=_zone)
        time.utcoffset()
    except (ValueError, ArithmeticError, KeyError):
        return None
    return time


def _zone(name: str | None, seconds: int | None) -> timezone:
    return timezone(timedelta(seconds=seconds or 0, hours=ZONE_HOURS[name] if name and seconds is None else 0))
