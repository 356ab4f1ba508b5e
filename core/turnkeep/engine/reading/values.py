"""Finding amounts, dates, ids, addresses and names, each with the few words that say what it is."""

import functools
import re
from typing import NamedTuple

from turnkeep.engine.reading.cues import HAN, Cue, expand, table
from turnkeep.engine.reading.sentences import Sentence, clauses
from turnkeep.engine.reading.words import located, naming, terms, width

_BY_LABEL = [Cue("values", kind) for kind in ("phone", "amount", "id")]
_QUALIFIER, _FORMER = Cue("values", "qualifier"), Cue("values", "former")
_NEGATION = Cue("rules", "negative")
_AND = re.compile(r" (?:and|but|while|or) |、|和")
_NUMBER = re.compile(r"\d[\d,]*(?:\.\d+)?")
_NOT_COMPARED = re.compile(r"[\s,()#-]|\.0+(?!\d)|(?<=\d)(?:st|nd|rd|th)")
_WORDS_BEFORE, _WORDS_AFTER, _WHOLE_WIDTH = 4, 2, 48


class Value(NamedTuple):
    kind: str
    text: str
    start: int
    end: int
    former: bool = False
    """Named as the old one, as in "not $40"."""

    @property
    def key(self) -> str:
        """The same for two spellings of one value."""
        if self.kind in ("amount", "number") and (number := _NUMBER.search(self.text)):
            scale = re.search("[k万千亿]|m(?!b)", self.text[number.end() :].lower())
            return _NOT_COMPARED.sub("", number[0]) + (scale[0] if scale else "")
        return _NOT_COMPARED.sub("", self.text.lower())


class Mention(NamedTuple):
    """The part of a sentence that gives the values of one thing."""

    text: str
    values: tuple[Value, ...]
    terms: frozenset[str]
    """Of its clauses, without the values."""
    before: str
    """The folded sentence up to its first current value."""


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
            if kind and (kind != "number" or numbers) and (kind != "quantity" or minor) and _is_free(found, start, end):
                former = bool(_FORMER.search(folded[max(0, start - 24) : start]))
                found.append(Value(kind, text[start:end], start, end, former))
    if minor:
        names = pattern("chinese_name" if chinese else "name").finditer(text)
        found += [Value("name", m[0], *m.span()) for m in names if _is_free(found, *m.span())]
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
    return [_mention(sentence, *group) for group in groups]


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
    if kind == "number" and len(written) < 3:
        return kind
    named = next((cue.name for text in (label, asked) for cue in _BY_LABEL if cue.search(text)), kind)
    if named == "phone" and len(written) < 7:
        return "id"
    return kind if kind == "phone" or (named == "id" and "," in written) else named


def _is_free(found: list[Value], start: int, end: int) -> bool:
    return all(value.end <= start or end <= value.start for value in found)


def _parts(text: str, values: list[Value]) -> list[tuple[int, int]]:
    """Clauses, never cut inside a value, and cut also at an "and" between two values of a kind."""
    plain = _blanked(text, 0, len(text), values, "x")
    for left, right in zip(values, values[1:], strict=False):
        if left.kind == right.kind and (joint := _AND.search(plain, left.end, right.start)):
            plain = plain[: joint.start()] + ";".ljust(len(joint[0])) + plain[joint.end() :]
    return clauses(plain)


def _blanked(text: str, start: int, end: int, values: list[Value], blank: str = " ") -> str:
    pieces = []
    for value in values:
        pieces += [text[start : value.start], blank * (value.end - value.start)]
        start = value.end
    return "".join(pieces) + text[start:end]


def _mention(sentence: Sentence, start: int, end: int, values: list[Value]) -> Mention:
    text, folded = sentence.text, sentence.folded
    words = [(t, start + a, start + b) for t, a, b in located(_blanked(folded, start, end, values))]
    found = frozenset([term for term, _, _ in words]) | {v.key for v in values if v.kind == "name"}
    first = next((value for value in values if not value.former), values[0])
    if width(text[start:end]) > _WHOLE_WIDTH:
        before = [word for word in words if word[2] <= values[0].start]
        after = [word for word in words if word[1] >= values[-1].end]
        reach = _WORDS_AFTER if naming(frozenset(term for term, _, _ in before)) else _WORDS_BEFORE
        if len(before) > _WORDS_BEFORE and not _NEGATION.search(folded[start : before[-_WORDS_BEFORE][1]]):
            start = before[-_WORDS_BEFORE][1]
        if len(after) > reach and not _QUALIFIER.search(folded[values[-1].end : end]):
            end = after[reach - 1][2]
    return Mention(text[start:end].strip(" *_"), tuple(values), found, folded[: first.start].replace("*", ""))
