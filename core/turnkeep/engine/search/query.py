"""What a user's message tells the search: its terms, whom and when it is about, and whether it asks anything."""

import re
from datetime import datetime
from typing import Literal, NamedTuple, TypeAlias

from turnkeep.engine.search import passages
from turnkeep.engine.search.history import History
from turnkeep.engine.search.times import Reference, find_reference
from turnkeep.engine.search.words import CUES, WORDS, fold, query_terms

_END_CHARS = 1500
"""A long message is searched for by its two ends, where the request usually stands."""
_END_FRAGMENTS = 4
_ASKED = {kind: re.compile(patterns["asked"]) for kind, patterns in WORDS["answers"].items()}

Focus: TypeAlias = Literal["named", "past", "advice", "present", "open"]
"""What a question is about: a person or time that it names, earlier events, what would suit the user, the thing just
spoken of, or none of these."""


class Query(NamedTuple):
    task: int
    """Only messages before this one are searched."""
    time: datetime
    terms: tuple[str, ...]
    fragments: tuple[str, ...]
    """The texts whose vectors make up the query's."""
    speakers: tuple[int, ...]
    """The people whom it names, each as the first message that they sent."""
    said_by: str
    """The role whose words it asks for, as in "what did you suggest", or empty."""
    reference: Reference | None
    wants: tuple[str, ...]
    """The kinds of answer that it asks for."""
    asking: float
    """The share of it that asks for information. Asking after the listener, as small talk does, is not that."""
    focus: Focus
    follows_up: bool
    """It goes on from the message before, without naming the subject again."""


def read_query(text: str, task: int, time: datetime, history: History) -> Query:
    text = _ends(text)
    folded = fold(text)
    first_timed = history.transcript.first_timed
    reference = find_reference(folded, time, timed=first_timed is not None and first_timed < task)
    speakers, subject = _named(text, task, history)
    wording = fold(subject)
    if reference and reference.kind in ("just_now", "last_time"):
        wording = wording.replace(reference.range.phrase, " ")
    asking = _asking(text)
    return Query(
        task,
        time,
        tuple(query_terms(wording) or query_terms(folded)),
        _fragments(subject),
        speakers,
        next((role for role in ("user", "assistant") if CUES[f"{role}_said"].search(folded)), ""),
        reference,
        tuple(kind for kind, pattern in _ASKED.items() if pattern.search(folded)),
        sum(map(len, asking)) / max(1, len(text)),
        "named" if speakers or reference else _focus(fold(" ".join(asking))),
        bool(CUES["leans_back"].match(folded) or CUES["points_here"].search(folded) or CUES["goes_on"].match(folded)),
    )


def query_fragments(text: str, task: int, history: History) -> tuple[str, ...]:
    return _fragments(_named(_ends(text), task, history)[1])


def _ends(text: str) -> str:
    return text if len(text) <= 2 * _END_CHARS else f"{text[:_END_CHARS]}\n{text[-_END_CHARS:]}"


def _fragments(text: str) -> tuple[str, ...]:
    """Mostly the same texts that stand for the message in the index, so that they are embedded once."""
    found = [fragment for passage in passages.passages(text) for fragment in passages.fragments(passage)]
    return tuple(found if len(found) <= 2 * _END_FRAGMENTS else found[:_END_FRAGMENTS] + found[-_END_FRAGMENTS:])


def _named(text: str, task: int, history: History) -> tuple[tuple[int, ...], str]:
    """The speakers whom a text names, and the text as they would put it: people speak of themselves as "I"."""
    speakers, folded = set(), fold(text)
    for name, first in history.names.items():
        if first < task and name in folded:
            # "Will" and "May" are names only with their capital.
            spelled = f"(?i:{re.escape(name)})" if query_terms(name) else re.escape(name.title())
            text, count = re.subn(rf"(?<![A-Za-z\d]){spelled}(['’]s)?(?![A-Za-z\d])", _first_person, text)
            speakers |= {first} if count else set()
    return tuple(sorted(speakers)), text


def _first_person(mention: re.Match[str]) -> str:
    return "我" if mention[0][0] >= "\u3400" else "my" if mention[1] else "I"


def _asking(text: str) -> list[str]:
    found = []
    for sentence in passages.sentences(text):
        folded = fold(sentence)
        small_talk = CUES["addresses_listener"].search(folded) and not CUES["requests"].search(folded)
        if CUES["asks"].search(folded) and not small_talk:
            found.append(sentence)
    return found


def _focus(asking: str) -> Focus:
    if CUES["looks_back"].search(asking):
        return "past"
    if CUES["advice"].search(asking):
        return "advice"
    return "present" if CUES["points_here"].search(asking) or not query_terms(asking) else "open"
