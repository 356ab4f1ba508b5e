"""Settings for searching the history and the documents."""

from typing import Any, Literal

from turnkeep.settings.field import Group, count, setting, share, tokens

DEFAULT_EMBEDDER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"


def _weight(title: str, description: str) -> Any:
    return setting(1.0, title, f"{description} 0 turns it off.", ge=0, le=100, slider=(0.0, 3.0, 0.1))


class SearchSettings(Group):
    """Retrieval"""

    retrieval: bool = setting(True, "Retrieval", "Search the history for each user message.")
    embedder: str = setting(DEFAULT_EMBEDDER, "Embedder", "A sentence-transformers name or folder, or none.")
    top_k: int = count(5, "Top k", "The most hits on an ordinary turn.", 30)
    fill_recall: bool = setting(True, "Fill in recall", "In recall mode, fill the room instead of stopping at top k.")
    candidates: int = count(0, "Candidates", "How many each search puts forward; 0 scores all history.", 100)
    threshold: float = share(0.35, "Threshold", "On an ordinary turn, hits under this relevance are dropped.")
    recall_threshold: float = share(0.0, "Threshold in recall", "The same, when recall mode fills its room.")
    recall_evidence: float = share(
        0.4,
        "Evidence for recall",
        "The relevance outside the window at which a question starts recall mode; half for the past or for advice.",
    )
    recency: float = share(0.0, "Recency", "How much newer messages gain.")
    lookback_days: int = setting(
        0, "Look-back limit", "Search only this many days back; 0 for no limit.", ge=0, le=10**5, slider=(0, 365, 1)
    )
    time_ranges: bool = setting(True, "Time ranges", 'Let words such as "yesterday" or "上回" steer the search.')
    chain_records: int = count(
        4, "Version chains", "How many corrections and qualifiers a hit brings. A successor always comes.", 10
    )
    whole_tokens: int = tokens(200, "Whole up to", "A longer message comes as its best passages.", 1000)
    chunk_tokens: int = tokens(500, "Chunk limit", "A longer hit loses its middle.", 2000)
    keyword_weight: float = _weight("Keyword", "The weight of words shared with the question.")
    vector_weight: float = _weight("Vector", "The weight of closeness in meaning.")
    personal_weight: float = _weight("Personal", "The extra weight, for a request, of what users said of themselves.")
    neighbour_weight: float = _weight("Neighbours", "The weight of matches in the messages around a message.")
    speaker_weight: float = _weight("Speaker", "The weight of being said by the person whom the question names.")
    answer_weight: float = _weight("Answer", "The weight of holding the kind of answer asked for, such as a time.")
    statement_weight: float = _weight("Statement", "The weight of saying something new, and in few tokens.")


class KnowledgeSettings(Group):
    """Knowledge"""

    knowledge_k: int = count(5, "Chunks", "The most document chunks in a request.", 30)
    chunk_chars: int = setting(400, "Chunk size", "The most characters in a chunk.", ge=50, slider=(100, 2000, 50))
    knowledge_threshold: float = share(0.15, "Chunk threshold", "Chunks that score less are dropped.")
    knowledge_tags: str = setting("", "Tags", "Use only chunks with one of these tags, separated by commas.")
    knowledge_topics: int = count(3, "Topics", "The most topics in a request; 0 for no limit.", 10)
    static_documents: bool = setting(False, "Static documents", "Send the documents whole, in the stable prefix.")
    bad_citation: Literal["flag", "retry", "block"] = setting(
        "flag", "Bad citation", "What to do with a reply that cites an unknown chunk, or none."
    )
