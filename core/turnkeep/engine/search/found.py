"""One turn's search of the history: whether it calls for recall mode, and which hits the request takes."""

import itertools
from collections.abc import Iterator

from turnkeep.engine.moment import Moment
from turnkeep.engine.reading import Reading
from turnkeep.engine.search.block import Block
from turnkeep.engine.search.lazy import Lazy
from turnkeep.engine.search.lines import PlainLines
from turnkeep.engine.search.ranking import Ranking
from turnkeep.engine.search.report import Limits, Miss, Report
from turnkeep.trace import Cut, Retrieval, TimeRange

NEAR_MISSES = 8
_ASKS = 0.4
"""A message is a question when this share of it asks."""
_EVIDENCE = {"named": (0, 0.5), "past": (0.5, 0.6), "advice": (0.5, 0.8), "open": (1, 1), "present": (1, 1.5)}
"""By a question's focus, the relevance that recall needs: as a share of the setting, and of the best in the window."""
_MOST_MISFITS = 12
_SHORTEST_LINE_TOKENS = 5
_LINE_OVERHEAD_TOKENS = 12


class Found:
    """The history before one user message, scored against it. `held` is what the request already has whole."""

    def __init__(self, ranking: Ranking, moment: Moment, plain: PlainLines, *, keyword_only: bool) -> None:
        self.ranking, self._moment, self._plain, self._keyword_only = ranking, moment, plain, keyword_only
        self._ids, self._relevance = ranking.ordered(moment.settings.recency)

    @property
    def _reading(self) -> Reading:
        return self._moment.transcript.ledger.readings[self.ranking.query.task]

    def asks_back(self, held: frozenset[int]) -> str:
        """Why this turn should be in recall mode, as a sentence with numbers; empty if it should not."""
        query, pointer, settings = self.ranking.query, self._reading.refers_back, self._moment.settings
        points_back = pointer and (query.asking or len(query.fragments) == 1)
        if self._reading.command or not (points_back or query.asking >= _ASKS):
            return ""
        of_setting, of_window = _EVIDENCE["named" if pointer else query.focus]
        inside = next((relevance for id, relevance in self.ranking.by_relevance() if id in held), 0.0)
        best = next((pair for pair in self.ranking.by_relevance() if self._may_return(pair[0], held)), None)
        if best is None:
            return ""
        id, relevance = best
        if (span := self.ranking.time_range) and self._ids[0] not in held and self._said_in(span, self._ids[0]):
            return f'The message asks about "{span.phrase}", and what was said then is outside the window.'
        if relevance < max(settings.recall_evidence * of_setting, inside * of_window):
            return ""
        asks = f'refers back ("{pointer}")' if pointer else "asks a question"
        rival = f", against {inside:.2f} inside it" if 0 < inside <= relevance else ""
        return f"The message {asks}, and message {id}, outside the window, has a relevance of {relevance:.2f}{rival}."

    def demand(self, held: frozenset[int]) -> int:
        """About how many tokens recall could put to use."""
        settings = self._moment.settings
        most, limits = min(settings.recall_tokens, settings.window), Limits.of(settings, recall=True)
        block = Block(self.ranking, self._moment, self._plain, held, 0)
        passing = (id for _, id, relevance in self._outside(held) if not self.cut(id, relevance, 0, limits))
        wanted = -block.left
        for id in itertools.islice(passing, limits.most):
            if wanted >= most:
                break
            wanted += block.pick(id, most).tokens + _LINE_OVERHEAD_TOKENS
        return wanted

    def select(self, held: frozenset[int], room: int, *, recall: bool, floor: int) -> Retrieval:
        """The block, in at most `room` tokens (which may be negative). Ids below `floor` come only in recall."""
        if not recall and (self._reading.command or (self._reading.bare and not self.ranking.query.asking)):
            return Retrieval(reason=f"No search: the message is {self._reading.cue}.")
        limits = Limits.of(self._moment.settings, recall=recall, room=room, floor=floor)
        block = Block(self.ranking, self._moment, self._plain, held, room)
        ranks, misses = self._fill(block, held, limits)
        report = self.report(limits)
        return Retrieval(
            sources=tuple(block.picks),
            hits=Lazy(lambda: report.hits(block, ranks)) if ranks else (),
            near_misses=Lazy(lambda: report.misses(misses)) if misses else (),
            lines=Lazy(block.lines) if ranks else (),
            tokens=block.tokens,
            reason=report.summary(len(block.picks), len(misses)),
            time_range=self.ranking.time_range,
            keyword_only=self._keyword_only,
        )

    def report(self, limits: Limits) -> Report:
        return Report(self.ranking, self._moment, self._plain, limits)

    def cut(self, id: int, relevance: float, taken: int, limits: Limits) -> Cut | None:
        """What keeps a message out, short of the budget."""
        if relevance < limits.threshold:
            return "threshold"
        if self.ranking.too_old(id):
            return "time_range"
        if id < limits.floor:
            return "switch"
        return "k" if taken >= limits.most else None

    def _fill(self, block: Block, held: frozenset[int], limits: Limits) -> tuple[dict[int, int], list[Miss]]:
        """Take hits in order. Returns the rank of each, and the best of those that were cut."""
        ranks: dict[int, int] = {}
        misses: list[Miss] = []
        with_reply = not limits.fills
        misfits, passing = 0, self.ranking.passing(limits.threshold)
        for rank, id, relevance in self._outside(held):
            full = block.left < _SHORTEST_LINE_TOKENS or misfits >= _MOST_MISFITS
            if len(misses) == NEAR_MISSES:
                if full or not passing or len(ranks) >= limits.most:
                    break
                if relevance < limits.threshold:
                    continue
            passing -= relevance >= limits.threshold
            if id in block.picks or self.ranking.is_withdrawn(id):
                continue
            cut = self.cut(id, relevance, len(ranks), limits)
            if not cut and not full and block.add(id, with_reply=with_reply):
                ranks[id] = rank
                continue
            misfits += not cut
            if len(misses) < NEAR_MISSES:
                misses.append(Miss(id, rank, cut or "budget"))
        block.close()
        return ranks, [miss for miss in misses if miss.id not in block.picks]

    def _may_return(self, id: int, held: frozenset[int]) -> bool:
        return not (id in held or self.ranking.too_old(id) or self.ranking.is_withdrawn(id))

    def _said_in(self, span: TimeRange, id: int) -> bool:
        return span.start <= self._moment.transcript.times[id] <= span.end

    def _outside(self, held: frozenset[int]) -> Iterator[tuple[int, int, float]]:
        """Each candidate's rank, id and relevance."""
        rank = 0
        for id, relevance in zip(self._ids, self._relevance, strict=True):
            if id not in held:
                rank += 1
                yield rank, id, relevance
