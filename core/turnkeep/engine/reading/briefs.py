"""Telling a brief from a story. A brief says what is wanted in many short parts, with or without a "must"."""

import re
from collections.abc import Sequence

from turnkeep.engine.reading import intents
from turnkeep.engine.reading.cues import Cue
from turnkeep.engine.reading.sentences import Sentence, is_request
from turnkeep.engine.reading.words import width

_WANTING, _DEMAND, _NARRATIVE, _REQUIREMENTS, _CONTINUATION = (
    Cue("statements", name) for name in ("wanting", "demand", "narrative", "requirements", "continuation")
)
_ORDINAL = Cue("statements", "ordinal")
_PART_BREAK = re.compile(r"[，、；：\n]|[;:,] | and |并且|而且|以及")
_NARROWEST, _WIDEST = 12, 28
"""Of an inventory's parts, on average. Narrower ones are only names."""
_PARTS = 5
"""The fewest in a brief. One that says it is one, or that goes on from one, needs fewer."""


def sentences_of(sentences: Sequence[Sentence], *, listing: bool) -> list[Sentence]:
    """The sentences that make up a brief; none if the message is not one. `listing`: the user's last message was."""
    own = [s for s in sentences if s.own.strip() and (not s.asks or is_request(s))]
    text = "\n".join([sentence.own.strip() for sentence in own])
    parts = _PART_BREAK.split(text)
    if len(parts) < _PARTS - 1:
        return []
    opening = " ".join([sentence.own for sentence in own[:2]])
    counted = sum([len(part) < 10 and bool(_ORDINAL.fullmatch(part)) for part in parts]) >= _PARTS - 1
    named = counted or bool(_REQUIREMENTS.search(opening) or (listing and _CONTINUATION.search(opening)))
    opened = named or bool(_WANTING.search(opening))
    if opened or listing or ((demand := _DEMAND.search(text)) and _DEMAND.search(text[demand.end() :])):
        parts = [part for part in parts if not intents.acknowledges(part)]
        told = sum(map(_tells, parts))
        if len(parts) - told < _PARTS - named or told * (4 if opened else 7) > len(parts):
            return []
    elif len(own) < len(sentences) or not _is_inventory(parts):
        return []
    return [sentence for sentence in own if not intents.acknowledges(sentence.folded)]


def _is_inventory(parts: Sequence[str]) -> bool:
    """Many short parts, of which none tells a story, need no word to say what they are."""
    short = len(parts) > _PARTS and _NARROWEST <= sum(map(width, parts)) / len(parts) <= _WIDEST
    return short and not any(_tells(part) or intents.acknowledges(part) for part in parts)


def _tells(part: str) -> bool:
    return bool(_NARRATIVE.search(part)) and not (_WANTING.search(part) or _DEMAND.search(part))
