"""Finding amounts, dates, ids, addresses and names, each with the few words that say what it is."""

import functools
import itertools
import re
from typing import NamedTuple

from turnkeep.engine.reading.cues import HAN, Cue, expand, table
from turnkeep.engine.reading.sentences import Sentence, clauses
from turnkeep.engine.reading.words import located, naming, terms, width

_BY_LABEL = [Cue("values", kind) for kind in ("phone", "amount", "id")]
_ID_LABEL = _BY_LABEL[-1]
_ROUND = re.compile(r"[1-9]\d{2,4}00")
_QUALIFIER, _FORMER = Cue("values", "qualifier"), Cue("values", "former")
_NEGATION = Cue("rules", "negative")
_COUNTS = re.compile(
    r"[-~]\d|[分个字米]| (?!(?:per|for|and|in|at|on|is|was|plus|not|but|now|this|as|a|to|with)\b)[a-z]+s\b"
)
_SCHEDULE, _PASSING = Cue("values", "schedule"), Cue("values", "wished")
_WEEKDAY = re.compile(r"[a-z]+day|(?:周|星期|礼拜).")
_UNCLOSED = re.compile(r"[(（][^)）]*$")
_AND = re.compile(r" (?:and|but|while|or) |、|和")
_NUMBER = re.compile(r"\d[\d,]*(?:\.\d+)?")
_SCALED = re.compile(r"\d[\d,]*(?:\.\d+)?(?: ?[km万千亿])?")
_NOT_COMPARED = re.compile(r"[\s,()#-]|\.0+(?!\d)|(?<=\d)(?:st|nd|rd|th)")
_WORDS_BEFORE, _WORDS_OF_A_WISH, _WHOLE_WIDTH, _LONGEST_NAME = 4, 2, 48, 28


class Value(NamedTuple):
    kind: str
    text: str
    start: int
    end: int
    former: bool = False
    """Named as the old one, as in "not $40"."""

    @property
    def is_range(self) -> bool:
        """A range of amounts is what someone looks for, where a figure is what they found."""
        return self.kind == "amount" and "~" in self.key

    @property
    def key(self) -> str:
        """The same for two spellings of one value."""
        if self.kind in ("amount", "number") and (numbers := _SCALED.findall(self.text.lower())):
            return "~".join(_NOT_COMPARED.sub("", number) for number in numbers)
        return _NOT_COMPARED.sub("", self.text.lower())


class Mention(NamedTuple):
    """The part of a sentence that gives the values of one thing."""

    text: str
    values: tuple[Value, ...]
    terms: frozenset[str]
    """Of its clauses, without the values."""
    before: str
    """The folded sentence up to its first current value."""
    lead: frozenset[str]
    """Terms of the clause before, where its own clauses name nothing."""


@functools.cache
def pattern(name: str) -> re.Pattern[str]:
    return re.compile(expand(table("values")["patterns"][name]))


@functools.cache
def _kinds() -> re.Pattern[str]:
    kinds = "|".join(f"(?P<{kind}>{expand(forms)})" for kind, forms in table("values")["kinds"].items())
    return re.compile(rf"(?:(?<![a-z0-9_])|(?![a-z0-9_]))(?![ ,.])(?:{kinds})", re.ASCII)


def find(sentence: Sentence, *, minor: bool, numbers: bool = False, asked: str = "") -> list[Value]:
    """`minor` adds quantities and names, `numbers` adds bare numbers, and `asked` is the question being answered."""
    text, folded = sentence.text, sentence.folded
    found: list[Value] = []
    chinese = not text.isascii() and bool(HAN.search(text))
    if chinese and "号" in text:
        found += [Value("address", m[0], *m.span()) for m in pattern("chinese_address").finditer(text)]
    if pattern("gate").search(folded):
        for match in _kinds().finditer(folded):
            start, end = match.span()
            kind = _kind(match, text[start:end], asked)
            kind = "number" if numbers and kind == "id" and _is_round(match) else kind
            if kind and (kind != "number" or numbers) and (kind != "quantity" or minor) and _is_free(found, start, end):
                former = bool(_FORMER.search(folded[max(0, start - 24) : start]))
                found.append(Value(kind, text[start:end], start, end, former))
    if minor:
        for name in ("chinese_name",) if chinese else ("name", "capitalised") if text[1:] != folded[1:] else ():
            found += [
                Value("name", m[0], *m.span()) for m in pattern(name).finditer(text) if _is_free(found, *m.span())
            ]
    return sorted(found, key=lambda value: value.start)


def mentions(sentence: Sentence, values: list[Value]) -> list[Mention]:
    """One for each thing: a clause that repeats a kind of value begins the next."""
    groups: list[tuple[int, int, list[Value]]] = []
    spans = _parts(sentence.text, values)
    for position, (start, end) in enumerate(spans):
        inside = [value for value in values if start <= value.start < end]
        kinds = {value.kind for value in inside if not value.former and value.kind != "name"}
        follows = groups and groups[-1][1] == spans[position - 1][1]
        if follows and (inside or _QUALIFIER.search(sentence.folded[start:end])):
            repeats = any(value.kind in kinds and not value.former for value in groups[-1][2])
            if not (repeats and terms(_blanked(sentence.folded, start, end, inside))):
                groups[-1] = (groups[-1][0], end, groups[-1][2] + inside)
                continue
        if inside:
            groups.append((start, end, inside))
    ends = [0, *(end for _, end, _ in groups)]
    leads = [
        max((a for a, _ in spans if free <= a < start), default=start)
        for free, (start, _, _) in zip(ends, groups, strict=False)
    ]
    return [_mention(sentence, lead, *group) for lead, group in zip(leads, groups, strict=True)]


