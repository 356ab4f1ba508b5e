"""A sentence-transformers model, turning texts into vectors in their stored form.

Texts are never padded, so that a vector does not depend on its batch. The model's modules are called directly,
since `encode` walks the whole model twice on each call, which a live turn would feel.
"""

import itertools
import threading
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from turnkeep.messages import well_formed
from turnkeep.models.kernels import attend_per_text, prepack
from turnkeep.models.vectors import PRECISION

_BATCH_CHARS = 1500
"""Enough to keep the multipliers busy, and little enough that a live turn hardly waits behind it."""
_READ_CHARS = 100_000
"""No embedder reads further than this, so the rest of a huge text need not be tokenized."""


class Encoder:
    def __init__(self, folder: Path) -> None:
        from sentence_transformers import SentenceTransformer

        self._model = SentenceTransformer(
            str(folder), device="cpu", local_files_only=True, model_kwargs={"dtype": "float32"}
        ).eval()
        self._prompt = self._model.prompts.get(self._model.default_prompt_name)
        self._lock = threading.Lock()
        prepack(self._model)
        network = self._model.transformers_model
        self._joins = network is not None and network.config.model_type == "bert" and not network.config.is_decoder
        if self._joins:
            attend_per_text(network)

    def encode(self, texts: Sequence[str]) -> list[bytes]:
        import torch

        vectors: list[bytes] = []
        for batch in self._batches([well_formed(text[:_READ_CHARS]) for text in texts]):
            with self._lock, torch.inference_mode():
                features = self._model.preprocess(batch, prompt=self._prompt)
                made = self._model(_joined(features) if self._joins else features)["sentence_embedding"]
                unit = torch.nn.functional.normalize(made[:, : self._model.truncate_dim])
            vectors += [vector.tobytes() for vector in unit.numpy().astype(PRECISION)]
        return vectors

    def _batches(self, texts: list[str]) -> Iterator[list[str]]:
        """A model that cannot take texts joined takes them one at a time."""
        ends = itertools.accumulate(len(text) + 1 for text in texts)
        for _, batch in itertools.groupby(texts, lambda _: next(ends) // (_BATCH_CHARS if self._joins else 1)):
            yield list(batch)


def _joined(features: dict[str, Any]) -> dict[str, Any]:
    """A padded batch as one row."""
    import torch

    real = features.pop("attention_mask").bool()
    features["position_ids"] = real.cumsum(1) - 1
    for name in features.keys() & {"input_ids", "token_type_ids", "position_ids"}:
        features[name] = features[name][real][None]
    features["cu_seq_lens_q"] = torch.nn.functional.pad(real.sum(1).cumsum(0), (1, 0))
    return features
