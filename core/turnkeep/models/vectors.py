"""Where one session's vectors are kept, by a hash of their text."""

import hashlib
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Protocol, Self

import numpy as np
import safetensors.numpy

PRECISION = np.dtype("<f2")
"""How vectors are stored. Fresh ones are rounded to it too, so a cache never changes a result."""
_KEY_BYTES = 12


def vector_key(text: str) -> str:
    return hashlib.blake2b(text.encode("utf-8", "surrogatepass"), digest_size=_KEY_BYTES).hexdigest()


class VectorCache(Protocol):
    def get_many(self, embedder: str, keys: Sequence[str]) -> dict[str, bytes]:
        """The vectors that it has among these keys."""

    def put_many(self, embedder: str, values: Mapping[str, bytes]) -> None: ...


class MemoryVectors:
    def __init__(self) -> None:
        self.by_embedder: dict[str, dict[str, bytes]] = {}

    def get_many(self, embedder: str, keys: Sequence[str]) -> dict[str, bytes]:
        held = self.by_embedder.get(embedder, {})
        return {key: held[key] for key in keys if key in held}

    def put_many(self, embedder: str, values: Mapping[str, bytes]) -> None:
        self.by_embedder.setdefault(embedder, {}).update(values)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a safetensors file with a table for each embedder, whose rows are a key and its vector."""
        tables = {
            embedder: np.array([np.frombuffer(bytes.fromhex(key) + held[key], np.uint8) for key in sorted(held)])
            for embedder, held in self.by_embedder.items()
            if held
        }
        Path(path).write_bytes(safetensors.numpy.save(tables))

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        vectors = cls()
        for embedder, table in safetensors.numpy.load(Path(path).read_bytes()).items():
            rows = (row.tobytes() for row in table)
            vectors.put_many(embedder, {row[:_KEY_BYTES].hex(): row[_KEY_BYTES:] for row in rows})
        return vectors
