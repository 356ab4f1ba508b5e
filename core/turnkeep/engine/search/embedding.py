"""Keeping a log's vectors up to date, with one call to the embedder for all that is new."""

import itertools
from collections.abc import Sequence

from turnkeep.engine.ports import Embedder
from turnkeep.engine.search.arrays import Scores
from turnkeep.engine.search.history import History
from turnkeep.engine.search.query import query_fragments
from turnkeep.engine.search.vectors import Vectors, blend


class Embedding:
    """One embedder's vectors for one log: its messages' fragments, and a query vector for each user message."""

    def __init__(self, embedder: Embedder, history: History) -> None:
        self.embedder, self.vectors = embedder, Vectors()
        self._history = history
        self._queries: dict[tuple[str, ...], Scores] = {}
        self._listed = 0
        self._texts: list[str] = []
        self._passages: list[int] = []
        self._asked: list[tuple[str, ...]] = []

    def query(self, fragments: tuple[str, ...], upto: int) -> Scores | None:
        """A query's vector, once the first `upto` messages have theirs too. None while the embedder is not ready."""
        if self.vectors.sources >= upto and fragments in self._queries:
            return self._queries[fragments]
        if self.vectors.sources >= upto:
            rows = self.embedder.embed(fragments)
        else:
            # No turn needs the last reply yet, and leaving it lets a stored session open without the model.
            messages, settled = self._history.transcript.messages, len(self._history.corpus)
            tasks = (id for id in range(settled - 1, upto - 1, -1) if messages[id].role == "user")
            rows = self.catch_up(next(tasks, upto - 1) + 1, fragments)
        return None if rows is None else blend(rows, fragments)

    def catch_up(self, upto: int, others: Sequence[str]) -> Scores | None:
        """Embed what the first `upto` messages still lack, and return the vectors of `others`."""
        self._list_new(upto)
        texts = [*self._texts, *itertools.chain.from_iterable(self._asked), *others]
        rows = self.embedder.embed(texts) if texts else None
        if rows is None:
            return None
        start = len(self._texts)
        self.vectors.extend(rows[:start], self._passages, self._listed)
        for fragments in self._asked:
            self._queries[fragments] = blend(rows[start : start + len(fragments)], fragments)
            start += len(fragments)
        self._texts, self._passages, self._asked = [], [], []
        return rows[start:]

    def _list_new(self, upto: int) -> None:
        history = self._history
        for id in range(self._listed, upto):
            for passage, text in history.fragments(id):
                self._passages.append(passage)
                self._texts.append(text)
            message = history.transcript.messages[id]
            if message.role == "user" and (fragments := query_fragments(message.text, id, history)):
                self._asked.append(fragments)
        self._listed = max(self._listed, upto)
