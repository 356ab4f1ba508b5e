"""Splitting a message into sentences, and telling the speaker's own words from what they quote or paste."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from turnkeep.engine.reading.cues import Cue, fold
from turnkeep.engine.reading.words import listed, width

READ_AT_EACH_END = 8000
"""Characters. The middle of a longer message is left to the search."""
_LONGEST_SENTENCE = 600
_LONGEST_TITLE = 40
_LONG_MESSAGE = 1500
_OWN_AT_EACH_END = 400

_QUESTION, _REQUEST, _PASTED, _ANNOUNCEMENT, _REPORTED, _REQUIREMENTS, _STANDING = (
    Cue("statements", name)
    for name in ("question", "request", "pasted", "announcement", "reported", "requirements", "standing")
)
_PURPOSE = Cue("statements", "purpose")
_CODE = re.compile(r"(```|~~~).*?(?:\1|\Z)", re.DOTALL)
_QUOTED = re.compile(
    r'""".*?(?:"""|\Z)|<([A-Za-z_][\w-]{0,30})[^<>\n]{0,200}>.*?(?:</\1>|\Z)'
    r"|^[ \t]{0,8}>[^\n]*|^-{3,}[^\n]*\n.*?(?:^-{3,}|\Z)"
    r'|"[^"]{1,4000}"|“[^“”]*”?|「[^「」]*」|『[^『』]*』|«[^«»]*»|`[^`\n]+`'
    r"|(?<![^\s(:：,，])['‘](?:[^'‘’\n]|(?<=\w)['’](?=\w)){2,400}['’](?!\w)",
    re.DOTALL | re.MULTILINE,
)
_MAY_QUOTE = re.compile(r"""["“「『«`<>‘]|---|(?<!\w)'""")
_COLON = re.compile(r"[:：](?!\d|//)|\n")
_END = re.compile(r"""[.!?]+["”’')*]*(?=\s|$|[\u3400-\u9fff])|[。！？]+[”」）]*|[;；](?= ?\(?\d{1,2}[.)、）])""")
_BULLET = re.compile(
    r"\s*(?:(?:[-*•·+]|#{1,6})\s+|[(（]?\d{1,2}(?:[)）、]\s*|\.(?!\d)\s*)|[一二三四五六七八九十]{1,2}、)"
)
_VISIBLE = re.compile(r"\S")
_LINE = re.compile(r"[^\n]+")
_CLAUSE_BREAK = re.compile(r"[，；;]\s*|,(?!\d{3}|\s\d{4}\b)\s*|\s[-–—]\s|—+")


class Sentence(NamedTuple):
    text: str
    folded: str
    own: str
    """`folded`, with blanks for all that is not the user's own words. Empty for other speakers."""
    asks: bool
    listed: bool = False
    """It is in an item of a list."""
    headings: tuple[str, ...] = ()
    """The items or titles that its own item stands under."""


def split(text: str, *, user: bool) -> list[Sentence]:
    """The sentences outside code blocks."""
    if "```" in text or "~~~" in text:
        text = _CODE.sub("\n", text)
    folded = fold(text)
    own = _own_words(folded) if user else ""
    found: list[Sentence] = []
    above: list[tuple[int, str]] = []
    for line in _LINE.finditer(text):
        bullet = _BULLET.match(line[0])
        depth = len(line[0]) - len(line[0].lstrip()) + 1 if bullet else 0
        while above and above[-1][0] >= depth:
            above.pop()
        headings = tuple([title for level, title in above[-2:] if level or width(title) <= _LONGEST_TITLE])
        for start, end in _spans(text, line.start() + (bullet.end() if bullet else 0), line.end()):
            part, mine = folded[start:end], own[start:end]
            if mine and (reported := _REPORTED.search(mine)):
                mine = mine[: reported.end()].ljust(len(mine))
            found.append(Sentence(text[start:end], part, mine, _asks(part), bool(bullet), headings))
        if found:
            above.append((depth, found[-1].text))
    return found


def both_ends(text: str) -> str:
    """The part of a message that is read."""
    if len(text) <= 2 * READ_AT_EACH_END:
        return text
    tail = text[-READ_AT_EACH_END:]
    return f"{text[:READ_AT_EACH_END].rpartition(' ')[0] or text[:READ_AT_EACH_END]}\n{tail.partition(' ')[2] or tail}"


def clauses(text: str) -> list[tuple[int, int]]:
    found, start = [], 0
    for gap in _CLAUSE_BREAK.finditer(text):
        found.append((start, gap.start()))
        start = gap.end()
    return [(start, end) for start, end in (*found, (start, len(text))) if end > start]


def is_request(sentence: Sentence) -> bool:
    """A question in form only, such as "could you keep it short?"."""
    return bool(_REQUEST.search(sentence.folded))


def _asks(folded: str) -> bool:
    if folded[-1] in ".!。！":
        return folded[-2:-1] in ("?", "？", "吗")
    return "?" in folded[-3:] or "？" in folded[-3:] or bool(_QUESTION.search(folded))


def _spans(text: str, start: int, stop: int) -> Iterator[tuple[int, int]]:
    for end in (*(mark.end() for mark in _END.finditer(text, start, stop) if not _abbreviates(text, mark)), stop):
        while start < end:
            cut = end
            if end - start > _LONGEST_SENTENCE:
                limit = start + _LONGEST_SENTENCE
                cut = max(text.rfind(gap, start, limit) for gap in " ，") + 1 or limit
            piece = text[start:cut]
            if (bare := piece.strip()) and not _BULLET.fullmatch(piece):
                first = start + piece.index(bare[0])
                yield first, first + len(bare)
            start = cut


def _abbreviates(text: str, mark: re.Match[str]) -> bool:
    if mark[0] != ".":
        return False
    word = text[max(0, mark.start() - 8) : mark.start()].rpartition(" ")[2].lower()
    if word in ("no", "etc", "a.m", "p.m", "st", "ave", "rd"):
        return not text[mark.end() + 1 : mark.end() + 2].isupper()
    return word in listed("abbreviations")


def _own_words(folded: str) -> str:
    own = _QUOTED.sub(lambda quote: " " * len(quote[0]), folded) if _MAY_QUOTE.search(folded) else folded
    start = 0
    for mark in _COLON.finditer(own):
        before = own[max(start, mark.start() - 160) : mark.start()]
        start = mark.end()
        # Where the pasted text is set off by quotation marks, the user's words go on after it.
        first = _VISIBLE.search(folded, start, start + 200)
        if first and own[first.start()] != " " and _announces(before, colon=mark[0] != "\n"):
            return own[:start].ljust(len(own))
    if width(own) > _LONG_MESSAGE and not _REQUIREMENTS.search(own[:200]):
        head = own[:_OWN_AT_EACH_END].partition("\n")[0]
        tail = own.rstrip().rpartition("\n")[2]
        tail = tail if len(tail) <= _OWN_AT_EACH_END else ""
        return (head.ljust(len(own.rstrip()) - len(tail)) + tail).ljust(len(own))
    return own


def _announces(before: str, *, colon: bool) -> bool:
    if not colon:
        return bool(_ANNOUNCEMENT.search(before))
    last = re.split(r"[.!?] |[。！？]", before)[-1]
    return bool(_PASTED.search(last)) and not (
        _REQUIREMENTS.search(last) or _STANDING.search(last) or _PURPOSE.match(last)
    )
