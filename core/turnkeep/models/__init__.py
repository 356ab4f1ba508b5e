"""Embedders, tokenizers and chat models. torch and openai are imported only when a model is first used."""

from turnkeep.models.address import key_variable
from turnkeep.models.chat_model import ChatModel, ContextLengthError
from turnkeep.models.defaults import download_defaults
from turnkeep.models.endpoint import Endpoint
from turnkeep.models.hub import ModelHub
from turnkeep.models.loading import status
from turnkeep.models.local import DEFAULT_LOCAL_MODEL, LocalModel
from turnkeep.models.progress import Status
from turnkeep.models.vectors import MemoryVectors, VectorCache
from turnkeep.streams import StreamedReply

__all__ = [
    "DEFAULT_LOCAL_MODEL",
    "ChatModel",
    "ContextLengthError",
    "Endpoint",
    "LocalModel",
    "MemoryVectors",
    "ModelHub",
    "Status",
    "StreamedReply",
    "VectorCache",
    "download_defaults",
    "key_variable",
    "status",
]
