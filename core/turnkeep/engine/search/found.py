"""One turn's search of the history: whether it calls for recall mode, and which hits the request takes."""

from collections.abc import Iterator, Sequence

from turnkeep.engine.moment import Moment
from turnkeep.engine.search.block import Block
from turnkeep.engine.search.excerpts import is_withdrawn
from turnkeep.engine.search.lazy import Lazy
from turnkeep.engine.search.ranking import Ranking
from turnkeep.engine.search.report import Limits, Miss, Report
from turnkeep.trace import Cut, Retrieval

NEAR_MISSES = 8
_ASKS = 0.4
"""A message is a question when this share of it asks."""
_AGAINST_WINDOW = {"past": 0.6, "open": 1.0, "present": 1.5}
"""By a question's focus: what evidence outside the window must score, as a multiple of the best inside."""
_MOST_MISFITS = 12
_SHORTEST_LINE_TOKENS = 5
_LINE_OVERHEAD_TOKENS = 12


class Found:
    """The history before one user message, scored against it. `held` is what the request already has whole."""

    def __init__(self, ranking: Ranking, moment: Moment, *, keyword_only: bool) -> None:
        self.ranking, self._moment, self._keyword_only = ranking, moment, keyword_only
        self._order = ranking.ordered(moment.settings.recency)
        self._reading = moment.transcript.ledger.readings[ranking.query.task]

    def asks_back(self, held: frozenset[int]) -> str:
        """Why this turn should be in recall mode, as a sentence with numbers; empty if it should not."""
        query, pointer = self.ranking.query, self._reading.refers_back
        if query.asking < _ASKS and not (pointer and (query.asking or len(query.fragments) == 1)):
            return ""
        ids, scores = self.ranking.ordered(0)
        best = next(((id, s) for id, s in self._outside(held, ids, scores) if not self.ranking.too_old(id)), None)
        inside = next((score for id, score in zip(ids, scores, strict=True) if id in held), 0.0)
        least = max(self._moment.settings.recall_evidence, inside * _AGAINST_WINDOW["past" if pointer else query.focus])
        if best is None or best[1] < least:
            return ""
        asks = f'refers back ("{pointer}")' if pointer else "asks a question"
        rival = f", against {inside:.2f} inside it" if inside else ""
        return f"The message {asks}, and message {best[0]}, outside the window, scores {best[1]:.2f}{rival}."

    def demand(self, held: frozenset[int]) -> int:
        """About how many tokens recall could put to use."""
        settings, limits = self._moment.settings, self._limits(recall=True)
        block = Block(self.ranking, self._moment, held, 0)
        wanted = -block.left
        for rank, (id, score) in enumerate(self._outside(held, *self._order), 1):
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
        bare = self._reading.bare and not (recall or self.ranking.query.asking)
        for rank, (id, score) in enumerate(() if bare else self._outside(held, *self._order), 1):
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
            reason=report.summary(len(block.picks), misses, bare=bare),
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

    def _ends(self, score: float, limits: Limits) -> bool:
        return score + self._moment.settings.recency < limits.threshold

    def _outside(
        self, held: frozenset[int], ids: Sequence[int], scores: Sequence[float]
    ) -> Iterator[tuple[int, float]]:
        task, moment = self.ranking.query.task, self._moment
        for id, score in zip(ids, scores, strict=True):
            if id not in held and not is_withdrawn(id, task, moment):
                yield id, score
