"""Putting a search into words: each hit and near miss with the parts of its score and the rule that decided it."""

import sys
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from turnkeep.engine.moment import Moment
from turnkeep.engine.search.block import Block
from turnkeep.engine.search.lines import Pick, PlainLines
from turnkeep.engine.search.ranking import Ranking
from turnkeep.engine.search.scoring import RELEVANCE, Scored
from turnkeep.engine.search.words import fold, shared_words
from turnkeep.settings import Settings
from turnkeep.trace import Cut, Hit

_WORDS_SHOWN = 5
_BY_CONTEXT = {
    "neighbours": "the messages around it match",
    "time": "it is from the time asked about",
    "speaker": "it is from the speaker asked about",
}


def relevance(hit: Hit) -> float:
    """What thresholds are compared with: how well the message itself matches, whatever else adds to its score."""
    return sum(hit.parts.get(part, 0.0) for part in RELEVANCE)


class Limits(NamedTuple):
    """What one selection allows."""

    recall: bool
    threshold: float
    most: int
    room: int
    floor: int

    @classmethod
    def of(cls, settings: Settings, *, recall: bool, room: int = 0, floor: int = 0) -> "Limits":
        if not recall:
            return cls(recall, settings.threshold, settings.top_k, max(0, room), floor)
        if settings.fill_recall:
            return cls(recall, settings.recall_threshold, sys.maxsize, max(0, room), 0)
        return cls(recall, settings.threshold / 2, settings.top_k, max(0, room), 0)

    @property
    def fills(self) -> bool:
        return self.most == sys.maxsize


class Miss(NamedTuple):
    id: int
    rank: int
    cut: Cut


class Report:
    def __init__(self, ranking: Ranking, moment: Moment, plain: PlainLines, limits: Limits) -> None:
        self._ranking, self._moment, self._plain, self._limits = ranking, moment, plain, limits

    def summary(self, taken: int, missed: int) -> str:
        limits, searched = self._limits, self._ranking.query.task
        if not taken and not missed:
            return f"Nothing outside the window matches, among {searched:,} earlier messages."
        rule = "fills its room with the best hits" if limits.fills else f"takes the top {limits.most}"
        least = f" with a relevance of {limits.threshold:.2f} or more" if limits.threshold else ""
        turn = "Recall" if limits.recall else "An ordinary turn"
        return f"Took {taken:,} of {searched:,} earlier messages. {turn} {rule}{least}, within {limits.room:,} tokens."

    def hits(self, block: Block, ranks: Mapping[int, int]) -> list[Hit]:
        """A message that came with a hit shares that hit's rank."""
        scored, found = self._ranking.scored(), []
        for pick in block.picks.values():
            hit = self._hit(scored, pick, ranks[pick.id if pick.brought_by is None else pick.brought_by])
            if pick.brought_by is None:
                reason = self._why(hit)
            elif block.is_chained(pick.id):
                reason = f"Another record of the same thing as message {pick.brought_by}."
            else:
                reason = f"It answers message {pick.brought_by}."
            if pick.superseded_by is not None:
                reason += f" Message {pick.superseded_by} supersedes it."
            found.append(hit._replace(reason=reason))
        return sorted(found, key=lambda hit: (hit.rank, -hit.score))

    def misses(self, misses: Sequence[Miss]) -> list[Hit]:
        hits = self.unsent([(miss.id, miss.rank) for miss in misses])
        return [hit._replace(cut=m.cut, reason=self._why_not(hit, m.cut)) for hit, m in zip(hits, misses, strict=True)]

    def unsent(self, ranked: Sequence[tuple[int, int]]) -> list[Hit]:
        """Messages, each given with its rank, as they would be sent."""
        scored, block = self._ranking.scored(), Block(self._ranking, self._moment, self._plain, frozenset(), 0)
        with self._ranking.lock:
            return [self._hit(scored, block.pick(id, self._moment.settings.window), rank) for id, rank in ranked]

    def _hit(self, scored: Scored, pick: Pick, rank: int) -> Hit:
        parts = self._ranking.parts(scored, pick.id, self._moment.settings.recency)
        label = ", ".join(filter(None, [self._ranking.history.labels[pick.id], self._moment.transcript.days[pick.id]]))
        score = round(sum(parts.values()), 4)
        return Hit(pick.id, pick.text, rank, score, parts, pick.tokens, "", None, label, pick.superseded_by)

    def _why(self, hit: Hit) -> str:
        if words := shared_words(fold(hit.text), self._ranking.query.terms)[:_WORDS_SHOWN]:
            return f"Relevance {relevance(hit):.2f}: it matches {', '.join(words)}."
        if (
            hit.parts["vector"] >= max(hit.parts.get(part, 0) for part in ("neighbours", "time"))
            and hit.parts["vector"]
        ):
            return f"Relevance {relevance(hit):.2f}: it shares no word with the question, but is close in meaning."
        leading = max(_BY_CONTEXT, key=lambda part: hit.parts.get(part, 0))
        return f"Relevance {relevance(hit):.2f}, but {_BY_CONTEXT[leading]}."

    def _why_not(self, hit: Hit, cut: Cut) -> str:
        limits, time_range = self._limits, self._ranking.time_range
        match cut:
            case "threshold":
                return f"Its relevance is {relevance(hit):.2f}, under the threshold of {limits.threshold:.2f}."
            case "k":
                return f"Rank {hit.rank}, and only the top {limits.most} are taken."
            case "time_range" if time_range and time_range.start.timestamp() == self._ranking.not_before:
                return (
                    f'It was said before "{time_range.phrase}", which starts on {time_range.start:%Y-%m-%d at %H:%M}.'
                )
            case "time_range":
                return f"It is older than the look-back limit of {self._moment.settings.lookback_days:,} days."
            case "switch":
                return "A switch set it aside, so it comes back only when it is asked about."
            case _:
                return f"Rank {hit.rank}: it needs {hit.tokens:,} tokens, and too few of {limits.room:,} were left."
