"""One turn's search of the history: whether it calls for recall mode, and which hits the request takes."""

from collections.abc import Iterator

from turnkeep.engine.moment import Moment
from turnkeep.engine.search.block import Block
from turnkeep.engine.search.lazy import Lazy
from turnkeep.engine.search.ranking import Ranking
from turnkeep.engine.search.report import Limits, Miss, Report
from turnkeep.trace import Cut, Retrieval

NEAR_MISSES = 8
_MOSTLY_ASKS = 0.6
_RIVALS_WINDOW = 0.6
"""Evidence outside the window counts when it scores this share of the best inside."""
_MOST_MISFITS = 12
_SHORTEST_LINE_TOKENS = 5
_LINE_OVERHEAD_TOKENS = 12


class Found:
    """The history before one user message, scored against it. `held` is what the request already has whole."""

    def __init__(self, ranking: Ranking, moment: Moment, *, keyword_only: bool) -> None:
        self.ranking, self._moment, self._keyword_only = ranking, moment, keyword_only
        self._ids, self._scores = ranking.ordered(moment.settings.recency)
        self._reading = moment.transcript.ledger.readings[ranking.query.task]

    def asks_back(self, held: frozenset[int]) -> str:
        """Why this turn should be in recall mode, as a sentence with numbers; empty if it should not."""
        query, pointer = self.ranking.query, self._reading.refers_back
        if not (pointer and query.asking) and query.asking < _MOSTLY_ASKS and not self._points_back():
            return ""
        inside = 0.0
        for id, score in zip(*self.ranking.ordered(0), strict=True):
            if id in held:
                inside = max(inside, score)
            elif not self.ranking.too_old(id):
                if score < max(
                    self._moment.settings.recall_evidence * (0.5 if pointer else 1), inside * _RIVALS_WINDOW
                ):
                    return ""
                asks = f'refers back ("{pointer}")' if pointer else "asks a question"
                rival = f", against {inside:.2f} inside it" if inside else ""
                return f"The message {asks}, and message {id}, outside the window, scores {score:.2f}{rival}."
        return ""

    def demand(self, held: frozenset[int]) -> int:
        """About how many tokens recall could put to use."""
        settings, limits = self._moment.settings, self._limits(recall=True)
        block = Block(self.ranking, self._moment, held, 0)
        wanted = -block.left
        for rank, (id, score) in enumerate(self._outside(held), 1):
            if wanted >= settings.recall_tokens or rank > limits.most:
                break
            if score >= limits.threshold and not self.ranking.too_old(id):
                wanted += block.pick(id, settings.recall_tokens).tokens + _LINE_OVERHEAD_TOKENS
        return wanted

    def select(self, held: frozenset[int], room: int, *, recall: bool, floor: int) -> Retrieval:
        """The block, in at most `room` tokens (which may be negative). Ids below `floor` come only in recall."""
        limits = self._limits(recall=recall)._replace(room=max(0, room), floor=0 if recall else floor)
        block = Block(self.ranking, self._moment, held, room)
        ranks: dict[int, int] = {}
        misses: list[Miss] = []
        taken = misfits = 0
        for rank, (id, score) in enumerate(() if self._reading.bare and not recall else self._outside(held), 1):
            ranks[id] = rank
            if id in block.picks:
                continue
            cut = self.cut(id, score, taken, limits)
            if not cut and block.left >= _SHORTEST_LINE_TOKENS and misfits < _MOST_MISFITS and block.add(id):
                taken += 1
                continue
            misfits += not cut
            if len(misses) < NEAR_MISSES:
                misses.append(Miss(id, rank, cut or "budget"))
            elif taken >= limits.most or misfits >= _MOST_MISFITS or self._ends(score, limits):
                break
        block.close()
        report = Report(self.ranking, self._moment, limits)
        misses = [miss for miss in misses if miss.id not in block.picks]
        return Retrieval(
            sources=tuple(block.picks),
            hits=Lazy(lambda: report.hits(block, ranks)) if block.picks else (),
            near_misses=Lazy(lambda: report.misses(misses)) if misses else (),
            lines=Lazy(block.lines) if block.picks else (),
            tokens=block.tokens,
            reason=report.summary(len(block.picks), misses, bare=self._reading.bare and not recall),
            time_range=self.ranking.time_range,
            keyword_only=self._keyword_only,
        )

    def cut(self, id: int, score: float, taken: int, limits: Limits) -> Cut | None:
        """What keeps a message out, short of the budget."""
        if score < limits.threshold:
            return "threshold"
        if self.ranking.too_old(id):
            return "time_range"
        if id < limits.floor:
            return "switch"
        return "k" if taken >= limits.most else None

    def _limits(self, *, recall: bool) -> Limits:
        return Limits.of(self._moment.settings, recall=recall)

    def _points_back(self) -> bool:
        """A short message that only points at something, such as "That discount from last time"."""
        return bool(self._reading.refers_back) and len(self.ranking.query.fragments) == 1

    def _ends(self, score: float, limits: Limits) -> bool:
        return score + self._moment.settings.recency < limits.threshold

    def _outside(self, held: frozenset[int]) -> Iterator[tuple[int, float]]:
        return (pair for pair in zip(self._ids, self._scores, strict=True) if pair[0] not in held)
