"""The best messages for one query. It is small, so that every turn of a long log can keep its own."""

import threading
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from turnkeep.engine.search.arrays import Scores, top
from turnkeep.engine.search.corpus import Probe
from turnkeep.engine.search.history import History
from turnkeep.engine.search.query import Query
from turnkeep.engine.search.scoring import PARTS, Scored, Scoring, score

_KEPT = 512
_KEPT_OUT_OF_RANGE = 8
_MOST_PASSAGES = 6
_NEARLY_BEST = 0.7


class Ranking:
    """Holds ids and totals. The parts of a score are worked out again for the few turns that are looked at."""

    def __init__(self, history: History, query: Query, probe: Probe, scoring: Scoring, lock: threading.RLock) -> None:
        self.history, self.query = history, query
        self._probe, self._scoring, self.lock = probe, scoring, lock
        self._passages: dict[int, list[int]] = {}
        scored = self.scored()
        self.time_range, self.not_before = scored.time_range, scored.not_before
        if self.not_before > -np.inf:
            allowed = history.times.first(query.task) >= self.not_before
            ids = np.concatenate([top(scored.total * allowed, _KEPT), top(scored.total * ~allowed, _KEPT_OUT_OF_RANGE)])
            ids = ids[np.argsort(-scored.total[ids], kind="stable")]
        else:
            ids = top(scored.total, _KEPT)
        self._ids, self._scores, self._relevance = ids.astype(np.int32), scored.total[ids], scored.relevance[ids]
        self._most_relevant = np.argsort(-self._relevance, kind="stable").astype(np.int16)

    def scored(self) -> Scored:
        with self.lock:
            return score(self.history, self.query, self._probe, self._scoring)

    def ordered(self, recency: float) -> tuple[Sequence[int], Sequence[float]]:
        """The ids, best score first, and their relevance. So recency reorders hits, and never makes one."""
        if not recency:
            return self._ids.data, self._relevance.data
        order = np.argsort(-(self._scores + self.gain(self._ids, recency)), kind="stable")
        return self._ids[order].data, self._relevance[order].data

    def by_relevance(self) -> Iterator[tuple[int, float]]:
        return zip(self._ids[self._most_relevant].data, self._relevance[self._most_relevant].data, strict=True)

    def passing(self, threshold: float) -> int:
        return int(np.count_nonzero(self._relevance >= np.float64(threshold)))

    def gain(self, ids: NDArray[np.integer[Any]], recency: float) -> Scores:
        return ((ids + 1) * (recency / max(1, self.query.task))).astype(np.float32)

    def parts(self, scored: Scored, id: int, recency: float) -> dict[str, float]:
        found = {name: float(values[id]) for name, values in scored.parts.items()}
        found["recency"] = float(self.gain(np.array([id]), recency)[0])
        always = ("keyword", "vector", "recency")
        return {name: round(found.get(name, 0.0), 4) for name in PARTS if found.get(name) or name in always}

    def too_old(self, id: int) -> bool:
        return self.not_before > -np.inf and self.history.transcript.times[id].timestamp() < self.not_before

    def is_withdrawn(self, id: int) -> bool:
        """A model would obey a revoked rule, so its message never comes back, from the turn that revokes it on."""
        return self.history.transcript.ledger.withdrawn(id, self.query.task + 1)

    def best_passages(self, id: int) -> list[int]:
        """The passages of a long message that match about as well as its best one, best first."""
        if id not in self._passages:
            with self.lock:
                scores = self.history.corpus.within(self._probe, id, self.query.task)
            best = np.argsort(-scores, kind="stable")[: _MOST_PASSAGES if scores.any() else 1]
            start = self.history.corpus.span(id).start
            self._passages[id] = [start + int(n) for n in best if scores[n] >= _NEARLY_BEST * scores[best[0]]]
        return self._passages[id]
