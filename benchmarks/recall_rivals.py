"""What other engines would send for each question. Each spends 95% of the window on history and the question.

The searching ones keep no recent turns and no summary, which favours them. They index each message with its speaker's
name, and rank-bm25 gets the same stems and Chinese terms as Turnkeep.
"""

import asyncio
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
from llama_index.core.base.embeddings.base import BaseEmbedding
from llama_index.core.llms import ChatMessage
from llama_index.core.memory import Memory, VectorMemoryBlock
from rank_bm25 import BM25Okapi

from benchmarks.recall_sets import Labelled
from benchmarks.rival_turns import MatrixStore
from turnkeep.engine.search.words import fold, query_terms, terms
from turnkeep.messages import Message
from turnkeep.models import ModelHub
from turnkeep.settings.search import DEFAULT_EMBEDDER

Count = Callable[[str], int]
Rival = Callable[[Labelled, int], Iterable[tuple[str, int]]]
"""From a conversation and a window to each question's prompt and its tokens."""

E5 = "intfloat/e5-small-v2"
"""It reads only English."""
_USABLE = 0.95
_FRAMING = 4


def rivals(hub: ModelHub, count: Count) -> dict[str, Rival]:
    orders = {
        "Newest messages only": _newest,
        "rank-bm25": _bm25,
        "rank-bm25, with neighbours": lambda log: map(_with_neighbours, _bm25(log)),
        DEFAULT_EMBEDDER.partition("/")[2]: partial(_nearest, hub, DEFAULT_EMBEDDER, "", ""),
        E5.partition("/")[2]: partial(_nearest, hub, E5, "query: ", "passage: "),
    }
    found: dict[str, Rival] = {name: partial(_fill, order, count) for name, order in orders.items()}
    return found | {"LlamaIndex Memory": lambda log, window: asyncio.run(_llama_index(hub, count, log, window))}


def _said(message: Message) -> str:
    return f"{message.name}: {message.text}" if message.name else message.text


def _fill(
    order: Callable[[Labelled], Iterable[Iterable[int]]], count: Count, log: Labelled, window: int
) -> Iterator[tuple[str, int]]:
    """Whole messages, best first, passing over any that does not fit."""
    texts = [_said(message) for message in log.messages]
    costs = [count(text) + 1 for text in texts]
    for question, ids in zip(log.questions, order(log), strict=True):
        used, chosen = count(question.text) + 2 * _FRAMING, []
        for id in ids:
            if used + costs[id] <= window * _USABLE:
                used += costs[id]
                chosen.append(texts[id])
            elif order is _newest:
                break
        yield "\n".join(chosen), used


def _newest(log: Labelled) -> list[Sequence[int]]:
    return [range(len(log.messages) - 1, -1, -1)] * len(log.questions)


def _bm25(log: Labelled) -> list[list[int]]:
    index = BM25Okapi([terms(fold(_said(message))) for message in log.messages], k1=1.2, b=0.5)
    return [np.argsort(-index.get_scores(query_terms(fold(q.text))), kind="stable").tolist() for q in log.questions]


def _with_neighbours(ids: Sequence[int]) -> Iterable[int]:
    return dict.fromkeys(near for id in ids for near in (id, id + 1, id - 1) if 0 <= near < len(ids))


def _nearest(hub: ModelHub, name: str, query: str, passage: str, log: Labelled) -> list[list[int]]:
    embed = hub.embedder(name).embed
    questions = embed([query + question.text for question in log.questions])
    return np.argsort(-questions @ embed([passage + _said(message) for message in log.messages]).T).tolist()


class _Embedding(BaseEmbedding):
    model: Any

    def _get_text_embedding(self, text: str) -> list[float]:
        return self.model.embed([text])[0].tolist()

    def _get_query_embedding(self, query: str) -> list[float]:
        return self._get_text_embedding(query)

    async def _aget_query_embedding(self, query: str) -> list[float]:
        return self._get_text_embedding(query)


class _Fitting:
    """A node postprocessor that keeps the best nodes within a budget. `Memory` would drop a block that is too large."""

    def __init__(self, count: Count, room: float) -> None:
        self._count, self._room = count, room

    async def apostprocess_nodes(self, nodes: list[Any], query_str: str) -> list[Any]:
        left, kept = self._room - self._count(query_str), []
        for node in nodes:
            if (cost := self._count(node.get_content()) + 1) <= left:
                left -= cost
                kept.append(node)
        return kept


async def _llama_index(hub: ModelHub, count: Count, log: Labelled, window: int) -> list[tuple[str, int]]:
    """Tuned far from its defaults: a node for each message, the question alone as the query, and a full window."""
    embedding = _Embedding(model=hub.embedder(DEFAULT_EMBEDDER))
    block = VectorMemoryBlock(
        vector_store=MatrixStore(), embed_model=embedding, similarity_top_k=window // 20, retrieval_context_window=1
    )
    block.node_postprocessors = [_Fitting(count, window * _USABLE - 30)]
    memory = Memory.from_defaults(token_limit=window, memory_blocks=[block], tokenizer_fn=lambda t: range(count(t)))
    for message in log.messages:
        await block.aput([ChatMessage(role=message.role, content=_said(message))])
    prompts = ["\n".join(part.content or "" for part in await memory.aget(q.text)) for q in log.questions]
    return [(p, count(p) + count(q.text) + 2 * _FRAMING) for p, q in zip(prompts, log.questions, strict=True)]
