"""Whether a user's sentence takes back an earlier statement.

Words such as "stop" and "cancel" are everyday ones, so the sentence must be about the statement and about little else.
"""

import re
from typing import NamedTuple

from turnkeep.engine.reading.cues import HAN, Cue, fold
from turnkeep.engine.reading.sentences import Sentence
from turnkeep.engine.reading.words import listed, terms

_ASPECTS = [Cue("rules", name) for name in ("language", "length", "layout", "tone", "units")]
_SYNONYMS = [Cue("rules", name) for name in ("short", "list")]
_FEATURES = [Cue("rules", name) for name in ("verse", "emoji", "sources", "recap", "closing", "capitals")]
_REVOKING = [Cue("rules", name) for name in ("lifting", "stopping", "permission", "reverting", "recanting")]
_LIFTING, _STOPPING, _PERMISSION, _REVERTING, _RECANTING = _REVOKING
_THAT_RULE, _EVERY_RULE, _META, _NEGATIVE, _CHANGED = (
    Cue("rules", name) for name in ("that_rule", "every_rule", "meta", "negative", "changed")
)
_STANDING, _KIN, _MINE = (Cue("statements", name) for name in ("standing", "kin", "mine"))
_QUOTED_WORD = re.compile(r"""(?<![a-z])['"“‘「](\w{1,12})[.!。！]?['"”」](?![a-z])""")
PART_BREAK = re.compile(r",? (?:and|but|so) |[,;:] |[，；：]| [-–—] |—|并且|而且")


class Said(NamedTuple):
    """What a text is about."""

    terms: frozenset[str]
    aspects: frozenset[str]
    negative: bool

    @classmethod
    def of(cls, folded: str) -> "Said":
        aspects = frozenset([cue.name for cue in _ASPECTS if cue.search(folded)])
        words = terms(_STANDING.remove(folded)) - listed("instructions")
        # A compound such as 表情符号 is later called by one of its halves.
        words |= {half for word in words if len(word) == 4 and HAN.match(word) for half in (word[:2], word[2:])}
        # A quoted word names the rule even if it is an empty one, as in "end with 'Over'".
        words |= {f'"{word}"' for word in _QUOTED_WORD.findall(folded) if not terms(word)}
        synonyms = {f"#{cue.name}" for cue in (*(_SYNONYMS if aspects else ()), *_FEATURES) if cue.search(folded)}
        return cls(words | synonyms, aspects, bool(_NEGATIVE.search(folded)))


def cue(own: str) -> re.Match[str] | None:
    """The words that could take something back."""
    return next(filter(None, (revoking.search(own) for revoking in _REVOKING)), None)


def ends_rule(sentence: Sentence, rule: Said) -> bool:
    """The words "stop X" end a rule that asks for X, "X is fine" one that forbids it, and "forget X" either."""
    parts = _parts(sentence)
    for position, (folded, own) in enumerate(parts):
        said = Said.of(folded)
        shared, aspects = said.terms & rule.terms, said.aspects & rule.aspects
        spare = 2 if _is_meta(own) else bool(shared and _STANDING.search(own))
        if not (shared or aspects) or _foreign(folded, rule) > spare + (len(shared) > 1):
            continue
        if not cue(own):
            # "About the bullets: you can stop." The verb may stand in a part that names nothing else.
            beside = (other for _, other in parts[max(0, position - 1) : position + 2] if not _foreign(other, rule))
            own = " ".join(other for other in beside if not Said.of(other).aspects - rule.aspects or other == own)
        stopping, permission = _STOPPING.search(own), _PERMISSION.search(own)
        same = shared or not _names_a_value(folded)
        if same and (_LIFTING.search(own) or ((permission and not stopping) if rule.negative else stopping)):
            return True
        if aspects and not same and not rule.negative and (permission or _REVERTING.search(own)) and not stopping:
            return True
    return False


def ends_circumstance(sentence: Sentence, held: Said, text: str) -> bool:
    """A constraint or a preference ends when the same person is said to have changed."""
    whose = _KIN.search(fold(text))
    for folded, own in _parts(sentence):
        said, who = Said.of(folded), _KIN.search(own)
        if not said.terms & held.terms or _foreign(folded, held) > 1 or (who and not whose):
            continue
        if len(said.terms & held.terms) * 4 < len(held.terms) - 2:
            continue
        changed = _CHANGED.search(sentence.own) and _MINE.search(sentence.own)
        if _RECANTING.search(own) or (changed and said.negative != held.negative):
            return True
        if _LIFTING.search(own) and (_THAT_RULE.search(own) or _META.search(own) or not _foreign(folded, held)):
            return True
    return False


def points_at(own: str) -> str:
    """Whether a sentence takes back "every" rule, or the "latest" without saying which; empty for neither."""
    if not (_LIFTING.search(own) or _STOPPING.search(own)):
        return ""
    if _EVERY_RULE.search(own):
        return "every"
    part = next((part for part in PART_BREAK.split(own) if _THAT_RULE.search(part)), None)
    if part is None or Said.of(part).aspects:
        return ""
    return "latest" if _foreign(_THAT_RULE.remove(part), Said.of("")) <= 1 else ""


def remainder(sentence: Sentence) -> Sentence | None:
    """What follows the revoking words, as in "forget French, from now on answer in German"."""
    for gap in PART_BREAK.finditer(sentence.own):
        if cue(sentence.own[: gap.start()]) and (own := sentence.own[gap.end() :]) and not cue(own):
            return sentence._replace(text=sentence.text[gap.end() :], folded=sentence.folded[gap.end() :], own=own)
    return None


def _parts(sentence: Sentence) -> list[tuple[str, str]]:
    """Each part with its quotations, which can name a rule, and without, since they cannot revoke one."""
    gaps = [gap.span() for gap in PART_BREAK.finditer(sentence.own)]
    spans = zip([0, *(end for _, end in gaps)], [*(start for start, _ in gaps), len(sentence.own)], strict=True)
    return [(sentence.folded[start:end], sentence.own[start:end]) for start, end in spans]


def _is_meta(own: str) -> bool:
    """Whether it speaks of how the assistant writes. The 用 of 不用 does not."""
    return bool(_META.search(own if own.isascii() else _LIFTING.remove(own)) or _THAT_RULE.search(own))


def _foreign(folded: str, about: Said) -> int:
    """How many words name something other than the statement, its aspects and its ending."""
    its = [cue for cue in (*_ASPECTS, *_FEATURES) if cue.name in about.aspects or f"#{cue.name}" in about.terms]
    for known in (*_REVOKING, _STANDING, _CHANGED, *its):
        folded = known.remove(folded)
    rest = terms(folded) - listed("instructions") - about.terms
    return sum(word.isascii() or not any(word in known for known in about.terms) for word in rest)


def _names_a_value(folded: str) -> bool:
    """Words such as "Spanish" and "long" are values of an aspect; "language" and "length" are the aspect itself."""
    return any((found := aspect.search(folded)) and not _META.fullmatch(found[0]) for aspect in _ASPECTS)
