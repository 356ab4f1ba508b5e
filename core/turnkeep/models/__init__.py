"""Embedders, tokenizers and chat models. torch and openai are imported only when a model is first used."""

from turnkeep.models.hub import ModelHub
from turnkeep.models.loading import status
from turnkeep.models.progress import Status
from turnkeep.models.vectors import MemoryVectors, VectorCache

__all__ = ["MemoryVectors", "ModelHub", "Status", "VectorCache", "status"]
