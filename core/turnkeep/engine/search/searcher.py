"""The search of one log: its indexes, and the caches that make a replay bookkeeping."""

import threading
from collections.abc import Hashable, Sequence
from dataclasses import replace
from datetime import datetime

import numpy as np

from turnkeep.engine.meter import Meter
from turnkeep.engine.moment import Moment
from turnkeep.engine.ports import Models
from turnkeep.engine.search.cache import Cache, HitRate
from turnkeep.engine.search.chunks import Chunk
from turnkeep.engine.search.corpus import Probe
from turnkeep.engine.search.embedding import Embedding
from turnkeep.engine.search.found import Found
from turnkeep.engine.search.history import History
from turnkeep.engine.search.knowledge import Candidate, Library, select, with_earlier
from turnkeep.engine.search.lines import PlainLines
from turnkeep.engine.search.query import Query, query_fragments, read_query
from turnkeep.engine.search.ranking import Ranking
from turnkeep.engine.search.report import Limits, Miss
from turnkeep.engine.search.scoring import Scoring
from turnkeep.engine.transcript import STEP, Transcript
from turnkeep.entries import Document, Setup
from turnkeep.settings import Settings
from turnkeep.trace import Hit, Retrieval, Trace

_KEPT_TURNS = 8192
_KEPT_SELECTIONS = 2048
_KEPT_LIBRARIES = 4
_KEPT_EMBEDDERS = 2
_KEPT_TOKENIZERS = 4


