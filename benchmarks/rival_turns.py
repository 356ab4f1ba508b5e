"""A live turn in the rival libraries: take a user message, build the context, take the reply."""

import asyncio
import functools
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, trim_messages
from llama_index.core.base.embeddings.base import BaseEmbedding
from llama_index.core.llms import ChatMessage
from llama_index.core.memory import Memory, VectorMemoryBlock
from llama_index.core.vector_stores.types import BasePydanticVectorStore, VectorStoreQueryResult
from pydantic import PrivateAttr
from sentence_transformers import SentenceTransformer

from turnkeep.messages import Message
from turnkeep.settings import Settings
from turnkeep.tokens import load_tokenizer

LiveTurn = Callable[[Message, Message], object]


def langchain(history: Sequence[Message], settings: Settings, *, cached: bool) -> LiveTurn:
    count = load_tokenizer(settings.tokenizer).count
    count = functools.cache(count) if cached else count
    messages: list[BaseMessage] = [(HumanMessage if m.role == "user" else AIMessage)(m.text) for m in history]

    def tokens(some: list[BaseMessage]) -> int:
        return 3 + sum(4 + count(message.content) for message in some)

    def turn(user: Message, reply: Message) -> object:
        messages.append(HumanMessage(user.text))
        limit = settings.window - settings.reserve_tokens
        kept = trim_messages(messages, max_tokens=limit, token_counter=tokens, strategy="last", start_on="human")
        messages.append(AIMessage(reply.text))
        return kept

    return turn


class _Embedding(BaseEmbedding):
    """What LlamaIndex's Hugging Face integration does: one `encode` call for each text."""

    model: Any

    def _get_text_embedding(self, text: str) -> list[float]:
        return self.model.encode(text, normalize_embeddings=True).tolist()

    def _get_query_embedding(self, query: str) -> list[float]:
        return self._get_text_embedding(query)

    async def _aget_query_embedding(self, query: str) -> list[float]:
        return self._get_text_embedding(query)


class MatrixStore(BasePydanticVectorStore):
    """LlamaIndex's own store cannot hold text. This one is a matrix in memory, faster than any database."""

    stores_text: bool = True
    _nodes: list[Any] = PrivateAttr(default_factory=list)
    _matrix: Any = PrivateAttr(None)

    @property
    def client(self) -> None:
        return None

    def add(self, nodes: Sequence[Any], **_: Any) -> list[str]:
        rows = np.array([node.embedding for node in nodes], np.float32)
        self._matrix = np.vstack([self._matrix, rows]) if self._nodes else rows
        self._nodes += nodes
        return [node.node_id for node in nodes]

    def delete(self, ref_doc_id: str, **_: Any) -> None:
        raise NotImplementedError("Memory never deletes.")

    def query(self, query: Any, **_: Any) -> VectorStoreQueryResult:
        scores = np.vecdot(self._matrix, np.array(query.query_embedding, np.float32)) if self._nodes else np.zeros(0)
        best = np.argsort(-scores)[: query.similarity_top_k]
        return VectorStoreQueryResult([self._nodes[n] for n in best], scores[best].tolist())


@functools.cache
def _model(name: str) -> SentenceTransformer:
    return SentenceTransformer(name, device="cpu")


def llama_index(history: Sequence[Message], settings: Settings, database: Path) -> LiveTurn:
    """`Memory` on a SQLite file with its default flush size, which embeds far less text than Turnkeep does."""
    count, loop = load_tokenizer(settings.tokenizer).count, asyncio.new_event_loop()
    block = VectorMemoryBlock(vector_store=MatrixStore(), embed_model=_Embedding(model=_model(settings.embedder)))
    memory = Memory.from_defaults(
        token_limit=settings.window - settings.reserve_tokens,
        memory_blocks=[block],
        tokenizer_fn=lambda text: range(count(text)),
        async_database_uri=f"sqlite+aiosqlite:///{database}",
    )
    for start in range(0, len(history), 50):
        batch = [ChatMessage(role=message.role, content=message.text) for message in history[start : start + 50]]
        loop.run_until_complete(memory.aput_messages(batch))

    async def turn(user: Message, reply: Message) -> object:
        await memory.aput(ChatMessage(role="user", content=user.text))
        context = await memory.aget()
        await memory.aput(ChatMessage(role="assistant", content=reply.text))
        return context

    return lambda user, reply: loop.run_until_complete(turn(user, reply))
