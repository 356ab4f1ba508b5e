"""Document search at 100 and 10,000 chunks, against rank-bm25 as it comes.

The documents are generated, and each question is new, so no cache helps until it is asked again. The time is that of
the search and of building its block. With vectors, embedding is left out, since it is the same for any index: random
unit vectors of the default size stand in for the embedder's. rank-bm25 gets the same terms and takes the top five.
"""

import statistics
import zlib
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from rank_bm25 import BM25Okapi

from benchmarks.common import chat, elapsed_ms, table
from turnkeep.engine import Engine
from turnkeep.engine.moment import Moment
from turnkeep.engine.ports import NoModels
from turnkeep.engine.search.words import fold, query_terms, terms
from turnkeep.entries import Document, Setup
from turnkeep.messages import Message
from turnkeep.settings import Settings

SIZES = (100, 10_000)
_QUESTIONS = 50
_DIMENSIONS = 384


class _RandomVectors(NoModels):
    def embedder(self, name: str) -> "_RandomVectors | None":
        return None if name == "none" else self

    def embed(self, texts: Sequence[str]) -> NDArray[np.float32]:
        draws = (np.random.default_rng(zlib.crc32(text.encode())) for text in texts)
        rows = np.array([draw.standard_normal(_DIMENSIONS, np.float32) for draw in draws])
        return rows / np.linalg.norm(rows, axis=1, keepdims=True)


def run(data: Path | None) -> str:
    headings = ["Chunks", "Indexing, ms", "Keywords, ms", "With vectors, ms", "Asked again, ms", "rank-bm25, ms"]
    return table(headings, map(_row, SIZES))


def _row(size: int) -> list[str]:
    said = [message.text for message in chat(3 * size, seed=size)]
    sections = (f"# Section {n}\n{' '.join(said[3 * n : 3 * n + 3])[:370]}\n" for n in range(size))
    documents = (Document("manual.md", "".join(sections)),)
    questions = [message.text for message in chat(2 * _QUESTIONS, seed=1)[::2]]
    engine = Engine([Setup(documents=documents), *(Message("user", text) for text in questions)], _RandomVectors())
    keywords, vectors = Settings(embedder="none"), Settings()
    indexing = elapsed_ms(partial(engine.searcher.warm, keywords))
    engine.searcher.warm(vectors)
    chunks = [chunk.text for chunk in engine.searcher.chunks(documents, keywords)]
    index = BM25Okapi([terms(fold(text)) for text in chunks])

    def search(settings: Settings) -> float:
        moment = Moment(engine.transcript, settings, engine.meter(settings.tokenizer), len(questions), {})
        turns = (partial(engine.searcher.knowledge, documents, task, 2000, moment) for task in range(len(questions)))
        return statistics.median(map(elapsed_ms, turns))

    ours = [search(keywords), search(vectors), search(vectors)]
    rival = statistics.median(elapsed_ms(partial(index.get_top_n, query_terms(fold(q)), chunks)) for q in questions)
    return [
        f"{len(chunks):,}",
        f"{indexing:,.0f}",
        *(f"{ms:.2f}" for ms in ours),
        f"{rival:.2f} ({rival / ours[0]:.1f}x)",
    ]
