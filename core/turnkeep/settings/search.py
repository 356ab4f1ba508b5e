"""Settings for searching the history and the documents."""

from typing import Literal

from turnkeep.settings.field import Group, count, setting, share, tokens

DEFAULT_EMBEDDER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"


class SearchSettings(Group):
    """Retrieval"""

    retrieval: bool = setting(True, "Retrieval", "Search the history for each user message.")
    embedder: str = setting(DEFAULT_EMBEDDER, "Embedder", "A sentence-transformers name or folder, or none.")
    top_k: int = count(5, "Top k", "The most hits on an ordinary turn.", 30)
    fill_recall: bool = setting(True, "Fill in recall", "In recall mode, fill the room instead of stopping at top k.")
    candidates: int = count(0, "Candidates", "How many each search puts forward; 0 scores all history.", 100)
    threshold: float = share(0.3, "Threshold", "Hits under this relevance are dropped.")
    recency: float = share(0.0, "Recency", "How much newer messages gain.")
    chunk_tokens: int = tokens(500, "Chunk limit", "A longer hit loses its middle.", 2000)


class KnowledgeSettings(Group):
    """Knowledge"""

    knowledge_k: int = count(5, "Chunks", "The most document chunks in a request.", 30)
    chunk_chars: int = setting(400, "Chunk size", "The most characters in a chunk.", ge=50, slider=(100, 2000, 50))
    static_documents: bool = setting(False, "Static documents", "Send the documents whole, in the stable prefix.")
    bad_citation: Literal["flag", "retry", "block"] = setting(
        "flag", "Bad citation", "What to do with a reply that cites an unknown chunk, or none."
    )
