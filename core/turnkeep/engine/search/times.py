"""Reading a time reference as a range. Days are those of the asking message's own time zone."""

import re
from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Literal, NamedTuple

from turnkeep.engine.search.words import WORDS
from turnkeep.trace import TimeRange

_CALENDAR = WORDS["calendar"]
_MONTH = "|".join(_CALENDAR["months"])
_WEEKDAY = "|".join(_CALENDAR["weekdays"])
_NUMBER = "|".join([r"\d{1,3}", *reversed(_CALENDAR["numbers"])])
_DAY = r"(?P<day>[0-3]?\d)(?:st|nd|rd|th)?\b"
_YEAR = r"(?P<year>(?:19|20)\d\d)"
_DATES = [
    re.compile(pattern)
    for pattern in (
        rf"(?<![\da-z-]){_YEAR}[-/](?P<month>[01]?\d)[-/](?P<day>[0-3]?\d)(?![\d-])",
        rf"(?<![\d./])(?P<month>0?[1-9]|1[0-2])/(?P<day>[0-3]?\d)/{_YEAR}\b",
        rf"(?<![\d./])(?P<day>[0-3]?\d)[./](?P<month>[01]?\d)[./]{_YEAR}\b",
        rf"\b{_DAY} (?:of )?(?P<month>{_MONTH})\b(?:,? ?{_YEAR}\b)?",
        rf"\b(?P<month>{_MONTH})\.? {_DAY}(?:,? ?{_YEAR}\b)?",
        rf"\b(?P<month>{_MONTH}),? (?:of )?{_YEAR}\b",
        rf"\b(?:in|during|of|last|early|late) (?P<month>{_MONTH})\b",
        rf"(?:{_YEAR}年)?(?<!\d)(?P<month>[01]?\d)月(?:(?P<day>[0-3]?\d)[日号])?",
        rf"\b(?:in|during) {_YEAR}\b",
        rf"{_YEAR}年",
    )
]
_WEEKDAYS = re.compile(
    rf"\b(?:last|on|from) (?P<day>{_WEEKDAY})\b|(?<![下每])(?P<back>上*)个?(?:周|星期|礼拜)(?P<number>{_WEEKDAY})"
)
_AGO = re.compile(rf"(?<![\da-z])({_NUMBER}) ?个?({'|'.join(_CALENDAR['units'].values())})(?: ago\b|[之以]?前)")
_PHRASES = [(re.compile(pattern), unit, back) for pattern, (unit, back) in _CALENDAR["phrases"].items()]
_JUST_NOW, _LAST_TIME = re.compile(_CALENDAR["just_now"]), re.compile(_CALENDAR["last_time"])


class Reference(NamedTuple):
    kind: Literal["date", "relative", "just_now", "last_time"]
    """The last two depend on the conversation, which narrows their range."""
    range: TimeRange


def find_reference(folded: str, now: datetime, *, timed: bool) -> Reference | None:
    """A log with no times has no calendar. A range that lies in the future says nothing about the history."""
    if found := _JUST_NOW.search(folded):
        return Reference("just_now", TimeRange(found[0], now, now))
    try:
        if timed and (dated := _date(folded, now)) and dated.start <= now:
            return Reference("date", dated)
        if timed and (relative := _relative(folded, now)):
            return Reference("relative", relative)
    except (ValueError, OverflowError):  # There is no such day, as with 31 June.
        return None
    found = _LAST_TIME.search(folded)
    return found and Reference("last_time", TimeRange(found[0], now, now))


def _date(folded: str, now: datetime) -> TimeRange | None:
    found = next(filter(None, (pattern.search(folded) for pattern in _DATES)), None)
    if not found:
        return None
    year, month, day = map(found.groupdict().get, ("year", "month", "day"))
    start = datetime(
        int(year or now.year), _number(month or "1", _CALENDAR["months"]), int(day or 1), tzinfo=now.tzinfo
    )
    if not year and start > now:
        start = start.replace(year=start.year - 1)
    return _period(found[0], start, "day" if day else "month" if month else "year", 0)


def _relative(folded: str, now: datetime) -> TimeRange | None:
    if found := _WEEKDAYS.search(folded):
        back = now.weekday() + 1 - _number(found["day"] or found["number"], _CALENDAR["weekdays"])
        return _period(found[0], now, "day", back + 7 * len(found["back"]) if found["back"] else back % 7 or 7)
    if found := _AGO.search(folded):
        unit = next(unit for unit, pattern in _CALENDAR["units"].items() if re.fullmatch(pattern, found[2]))
        return _period(found[0], now, unit, _number(found[1], _CALENDAR["numbers"]))
    for pattern, unit, back in _PHRASES:
        if found := pattern.search(folded):
            return _period(found[0], now, unit, back)
    return None


def _number(word: str, names: Sequence[str]) -> int:
    return int(word) if word.isdecimal() else next(n for n, name in enumerate(names, 1) if word in name.split("|"))


def _period(phrase: str, time: datetime, unit: str, back: int) -> TimeRange:
    """The calendar day, week, month or year that lies `back` of them before the one that holds `time`."""
    midnight = time.replace(hour=0, minute=0, second=0, microsecond=0)
    if unit in ("day", "week"):
        length = timedelta(days=1 if unit == "day" else 7)
        start = midnight - timedelta(days=time.weekday() * (unit == "week")) - back * length
        return TimeRange(phrase, start, start + length)
    months = 1 if unit == "month" else 12
    first = ((time.year * 12 + time.month - 1) // months - back) * months
    start, end = (midnight.replace(year=n // 12, month=n % 12 + 1, day=1) for n in (first, first + months))
    return TimeRange(phrase, start, end)
