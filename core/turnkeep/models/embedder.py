"""One session's embedder: its cache first, then the shared model, at once or in the background."""

import itertools
import threading
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from turnkeep.errors import ModelError, TurnkeepError
from turnkeep.models import loading
from turnkeep.models.encoder import Encoder
from turnkeep.models.progress import Status
from turnkeep.models.vectors import PRECISION, VectorCache, vector_key

_AT_ONCE = 32
"""The most new texts that a caller who chose not to wait is made to wait for."""
_STEP = 256
"""Texts between two saves to the cache, and so between two reports of progress."""


class CachedEmbedder:
    def __init__(self, name: str, vectors: VectorCache, *, wait: bool) -> None:
        self.name, self._vectors, self._wait = name, vectors, wait
        self.revision = 0
        """Rises each time that the background has finished all that was asked of it."""
        self._lock = threading.Lock()
        self._queue: dict[str, None] = {}
        self._working = False
        self._error = ""
        self._done = self._total = 0

    @property
    def status(self) -> Status:
        if self._error:
            return Status("failed", self.name, error=self._error)
        if self._done >= self._total:
            return Status("ready", self.name)
        if (model := loading.status(self.name)).state == "ready":
            return Status("embedding", self.name, self._done, self._total)
        return model if model.busy else Status("loading", self.name)

    def embed(self, texts: Sequence[str]) -> NDArray[np.float32] | None:
        if not texts:
            return np.zeros((0, 0), np.float32)
        if self._queue and any(text in self._queue for text in reversed(texts)):
            return None
        keys = [vector_key(text) for text in texts]
        found = self._vectors.get_many(self.name, keys)
        missing = list(dict.fromkeys(text for text, key in zip(texts, keys, strict=True) if key not in found))
        if missing and not self._wait and not self._is_quick(missing):
            self._enqueue(missing)
            return None
        if missing:
            found = found | self._embed_now(missing)
        stored = np.frombuffer(b"".join(found[key] for key in keys), PRECISION)
        return stored.reshape(len(keys), -1).astype(np.float32)

    def retry(self) -> None:
        self._error = ""
        self._enqueue(())

    def _is_quick(self, texts: Sequence[str]) -> bool:
        return len(texts) <= _AT_ONCE and not self._queue and loading.status(self.name).state == "ready"

    def _embed_now(self, texts: list[str]) -> dict[str, bytes]:
        texts = sorted(texts, key=len)
        made: dict[str, bytes] = {}
        self._done, self._total = 0, len(texts)
        try:
            for start in range(0, len(texts), _STEP):
                made |= self._encode(texts[start : start + _STEP])
                self._done = len(made)
        finally:
            self._done = self._total = 0
        return made

    def _encode(self, texts: Sequence[str]) -> dict[str, bytes]:
        try:
            encoder = loading.load(self.name, Encoder)
        except ModelError as error:
            raise ModelError(f"{error} To search by keywords alone, use --embedder none.") from error
        made = dict(zip(map(vector_key, texts), encoder.encode(texts), strict=True))
        self._vectors.put_many(self.name, made)
        return made

    def _enqueue(self, texts: Sequence[str]) -> None:
        with self._lock:
            self._queue.update(dict.fromkeys(sorted(texts, key=len)))
            self._total = self._done + len(self._queue)
            if self._queue and not self._working and not self._error:
                self._working = True
                threading.Thread(target=self._work, name="turnkeep-embedder", daemon=True).start()

    def _work(self) -> None:
        """A failure stays until `retry`, since a page that reruns would otherwise download again and again."""
        texts: list[str] = []
        while texts := self._take(texts):
            try:
                self._encode(texts)
            except TurnkeepError as error:
                with self._lock:
                    self._error, self._working = str(error), False
                return

    def _take(self, finished: list[str]) -> list[str]:
        with self._lock:
            for text in finished:
                del self._queue[text]
            self._done += len(finished)
            if not self._queue:
                self.revision += 1
                self._done = self._total = 0
                self._working = False
            return list(itertools.islice(self._queue, _STEP))
