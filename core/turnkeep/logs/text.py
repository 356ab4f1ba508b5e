"""Plain text, in which a line that starts with a label such as `User:` or `用户：` starts a turn."""

import re
from collections import Counter
from functools import partial
from itertools import pairwise
from typing import NamedTuple

from turnkeep.errors import InputError
from turnkeep.logs.collector import Collector
from turnkeep.logs.found import Found
from turnkeep.logs.speakers import cast
from turnkeep.logs.times import day_comes_first, read_time
from turnkeep.logs.words import CERTAIN, plain, role_of
from turnkeep.messages import Message

NAME = "Text"
_LABEL = re.compile(
    r"""\s{0,8} (?: [\[(] (?P<before>[^\])]{0,30}\d[^\])]{0,30}) [\])] \s{0,2}
                | (?P<bare>\d[\d/.,:TZ+\ -]{5,34}(?:[AP]M\ -)?) \s )?
        (?P<mark>[#>*_\[【<\s-]{0,8}) (?P<label>[^\W\d_][\w.'’\ \xa0-]{0,29}?) [*_\]】>]{0,3}
        (?: \s? [\[(（] (?P<after>[^\])）]{1,40}) [\])）] [*_]{0,2} )?
        \s? (?P<colon> [:：](?!//) (?:\*\*|__)? | $ | (?<=[\]】]) )""",
    re.VERBOSE,
)
_COLOUR = re.compile(r"\x1b\[[\d;]{0,40}m")


class Mark(NamedTuple):
    line: int
    label: str
    key: str
    time: str
    rest: str


def find(text: str) -> list[Found]:
    lines = [_tidy(line) for line in text.split("\n")]
    marks = _marks(lines)
    speakers = _speakers(marks)
    marks = [mark for mark in marks if mark.key in speakers]
    if not marks:
        return []
    ends = [mark.line for mark in marks[1:]] + [len(lines)]
    texts = ["\n".join([mark.rest, *lines[mark.line + 1 : end]]).strip() for mark, end in zip(marks, ends, strict=True)]
    turns = list(zip(marks, texts, strict=True))
    opening = "\n".join(lines[: marks[0].line]).strip()
    title = next((text for mark, text in turns if role_of(mark.key) != "system"), "")
    return [Found(NAME, title, sum(map(bool, [opening, *texts])), partial(_read, opening, turns))]


def starts_turn(line: str) -> bool:
    return any(role_of(mark.key) == "user" for mark in _marks([_tidy(line)]))


def _tidy(line: str) -> str:
    """A line that starts with a colour code comes from a terminal, and the codes would hide its label."""
    return (_COLOUR.sub("", line) if line.startswith("\x1b") else line).rstrip()


def _marks(lines: list[str]) -> list[Mark]:
    """Every line that may start a turn. One inside a closed code fence does not."""
    fences = [number for number, line in enumerate(lines) if line.lstrip().startswith("```") or line.endswith(": ```")]
    fenced = (
        set()
        if len(fences) % 2
        else {n for a, b in zip(fences[::2], fences[1::2], strict=True) for n in range(a + 1, b)}
    )
    marks = []
    for number, line in enumerate(lines):
        if number not in fenced and (match := _LABEL.match(line[:200])):
            label = match["label"].strip()
            heading = match["mark"].strip(" ->") and role_of(label)
            if match["colon"] or heading:
                time = match["before"] or match["bare"] or match["after"] or ""
                marks.append(Mark(number, label, plain(label), time.strip(" -"), line[match.end() :]))
    return marks


def _speakers(marks: list[Mark]) -> set[str]:
    """A line such as `Note:` or `Answer:` inside a turn looks like a label too. The speakers take turns."""
    counts = Counter(mark.key for mark in marks)
    chosen = {key for key in counts if key in CERTAIN}
    for role in ("user", "assistant"):
        if role not in map(role_of, chosen):
            chosen.update(_partner(marks, counts, chosen, role))
    if chosen - {key for key in chosen if role_of(key) == "system"}:
        return chosen
    names = Counter(mark.key for mark in marks if not mark.label[0].islower() and mark.key not in chosen).most_common()
    if len(names) < 2 or (names[0][1] < 2 and (len(names) > 2 or marks[0].line)):
        return set()
    return chosen | {key for rank, (key, count) in enumerate(names) if rank < 2 or count > max(1, names[0][1] // 4)}


def _partner(marks: list[Mark], counts: Counter[str], chosen: set[str], role: str) -> list[str]:
    """The labels for a role: the one that most often borders on the other side's, and its words that answer them."""
    other = "assistant" if role == "user" else "user"
    sides = {key for key in chosen if role_of(key) == other} or {key for key in counts if role_of(key) == other}
    borders: Counter[str] = Counter()
    for one, following in pairwise(marks):
        for side, key in ((one.key, following.key), (following.key, one.key)):
            borders[key] += side in sides
    open_to = [key for key in counts if role_of(key) == role or (role_of(key) is None and borders[key])]
    best = sorted(open_to, key=lambda key: -borders[key] - counts[key] - 2 * (role_of(key) == role))[:1]
    return best + [after.key for one, after in pairwise(marks) if one.key in sides and role_of(after.key) == role]


def _read(opening: str, turns: list[tuple[Mark, str]], out: Collector) -> None:
    roles = cast(mark.key for mark, _ in turns)
    day_first = day_comes_first(mark.time for mark, _ in turns)
    out.add(*([Message("system", opening)] if opening else []))
    for mark, text in turns:
        try:
            time = read_time(mark.time, day_first) if mark.time else None
        except InputError as error:
            raise InputError(f"Line {mark.line + 1:,}: {error}") from None
        out.left_out["unreadable timestamps"] += bool(mark.time and not time)
        out.left_out["labels without text"] += not text
        if text:
            out.add(Message(roles[mark.key] or "user", text, None if role_of(mark.key) else mark.label, time))
