"""Putting a search into words: each hit and near miss with the parts of its score and the rule that decided it."""

import sys
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from turnkeep.engine.moment import Moment
from turnkeep.engine.search.block import Block, Pick
from turnkeep.engine.search.ranking import Ranking
from turnkeep.engine.search.scoring import Scored
from turnkeep.settings import Settings
from turnkeep.trace import Cut, Hit


class Limits(NamedTuple):
    """What one selection allows."""

    recall: bool
    threshold: float
    most: int
    room: int = 0
    floor: int = 0

    @classmethod
    def of(cls, settings: Settings, *, recall: bool) -> "Limits":
        if recall and settings.fill_recall:
            return cls(recall, min(settings.recall_threshold, settings.threshold), sys.maxsize)
        return cls(
            recall, min(settings.recall_evidence, settings.threshold) if recall else settings.threshold, settings.top_k
        )


class Miss(NamedTuple):
    id: int
    rank: int
    cut: Cut


class Report:
    def __init__(self, ranking: Ranking, moment: Moment, limits: Limits) -> None:
        self._ranking, self._moment, self._limits = ranking, moment, limits

    def summary(self, taken: int, misses: Sequence[Miss], *, bare: bool) -> str:
        limits, searched = self._limits, self._ranking.query.task
        if bare:
            return "A bare acknowledgement or a repeat needs nothing from the history."
        if not taken and not misses:
            return f"Nothing outside the window matches, among {searched:,} earlier messages."
        rule = "fills its room" if limits.most == sys.maxsize else f"takes the top {limits.most}"
        least = f" that score {limits.threshold:.2f} or more" if limits.threshold else ""
        return (
            f"Took {taken:,} of {searched:,} earlier messages. {'Recall' if limits.recall else 'An ordinary turn'} "
            f"{rule}{' with hits' * bool(least and limits.most == sys.maxsize)}{least}, within {limits.room:,} tokens."
        )

    def hits(self, block: Block, ranks: Mapping[int, int]) -> list[Hit]:
        """A record that came with a hit, and ranks lower itself, shares that hit's rank."""
        scored, found = self._ranking.scored(), []
        for pick in block.picks.values():
            hit = self.hit(scored, pick, ranks[pick.id if pick.brought_by is None else pick.brought_by])
            if pick.brought_by is None:
                reason = f"Rank {hit.rank}, with a score of {hit.score:.2f}."
            else:
                reason = f"Another record of the same thing as message {pick.brought_by}."
            if pick.superseded_by is not None:
                reason += f" Message {pick.superseded_by} supersedes it."
            found.append(hit._replace(reason=reason))
        return sorted(found, key=lambda hit: (hit.rank, -hit.score))

    def misses(self, misses: Sequence[Miss]) -> list[Hit]:
        scored, block = self._ranking.scored(), Block(self._ranking, self._moment, frozenset(), 0)
        found = []
        for id, rank, cut in misses:
            hit = self.hit(scored, block.pick(id, self._moment.settings.window), rank)
            found.append(hit._replace(cut=cut, reason=self._why_not(hit, cut)))
        return found

    def hit(self, scored: Scored, pick: Pick, rank: int) -> Hit:
        parts = self._ranking.parts(scored, pick.id, self._moment.settings.recency)
        label = ", ".join(filter(None, [self._ranking.history.labels[pick.id], self._moment.transcript.days[pick.id]]))
        score = round(sum(parts.values()), 4)
        return Hit(pick.id, pick.text, rank, score, parts, pick.tokens, "", None, label, pick.superseded_by)

    def _why_not(self, hit: Hit, cut: Cut) -> str:
        limits, time_range = self._limits, self._ranking.time_range
        match cut:
            case "threshold":
                recency = hit.parts["recency"]
                own = f"{hit.score - recency:.2f}{' before recency' * bool(recency)}"
                return f"It scores {own}, under the threshold of {limits.threshold:.2f}."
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
