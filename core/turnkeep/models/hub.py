"""Finds tokenizers and embedders by the names in the settings, for one session."""

from turnkeep.models.embedder import CachedEmbedder
from turnkeep.models.progress import Status
from turnkeep.models.template import chat_template
from turnkeep.models.vectors import MemoryVectors, VectorCache
from turnkeep.tokens import BUNDLED, Tokenizer, load_tokenizer


class ModelHub:
    """With `wait=False`, embedders answer None until their vectors are ready, and make them in the background."""

    def __init__(self, vectors: VectorCache | None = None, *, wait: bool = True) -> None:
        self.vectors: VectorCache = MemoryVectors() if vectors is None else vectors
        self._wait = wait
        self._embedders: dict[str, CachedEmbedder] = {}

    def tokenizer(self, name: str) -> Tokenizer:
        return load_tokenizer(name) if name in BUNDLED else chat_template(name).tokenizer

    def embedder(self, name: str) -> CachedEmbedder | None:
        if name.strip().lower() in ("none", ""):
            return None
        if name not in self._embedders:
            self._embedders.setdefault(name, CachedEmbedder(name, self.vectors, wait=self._wait))
        return self._embedders[name]

    @property
    def revision(self) -> int:
        """Rises when vectors that were refused have become ready: the time to call `Engine.refresh`."""
        return sum(embedder.revision for embedder in list(self._embedders.values()))

    def status(self, name: str) -> Status:
        """What the embedder of this name is doing for this session. Safe to ask from any thread."""
        embedder = self.embedder(name)
        return embedder.status if embedder else Status("ready", name)

    def retry(self) -> None:
        """Take up the background work again after a failure."""
        for embedder in list(self._embedders.values()):
            embedder.retry()
