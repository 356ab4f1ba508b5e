"""What kind of statement a user's sentence is. Only their own words count."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from turnkeep.engine.reading import briefs
from turnkeep.engine.reading.cues import Cue, fold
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
    "circumstance": Kind("what may be a constraint", "facts", "B", FIRM),
    "fact": Kind("a fact about the user", "facts", "B", LIKE),
}
_CUES = {
    name: Cue("statements", name)
    for name in (
        *KINDS.keys() - {"listed"},
        *("standing", "directive", "manner", "introduction", "aside", "restriction", "requirements"),
        *("supposed", "mine", "credo", "wish", "continuation", "lead_in"),
    )
}
_META = Cue("rules", "meta")
_IN_ORDER = ("name", "limit", "preference", "memo", "home", "work", "agreement", "undecided", "requirement")
_LESSER = ("decision", "todo", "goal", "like", "circumstance", "fact")
_IMPERSONAL = ("memo", "agreement", "undecided", "requirement", "decision", "todo", "goal")
_LONGEST = 320
_ITEM_BREAK = re.compile(r"[;；]\s*")
_LIST_SIZE = 3


class Statement(NamedTuple):
    kind: str
    text: str
    cue: str
    """The words that decided its kind."""
    sentence: Sentence


def read(sentences: Sequence[Sentence], *, listing: bool = False) -> list[Statement]:
    """`listing` says that the user's message before was a list of requirements, which this one may continue."""
    found: list[Statement] = []
    alone = len(sentences) <= 3 and sum(width(s.text) for s in sentences) < 120 and not any(map(_is_task, sentences))
    opened = "listed" if listing and sum(sentence.listed for sentence in sentences) >= _LIST_SIZE else ""
    for sentence in sentences:
        if not (own := sentence.own.strip()):
            continue
        lead, colon, rest = own.replace("：", ":").partition(":")
        opener = _CUES["requirements"].search(lead) if colon else None
        opener = opener or (_CUES["continuation"].search(lead) if colon and listing else None)
        if colon and not rest.strip() and not sentence.listed:
            opened = "standing" if _CUES["standing"].search(lead) else "listed" if opener else opened
            if opened:
                continue
        kind, match = _kind(sentence, own, alone=alone, standing=opened == "standing")
        if len(sentences) == 1 and kind in ("", "fact", "circumstance") and not sentence.asks and len(terms(own)) >= 4:
            kind, match = ("preference", credo) if (credo := _CUES["credo"].match(own)) else (kind, match)
        if kind != "rule" and not sentence.asks and (opener or (opened and (sentence.listed or kind not in _LESSER))):
            found += _items(sentence, kind, len(lead) + 1 if opener else 0)
            opened = opened or "listed"
        elif match:
            found.append(Statement(kind, _around(sentence, match), match[0].strip(" ,"), sentence))
    return _as_brief(_as_list(found, sentences), briefs.sentences_of(sentences, listing=listing))


def _as_brief(found: list[Statement], brief: Sequence[Sentence]) -> list[Statement]:
    """Each sentence of a brief is a requirement, unless it lasts longer as what it is."""
    if not brief:
        return found
    lasting = [s for s in found if KINDS[s.kind].priority >= BINDING or s.kind in ("home", "work", "undecided")]
    settled = {statement.sentence for statement in lasting}
    rest = [
        sentence for sentence in brief if sentence not in settled and not _CUES["lead_in"].fullmatch(sentence.folded)
    ]
    others = [statement for statement in found if statement.sentence not in rest]
    return others + [item for sentence in rest for item in _items(sentence, "listed", 0)]


def _as_list(found: list[Statement], sentences: Sequence[Sentence]) -> list[Statement]:
    """Where several parts of a message are worded as requirements, it is a list of them, with or without bullets."""
    firm = sum(statement.kind in ("requirement", "listed") for statement in found)
    if not firm:
        return found
    lasting = {
        statement.sentence for statement in found if KINDS[statement.kind].persistent or statement.kind == "listed"
    }
    items = [
        item
        for sentence in sentences
        if sentence not in lasting and sentence.own.strip() and not sentence.asks
        for item in _items(sentence, "listed", 0)
    ]
    required = {statement.text for statement in found if statement.kind == "requirement"}
    wishes = [i for i in items if i.text in required or _CUES["wish"].search(fold(i.text))]
    parts = sum(bool(_CUES["wish"].search(fold(i.text[a:b]))) for i in wishes for a, b in clauses(i.text))
    bullets = sum(sentence.listed for sentence in sentences) >= _LIST_SIZE and any(i.sentence.listed for i in wishes)
    if not bullets and (max(firm, parts) < _LIST_SIZE or len(wishes) * 2 < len(items)):
        return found
    taken = {item.sentence for item in wishes}
    listed = [item for item in items if item.sentence in taken or item.sentence.listed]
    kept = [
        statement
        for statement in found
        if statement.sentence not in taken and not (statement.sentence.listed and statement.sentence not in lasting)
    ]
    return kept + listed


def _is_task(sentence: Sentence) -> bool:
    if sentence.asks and not is_request(sentence):
        return True
    about_form = _CUES["manner"].search(sentence.own) or _META.search(sentence.own)
    return not about_form and len(terms(sentence.folded)) >= 3


def _kind(sentence: Sentence, own: str, *, alone: bool, standing: bool) -> tuple[str, re.Match[str] | None]:
    if sentence.asks and not is_request(sentence):
        # "I'm vegan, so where should we eat?" still states something before it asks.
        own = own[: clauses(own)[-1][0]] if clauses(own) else ""
    elif match := _rule(own, alone=alone, standing=standing):
        return "rule", match
    if match := _CUES["introduction"].match(sentence.text if own[:4] == sentence.folded[:4] else ""):
        return "name", match
    for kind in (*_IN_ORDER, *_LESSER) if _CUES["mine"].search(own) else _IMPERSONAL:
        if kind == "decision" and _CUES["aside"].search(own) and (match := _CUES["restriction"].search(own)):
            return "limit", match
        if (match := _CUES[kind].search(own)) and _holds(kind, own, match):
            return kind, match
    return "", None


def _rule(own: str, *, alone: bool, standing: bool) -> re.Match[str] | None:
    always = _CUES["standing"].search(own)
    if (always or standing) and (order := _CUES["directive"].search(own)):
        return always or order
    return _CUES["rule"].search(own) or (_CUES["manner"].search(own) if alone else None)


def _holds(kind: str, own: str, match: re.Match[str]) -> bool:
    if (KINDS[kind].persistent or kind == "circumstance") and _CUES["supposed"].search(own[: match.end()]):
        return False
    return kind not in ("memo", "fact", "circumstance") or len(terms(own)) >= 2 + (kind == "fact")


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
