"""Searching the history and the documents.

A turn sees nothing at or after its task, in the statistics of the indexes too, so a replay equals the live turn.
"""

from turnkeep.engine.search.cache import HitRate
from turnkeep.engine.search.chunks import Chunk
from turnkeep.engine.search.found import Found
from turnkeep.engine.search.report import relevance
from turnkeep.engine.search.scoring import PARTS
from turnkeep.engine.search.searcher import Searcher

__all__ = ["PARTS", "Chunk", "Found", "HitRate", "Searcher", "relevance"]