class Searcher:
    def __init__(self, transcript: Transcript, models: Models) -> None:
        self._transcript, self._models = transcript, models
        self._lock = threading.RLock()
        """Traces build their hits when they are read, which may be on another thread."""
        self._history = History(transcript)
        self._embeddings: Cache[Embedding] = Cache(_KEPT_EMBEDDERS)
        self._queries: Cache[Query] = Cache(_KEPT_TURNS)
        self._rankings: Cache[Ranking] = Cache(_KEPT_TURNS)
        self._lines: Cache[PlainLines] = Cache(_KEPT_TOKENIZERS)
        self._libraries: Cache[Library] = Cache(_KEPT_LIBRARIES)
        self._candidates: Cache[list[Candidate]] = Cache(_KEPT_SELECTIONS)
        self._sections: Cache[Retrieval] = Cache(_KEPT_SELECTIONS)

    def warm(self, settings: Settings, questions: Sequence[str] = ()) -> None:
        """Index and embed the whole log, its documents and any questions to come, in batches."""
        with self._lock:
            setups = [step for step in self._transcript.steps if isinstance(step, Setup) and step.documents]
            searched = [] if settings.static_documents else [setup.documents or () for setup in setups]
            libraries = [self._library(documents, settings) for documents in searched]
            if not settings.retrieval and not libraries:
                return
            self._history.catch_up()
            for library in libraries:
                library.index()
            if embedding := self._embedding(settings):
                task = self._transcript.settled
                fragments = [part for text in questions for part in query_fragments(text, task, self._history)]
                embedding.catch_up(task, fragments)
                for library in libraries:
                    library.vectors(settings.embedder, embedding.embedder)

    def history(self, task: int, moment: Moment) -> Found:
        with self._lock:
            ranking, keyword_only = self._rank(self._task_query(task), moment.settings)
            return self._found(ranking, moment, keyword_only=keyword_only)

    def knowledge(self, documents: tuple[Document, ...], task: int | None, room: int, moment: Moment) -> Retrieval:
        settings, meter = moment.settings, moment.meter
        with self._lock:
            library = self._library(documents, settings)
            content = (documents, settings.chunk_chars, settings.knowledge_tags)
            if settings.static_documents:
                return self._sections.get((content, room, meter), lambda: library.whole(room, settings, meter))
            if task is None or not library.chunks:
                return Retrieval(reason="No question to search for." if library.chunks else "No text to search.")
            query = self._task_query(task)
            key, candidates, keyword_only = self._search(library, content, query, settings)
            if query.follows_up and (before := self._question_before(task)) is not None:
                earlier_key, earlier, _ = self._search(library, content, self._task_query(before), settings)
                key, candidates = (key, earlier_key), with_earlier(candidates, earlier)
            limits = (
                settings.knowledge_k,
                settings.knowledge_threshold,
                settings.knowledge_topics,
                settings.chunk_tokens,
            )
            found = self._sections.get((key, limits, room, meter), lambda: select(candidates, room, settings, meter))
            return replace(found, keyword_only=True) if keyword_only else found

    def chunks(self, documents: Sequence[Document], settings: Settings) -> Sequence[Chunk]:
        """The chunks that requests cite. Chunk number n is at position n - 1."""
        with self._lock:
            return self._library(tuple(documents), settings).chunks

    def explain(self, message: int, trace: Trace, settings: Settings, meter: Meter, floor: int = 0) -> Hit | None:
        """How a turn's search judged any earlier message, however far down. None if it was no candidate at all.

        The rank is among the messages that the request does not hold whole. `floor` is the state's.
        """
        for hit in (*trace.retrieval.hits, *trace.retrieval.near_misses):
            if hit.source == message:
                return hit
        task = next((slot.message for slot in trace.slots if slot.section == "task"), 0)
        if not 0 <= message < task:
            return None
        moment = Moment(self._transcript, settings, meter, trace.message + 1, {})
        found = self.history(task, moment)
        scored = found.ranking.scored()
        total = scored.total
        if total[message] <= 0 or found.ranking.is_withdrawn(message):
            return None
        ranked = (total + found.ranking.gain(np.arange(task), settings.recency)) * (total > 0)
        ranked[[s.message for s in trace.slots if s.limit is None and task > s.message != message]] = 0
        rank = int((ranked > ranked[message]).sum()) + 1
        room = trace.retrieval.tokens + max(0, trace.budget.limit - trace.budget.total)
        limits = Limits.of(settings, recall=trace.mode == "recall", room=room, floor=floor)
        cut = found.cut(message, float(scored.relevance[message]), rank - 1, limits) or "budget"
        return found.report(limits).misses([Miss(message, rank, cut)])[0]

    def closest(self, text: str, settings: Settings, count: int = 5) -> list[Hit]:
        """The messages of the whole log that best match a text, for when its exact words were never said."""
        with self._lock:
            task = self._transcript.settled
            if not task:
                return []
            ranking, _ = self._rank(self._query(text, task, self._transcript.times[task - 1] + STEP), settings)
            moment = Moment(self._transcript, settings, Meter(self._models.tokenizer(settings.tokenizer)), task, {})
            report = self._found(ranking, moment).report(Limits.of(settings, recall=True))
            ids = ranking.ordered(settings.recency)[0][:count]
            return report.unsent([(id, rank) for rank, id in enumerate(ids, 1)])

    def hit_rates(self) -> dict[str, HitRate]:
        """How often each cache had what was asked for."""
        return {
            "history searches": self._rankings.rate,
            "document searches": self._candidates.rate,
            "knowledge sections": self._sections.rate,
        }

    def _search(
        self, library: Library, content: Hashable, query: Query, settings: Settings
    ) -> tuple[Hashable, list[Candidate], bool]:
        """The search's key in the caches, what it found, and whether it lacked vectors that were wanted."""
        embedding, probe = self._embedding(settings) if query.fragments else None, Probe(query.terms)
        if embedding:
            vectors = library.vectors(settings.embedder, embedding.embedder)
            if (vector := embedding.query(query.fragments, 0)) is not None and vectors:
                probe = Probe(query.terms, vector, vectors)
        weights = (settings.keyword_weight, settings.vector_weight)
        key = (content, query.terms, query.fragments, probe.vectors and settings.embedder, weights)
        candidates = self._candidates.get(key, lambda: library.search(probe, settings))
        return key, candidates, bool(embedding and not probe.vectors)

    def _question_before(self, task: int) -> int | None:
        if self._history.pauses(task, self._transcript.times[task]):
            return None
        return next((id for id in range(task - 1, -1, -1) if self._transcript.messages[id].role == "user"), None)

    def _found(self, ranking: Ranking, moment: Moment, *, keyword_only: bool = False) -> Found:
        key = (moment.meter, moment.settings.chunk_tokens)
        plain = self._lines.get(key, lambda: PlainLines(self._history, *key))
        plain.catch_up()
        return Found(ranking, moment, plain, keyword_only=keyword_only)

    def _task_query(self, task: int) -> Query:
        return self._query(self._transcript.messages[task].text, task, self._transcript.times[task])

    def _query(self, text: str, task: int, time: datetime) -> Query:
        self._history.catch_up()
        return self._queries.get((text, task, time, time.tzinfo), lambda: read_query(text, task, time, self._history))

    def _rank(self, query: Query, settings: Settings) -> tuple[Ranking, bool]:
        """A ranking made while the embedder was not ready is kept as what it is, the one without vectors."""
        embedding = self._embedding(settings) if query.fragments and query.task else None
        vector = embedding.query(query.fragments, query.task) if embedding else None
        probe = Probe(query.terms, vector, embedding.vectors if embedding and vector is not None else None)
        scoring = Scoring.of(settings)
        key = (query, probe.vectors and settings.embedder, scoring)
        ranking = self._rankings.get(key, lambda: Ranking(self._history, query, probe, scoring, self._lock))
        return ranking, embedding is not None and vector is None

    def _embedding(self, settings: Settings) -> Embedding | None:
        embedder = self._models.embedder(settings.embedder) if settings.vector_weight else None
        if embedder is None:
            return None
        return self._embeddings.get(settings.embedder, lambda: Embedding(embedder, self._history))

    def _library(self, documents: tuple[Document, ...], settings: Settings) -> Library:
        size = settings.chunk_chars
        return self._libraries.get((documents, size), lambda: Library(documents, size))
