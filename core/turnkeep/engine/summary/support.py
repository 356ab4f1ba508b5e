"""Checking a model's claims against the messages that it summarised."""

import re
from collections.abc import Sequence
from dataclasses import replace

from pydantic import BaseModel

from turnkeep.engine.moment import Moment
from turnkeep.engine.reading.cues import Cue, fold
from turnkeep.engine.reading.sentences import Sentence, both_ends, split
from turnkeep.engine.reading.statements import FIRM, PLAIN
from turnkeep.engine.reading.words import terms
from turnkeep.engine.state import State
from turnkeep.engine.summary.revision import has_expired
from turnkeep.facts import Fact, SummaryField
from turnkeep.trace import Dropped

_SUPPORTED = 0.75
"""The share of a claim's words that its sources must have."""
_NUMBER = re.compile(r"\d+(?:[,.]\d+)*")
_NEGATIVE = Cue("rules", "negative")
_ABOUT_THE_SPEAKER = terms("user assistant wants asked says prefers") | {"用户", "助手"}


class Claim(BaseModel):
    text: str
    sources: list[int] = []
    requires_confirmation: bool = False


class Evidence:
    def __init__(self, ids: Sequence[int], state: State, moment: Moment) -> None:
        self._ids, self._state, self._moment = ids, state, moment
        self._sentences: dict[int, list[tuple[Sentence, frozenset[str]]]] = {}

    def judge(self, claims: Sequence[tuple[SummaryField, Claim]]) -> tuple[tuple[Fact, ...], tuple[Dropped, ...]]:
        """The items to keep, without duplicates, and those that nobody stated."""
        seen = {fold(item.text) for item in (*self._state.summary.items, *self._state.memory.items)}
        kept: dict[str, Fact] = {}
        rejected = []
        for field, claim in claims:
            if not (text := claim.text.strip()) or fold(text) in seen:
                continue
            seen.add(fold(text))
            cited = [id for id in claim.sources if id in self._ids]
            found = (self._support(field, text, id) for id in dict.fromkeys([*cited, *self._ids]))
            if source := next(filter(None, found), None):
                kept.update((fact.id, fact) for fact in self._items(field, claim, *source) if self._is_live(fact))
            else:
                fact = Fact(
                    f"unsupported:{text}", field, text, "model", (), self._moment.now, requires_confirmation=True
                )
                rejected.append(Dropped(fact, "unsupported", "No message in the span says this."))
        return tuple(kept.values()), tuple(rejected)

    def _support(self, field: SummaryField, text: str, id: int) -> tuple[int, Sentence] | None:
        """The sentence of a message that says what the claim does. Only a user's own words support a rule."""
        message, folded = self._moment.transcript.messages[id], fold(text)
        personal = field in ("constraints", "preferences")
        if not set(_NUMBER.findall(text)) <= set(_NUMBER.findall(message.full_text)):
            return None
        if id not in self._sentences:
            sentences = split(both_ends(message.full_text), user=message.role == "user")
            self._sentences[id] = [(sentence, terms(sentence.folded)) for sentence in sentences]
        usable = [(s, terms(s.own) if personal else words) for s, words in self._sentences[id]]
        claimed = terms(folded) - _ABOUT_THE_SPEAKER
        said = frozenset[str]().union(*(words for _, words in usable))
        if not claimed or len(claimed & said) < len(claimed) * _SUPPORTED:
            return None
        sentence = max(usable, key=lambda pair: len(pair[1] & claimed))[0]
        turned = bool(_NEGATIVE.search(folded)) != bool(_NEGATIVE.search(sentence.folded))
        return None if turned and folded not in sentence.folded else (id, sentence)

    def _items(self, field: SummaryField, claim: Claim, id: int, sentence: Sentence) -> list[Fact]:
        """A claim that rests on a statement which can later end becomes that statement, so that it ends with it."""
        transcript, text = self._moment.transcript, claim.text.strip()
        stated = [f for f in transcript.ledger.stated(id) if f.text in sentence.text or sentence.text in f.text]
        same = [f for f in stated if any(value in text for value in f.values) or (not f.values and f.priority >= PLAIN)]
        if same or transcript.ledger.withdrawn(id, self._moment.upto):
            return [
                replace(f, requires_confirmation=f.requires_confirmation or claim.requires_confirmation) for f in same
            ]
        message = transcript.messages[id]
        verbatim = text in message.full_text
        return [
            Fact(
                f"{id}.model:{text}",
                field,
                text,
                message.speaker,
                (id,),
                transcript.times[id],
                requires_confirmation=claim.requires_confirmation or not verbatim,
                priority=FIRM if field == "constraints" else PLAIN,
            )
        ]

    def _is_live(self, fact: Fact) -> bool:
        moment, ledger = self._moment, self._moment.transcript.ledger
        remembered = any(ledger.origin(item) == ledger.origin(fact) for item in self._state.memory.items)
        ended = ledger.ending(fact, moment.upto) or has_expired(fact, moment) or fact.text in self._state.forgotten
        return not (remembered or ended)
