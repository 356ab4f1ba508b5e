"""A sentence-transformers model, turning texts into vectors in their stored form."""

import threading
from collections.abc import Sequence
from pathlib import Path

from turnkeep.messages import well_formed
from turnkeep.models.vectors import PRECISION


class Encoder:
    def __init__(self, folder: Path) -> None:
        from sentence_transformers import SentenceTransformer

        self._model = SentenceTransformer(str(folder), device="cpu", local_files_only=True).eval()
        self._lock = threading.Lock()

    def encode(self, texts: Sequence[str]) -> list[bytes]:
        with self._lock:
            vectors = self._model.encode([well_formed(text) for text in texts], normalize_embeddings=True)
        return [vector.tobytes() for vector in vectors.astype(PRECISION)]