def is_slight(value: Value, sentence: Sentence) -> bool:
    """A name, a weekday that is no appointment, or a passing quantity. None makes a sentence key data by itself."""
    if value.kind == "quantity":
        return sentence.asks or bool(_PASSING.search(sentence.folded))
    if value.kind == "date" and _WEEKDAY.fullmatch(value.text.lower()):
        return sentence.asks or not _SCHEDULE.search(sentence.folded)
    return value.kind == "name"


def is_titled(name: Value, sentence: Sentence) -> bool:
    """More than capital letters says that it is a name."""
    return not name.text.isascii() or bool(pattern("name").match(sentence.text, name.start))


def magnitude(value: Value) -> float | None:
    number = _NUMBER.search(value.text)
    return float(number[0].replace(",", "")) if number else None


def _kind(match: re.Match[str], written: str, asked: str) -> str:
    kind, folded, start = match.lastgroup or "", match.string, match.start()
    if kind == "id" and not written.replace("-", "").isdigit():
        plain_word = written[0] != "#" and not written.isupper() and sum(map(str.isdigit, written)) < 3
        return "" if plain_word else kind
    if kind == "date" and written.startswith(("may", "mar ")):
        return ""
    if kind not in ("number", "id", "phone") or written[0] in "+(":
        return kind
    label = folded[max(0, start - (8 if HAN.search(folded) else 24)) : start]
    if kind == "number" and _COUNTS.match(folded, match.end()):
        return ""
    if kind == "number" and len(written.partition(".")[0]) < 3:
        return kind
    named = next((cue.name for text in (label, asked) for cue in _BY_LABEL if cue.search(text)), kind)
    if named == "phone" and len(written) < 7:
        return "id"
    return kind if kind == "phone" or (named == "id" and "," in written) else named


def _is_round(match: re.Match[str]) -> bool:
    """With no label, the 17500 of "not 16000 but 17500" is a figure rather than an id."""
    return bool(_ROUND.fullmatch(match[0])) and not _ID_LABEL.search(match.string)


def _is_free(found: list[Value], start: int, end: int) -> bool:
    return all(value.end <= start or end <= value.start for value in found)


def _parts(text: str, values: list[Value]) -> list[tuple[int, int]]:
    """Clauses, never cut inside a value, and cut also at an "and" between two values of a kind."""
    plain = _blanked(text, 0, len(text), values, "x")
    for left, right in itertools.pairwise(values):
        if left.kind == right.kind and (joint := _AND.search(plain, left.end, right.start)):
            plain = plain[: joint.start()] + ";".ljust(len(joint[0])) + plain[joint.end() :]
    return clauses(plain)


def _blanked(text: str, start: int, end: int, values: list[Value], blank: str = " ") -> str:
    pieces = []
    for value in values:
        pieces += [text[start : value.start], blank * (value.end - value.start)]
        start = value.end
    return "".join(pieces) + text[start:end]


def _mention(sentence: Sentence, lead: int, start: int, end: int, values: list[Value]) -> Mention:
    """`lead` is where the clause before begins, if no other mention has it."""
    text, folded = sentence.text, sentence.folded
    words = [(t, lead + a, lead + b) for t, a, b in located(_blanked(folded, lead, end, values))]
    own = frozenset([term for term, at, _ in words if at >= start]) | {v.key for v in values if v.kind == "name"}
    leading = frozenset() if naming(own) else naming(frozenset([term for term, at, _ in words if at < start]))
    start = lead if leading else start
    sought = sentence.asks or any(value.is_range for value in values)
    if width(text[start:end]) > (_WHOLE_WIDTH // 2 if sought else _WHOLE_WIDTH):
        start, end = _trimmed(sentence, start, end, values, words, _WORDS_OF_A_WISH if sought else _WORDS_BEFORE)
    first = next((value for value in values if not value.former), values[0])
    return Mention(text[start:end].strip(" *_"), tuple(values), own, folded[: first.start].replace("*", ""), leading)


def _trimmed(
    sentence: Sentence, start: int, end: int, values: list[Value], words: list[tuple[str, int, int]], most: int
) -> tuple[int, int]:
    """Keep `most` words before the values and fewer after, but never cut off a negation, a qualifier or half a name."""
    text, folded = sentence.text, sentence.folded
    before = [word for word in words if start <= word[1] and word[2] <= values[0].start]
    after = [word for word in words if word[1] >= values[-1].end]
    reach = most // 2 if naming(frozenset(term for term, _, _ in before)) else most
    # A Chinese name falls into several words, and nothing shows where it begins.
    may_be_name = most == _WORDS_BEFORE and HAN.search(text) and values[0].start - start <= _LONGEST_NAME
    if len(before) > most + 1 and not may_be_name and not _NEGATION.search(folded[start : before[-most][1]]):
        start = _whole_word(text, before[-most][1], -1)
    if len(after) > reach + 1 and not _QUALIFIER.search(folded[values[-1].end : end]):
        end = _whole_word(text, after[reach - 1][2] - 1, 1) + 1
    if opened := _UNCLOSED.search(text, values[-1].end, end):
        end = opened.start()
    return start, end


def _whole_word(text: str, at: int, step: int) -> int:
    """Move a cut outwards, so that it does not fall inside "thirty-five"."""
    while 0 <= at + step < len(text) and text[at + step].isascii() and text[at + step] not in " ,;":
        at += step
    return at
