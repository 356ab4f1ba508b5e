"""What the engine needs from models. Adapters in `turnkeep.models` supply these."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from turnkeep.messages import Json
from turnkeep.tokens import Tokenizer, load_tokenizer


class Embedder(Protocol):
    def embed(self, texts: Sequence[str]) -> NDArray[np.float32] | None:
        """One unit vector per text, or None if they are not ready and the caller chose not to wait."""


class Writer(Protocol):
    """A chat model that writes summaries and assigns classes."""

    @property
    def window(self) -> int:
        """The most tokens that it takes, with its answer."""

    def write(self, messages: list[Json], *, max_tokens: int, temperature: float, tool: Json | None = None) -> str:
        """Its answer or, given a tool definition, the arguments of its call. Raises ModelError, also when cut off."""


class Models(Protocol):
    """Finds models by the names in the settings."""

    def tokenizer(self, name: str) -> Tokenizer: ...

    def embedder(self, name: str) -> Embedder | None:
        """None for the name "none"."""


class NoModels:
    """The bundled tokenizers, and keyword search only."""

    def tokenizer(self, name: str) -> Tokenizer:
        return load_tokenizer(name)

    def embedder(self, name: str) -> None:
        return None
