"""Searching one set of documents, and the block that carries their chunks."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from turnkeep.engine import tags
from turnkeep.engine.meter import Meter
from turnkeep.engine.ports import Embedder
from turnkeep.engine.search.arrays import top
from turnkeep.engine.search.chunks import Chunk, cut_documents
from turnkeep.engine.search.corpus import Corpus, Probe
from turnkeep.engine.search.found import NEAR_MISSES
from turnkeep.engine.search.vectors import Vectors
from turnkeep.engine.search.words import fold, terms
from turnkeep.entries import Document
from turnkeep.settings import Settings
from turnkeep.trace import Cut, Hit, Retrieval

_OPENING = tags.opening(
    "knowledge", "Answer only from these numbered passages, and cite each that you use as [number]."
)
_NOTHING = tags.block("knowledge", [], "No passage of the documents matches. Answer only from the documents.")
_CLOSING = tags.closing("knowledge")
_KEPT = 64
_FOLLOW_UP = 0.4
_KEYWORD, _VECTOR, _KEYWORD_ALONE = 0.45, 0.55, 0.8


class Candidate(NamedTuple):
    chunk: Chunk
    keyword: float
    vector: float
    follow_up: float = 0.0

    @property
    def score(self) -> float:
        return round(self.keyword + self.vector + self.follow_up, 4)


class Library:
    """One version of the documents, under one chunk size."""

    def __init__(self, documents: Sequence[Document], chunk_chars: int) -> None:
        self.chunks = cut_documents(documents, chunk_chars)
        self._corpus = Corpus()
        self._vectors: dict[str, Vectors] = {}
        self._tagged: dict[str, list[int]] = {}
        for position, chunk in enumerate(self.chunks):
            for tag in {*chunk.tags, chunk.document}:
                self._tagged.setdefault(fold(tag).strip(), []).append(position)

    def vectors(self, name: str, embedder: Embedder) -> Vectors | None:
        if name not in self._vectors and self.chunks:
            texts = [
                c.text if c.topic in c.text or c.topic == c.document else f"{c.topic}: {c.text}" for c in self.chunks
            ]
            if (rows := embedder.embed(texts)) is not None:
                self._vectors[name] = Vectors()
                self._vectors[name].extend(rows, range(len(rows)), len(rows))
        return self._vectors.get(name)

    def index(self) -> Corpus:
        for chunk in self.chunks[len(self._corpus) :]:
            self._corpus.add([chunk.text], [terms(fold(" ".join([*chunk.tags, chunk.text])))])
        return self._corpus

    def search(self, probe: Probe, settings: Settings) -> list[Candidate]:
        match = self.index().match(probe, len(self.chunks))
        keyword = match.keyword * (settings.keyword_weight * (_KEYWORD_ALONE if probe.vector is None else _KEYWORD))
        vector = match.vector * (settings.vector_weight * _VECTOR)
        total = keyword + vector
        if (allowed := self._allowed(settings)) is not None:
            total *= np.bincount(allowed, minlength=len(total)) > 0
        return [
            Candidate(self.chunks[n], round(float(keyword[n]), 4), round(float(vector[n]), 4))
            for n in top(total, _KEPT)
        ]

    def whole(self, room: int, settings: Settings, meter: Meter) -> Retrieval:
        """Every chunk in order, as far as the room goes."""
        allowed = self._allowed(settings)
        chunks = self.chunks if allowed is None else [self.chunks[position] for position in allowed]
        left = room - meter.text(_OPENING) - meter.text(_CLOSING)
        lines, hits, misses = [], list[Hit](), list[Hit]()
        for rank, chunk in enumerate(chunks, 1):
            source = f"{chunk.document}: " * (rank == 1 or chunks[rank - 2].document != chunk.document)
            line = tags.line(f"[{chunk.number}] {source}{chunk.text}")
            hit = Hit(
                chunk.number, chunk.text, rank, 0.0, {}, meter.text(line), "Sent with no search.", label=chunk.label
            )
            if not misses and hit.tokens <= left:
                left -= hit.tokens
                lines.append(line)
                hits.append(hit)
            elif len(misses) < NEAR_MISSES:
                misses.append(hit._replace(cut="budget", reason=f"The chunks before it fill the {room:,} tokens."))
            else:
                break
        reason = f"Static documents: {len(hits):,} of {len(chunks):,} chunks fit in {max(0, room):,} tokens."
        return _retrieval(hits, misses, [_OPENING, *lines, _CLOSING] if lines else [], reason, meter)

    def _allowed(self, settings: Settings) -> list[int] | None:
        wanted = [tag for tag in map(str.strip, fold(settings.knowledge_tags).split(",")) if tag]
        return sorted({position for tag in wanted for position in self._tagged.get(tag, ())}) if wanted else None


def with_earlier(candidates: Sequence[Candidate], earlier: Sequence[Candidate]) -> list[Candidate]:
    """For a follow-up: a chunk keeps part of the score that it had for the question before."""
    found = {candidate.chunk.number: candidate for candidate in candidates}
    for before in earlier:
        own = found.get(before.chunk.number, Candidate(before.chunk, 0.0, 0.0))
        found[before.chunk.number] = own._replace(follow_up=round(_FOLLOW_UP * before.score, 4))
    return sorted(found.values(), key=lambda candidate: -candidate.score)


def select(candidates: Sequence[Candidate], room: int, settings: Settings, meter: Meter) -> Retrieval:
    left = room - meter.text(_OPENING) - meter.text(_CLOSING)
    lines, hits, misses, topics = [], list[Hit](), list[Hit](), set[str]()
    for rank, candidate in enumerate(candidates, 1):
        chunk, keyword, vector, follow_up = candidate
        text = meter.clip_text(chunk.text, settings.chunk_tokens) if settings.chunk_tokens else chunk.text
        line = tags.line(f"[{chunk.number}] {chunk.document if chunk.topic in text else chunk.label}: {text}")
        parts = {"keyword": keyword, "vector": vector} | ({"follow-up": follow_up} if follow_up else {})
        hit = Hit(chunk.number, text, rank, candidate.score, parts, meter.text(line), "", label=chunk.label)
        cut, reason = _decide(hit, len(hits), len(topics | {chunk.topic}), left, settings)
        if not cut:
            left -= hit.tokens
            lines.append(line)
            hits.append(hit._replace(reason=reason))
            topics.add(chunk.topic)
        elif len(misses) < NEAR_MISSES:
            misses.append(hit._replace(cut=cut, reason=reason))
        elif cut in ("threshold", "k"):
            break
    unmatched = not (misses and misses[0].cut != "threshold") and meter.text(_NOTHING) <= room
    reason = (
        f"Took {len(hits)} chunks: the top {settings.knowledge_k} that score {settings.knowledge_threshold:.2f} "
        f"or more, within {max(0, room):,} tokens."
    )
    return _retrieval(hits, misses, [_OPENING, *lines, _CLOSING] if lines else [_NOTHING] * unmatched, reason, meter)


def _decide(hit: Hit, taken: int, topics: int, left: int, settings: Settings) -> tuple[Cut | None, str]:
    if hit.score < settings.knowledge_threshold:
        return "threshold", f"It scores {hit.score:.2f}, under the threshold of {settings.knowledge_threshold:.2f}."
    if taken >= settings.knowledge_k:
        return "k", f"Rank {hit.rank}, and only the top {settings.knowledge_k} are taken."
    if topics > settings.knowledge_topics > 0:
        return "topic", f"Better chunks already cover the {settings.knowledge_topics} topics that a request may hold."
    if hit.tokens > left:
        return "budget", f"It needs {hit.tokens:,} tokens, and {max(0, left):,} were left."
    return None, f"It passes the threshold of {settings.knowledge_threshold:.2f}."


def _retrieval(hits: list[Hit], misses: list[Hit], lines: list[str], reason: str, meter: Meter) -> Retrieval:
    sources = tuple(hit.source for hit in hits)
    return Retrieval(sources, tuple(hits), tuple(misses), tuple(lines), sum(map(meter.text, lines)), reason)
