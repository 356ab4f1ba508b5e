"""What kind of statement a user's sentence is. Only their own words count."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from turnkeep.engine.reading.cues import Cue
from turnkeep.engine.reading.sentences import Sentence, clauses, is_request
from turnkeep.engine.reading.words import terms, width
from turnkeep.facts import Grade, SummaryField

LIKE, PLAIN, FIRM, BINDING, STANDING = range(5)
"""Priorities. From FIRM up, a persistent statement enters memory at once."""


class Kind(NamedTuple):
    about: str
    field: SummaryField
    grade: Grade
    priority: int
    persistent: bool = False


KINDS = {
    "rule": Kind("a standing rule", "constraints", "A", STANDING, True),
    "name": Kind("the user's name", "facts", "B", STANDING, True),
    "limit": Kind("a constraint", "constraints", "A", BINDING, True),
    "memo": Kind("something to keep in mind", "facts", "A", FIRM, True),
    "home": Kind("where the user lives", "facts", "B", FIRM, True),
    "work": Kind("the user's work", "facts", "B", FIRM, True),
    "preference": Kind("a preference", "preferences", "B", PLAIN, True),
    "like": Kind("a liking", "preferences", "B", LIKE, True),
    "listed": Kind("a list of requirements", "constraints", "A", BINDING),
    "requirement": Kind("a requirement", "constraints", "A", FIRM),
    "agreement": Kind("agreed terms", "constraints", "A", FIRM),
    "undecided": Kind("an open question", "open_questions", "B", PLAIN),
    "decision": Kind("a decision", "facts", "B", FIRM),
    "todo": Kind("a to-do", "todos", "B", PLAIN),
    "goal": Kind("a goal", "goal", "B", PLAIN),
    "fact": Kind("a fact about the user", "facts", "B", LIKE),
}
_CUES = {
    name: Cue("statements", name)
    for name in (
        *KINDS.keys() - {"listed"},
        *("standing", "directive", "manner", "introduction", "aside", "restriction", "requirements"),
        *("supposed", "personal"),
    )
}
_IN_ORDER = ("name", "limit", "preference", "memo", "home", "work", "agreement", "undecided", "requirement")
_LESSER = ("decision", "todo", "goal", "like", "fact")
_LONGEST = 320
_ITEM_BREAK = re.compile(r"[;；]\s*")
_LIST_SIZE = 3


class Statement(NamedTuple):
    kind: str
    text: str
    cue: str
    """The words that decided its kind."""
    sentence: Sentence


def read(sentences: Sequence[Sentence]) -> list[Statement]:
    found: list[Statement] = []
    alone = sum(width(s.text) for s in sentences) < 120 and not any(s.asks and not is_request(s) for s in sentences)
    opened = ""
    for sentence in sentences:
        if not (own := sentence.own.strip()):
            continue
        lead, colon, rest = own.replace("：", ":").partition(":")
        opener = _CUES["requirements"].search(lead) if colon else None
        if colon and not rest.strip() and not sentence.listed:
            opened = "standing" if _CUES["standing"].search(lead) else "listed" if opener else ""
            if opened:
                continue
        kind, match = _kind(sentence, own, alone=alone, standing=opened == "standing")
        if kind != "rule" and not sentence.asks and (opener or (opened and (sentence.listed or kind not in _LESSER))):
            found += _items(sentence, kind, len(lead) + 1 if opener else 0)
            opened = opened or "listed"
        elif match:
            found.append(Statement(kind, _around(sentence, match), match[0].strip(" ,"), sentence))
    if sum(statement.kind == "requirement" for statement in found) >= _LIST_SIZE:
        return [s._replace(kind="listed") if s.kind == "requirement" else s for s in found]
    return found


def _kind(sentence: Sentence, own: str, *, alone: bool, standing: bool) -> tuple[str, re.Match[str] | None]:
    if sentence.asks and not is_request(sentence):
        # "I'm vegan, so where should we eat?" still states something before it asks.
        own = own[: clauses(own)[-1][0]] if clauses(own) else ""
    elif match := _rule(own, alone=alone, standing=standing):
        return "rule", match
    if match := _CUES["introduction"].match(sentence.text if own[:4] == sentence.folded[:4] else ""):
        return "name", match
    for kind in (*_IN_ORDER, *_LESSER):
        if kind == "decision" and _CUES["aside"].search(own) and (match := _CUES["restriction"].search(own)):
            return "limit", match
        if (match := _CUES[kind].search(own)) and _holds(kind, own, match):
            return kind, match
    return "", None


def _rule(own: str, *, alone: bool, standing: bool) -> re.Match[str] | None:
    if (always := _CUES["standing"].search(own)) or standing:
        if order := _CUES["directive"].search(own):
            return always or order
    return _CUES["rule"].search(own) or (_CUES["manner"].search(own) if alone else None)


def _holds(kind: str, own: str, match: re.Match[str]) -> bool:
    if KINDS[kind].persistent and _CUES["supposed"].search(own[: match.end()]):
        return False
    if kind == "limit" and own.isascii():
        return bool(_CUES["personal"].search(own)) or width(own) < 60
    return kind not in ("memo", "fact") or len(terms(own)) >= 3


def _items(sentence: Sentence, kind: str, start: int) -> Iterator[Statement]:
    """A requirement for each part of "Requirements: a; b; c"."""
    kind = kind if kind in ("limit", "name") else "listed"
    start += len(sentence.own) - len(sentence.own.lstrip()) if start else 0
    for item in _ITEM_BREAK.split(sentence.text[start:]):
        if item.strip():
            yield Statement(kind, item.strip(), "", sentence)


def _around(sentence: Sentence, match: re.Match[str]) -> str:
    """The sentence or, if it runs on, the clauses from the one with the cue."""
    text = sentence.text
    if width(text) <= _LONGEST:
        return text
    at = match.start() + len(sentence.own) - len(sentence.own.lstrip())
    spans = [span for span in clauses(text) if span[1] > at] or [(0, len(text))]
    start = spans[0][0]
    return text[start : max((end for _, end in spans if width(text[start:end]) <= _LONGEST), default=spans[0][1])]
