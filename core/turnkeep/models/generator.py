"""The weights of a local chat model, and its attention cache for the session that used it last."""

import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from turnkeep.errors import ModelError
from turnkeep.models.chat_model import Call

_PREFILL_TOKENS = 512
"""A prompt is read in pieces, so that memory stays small and a stop is noticed."""
_REPETITION_PENALTY = 1.05
"""Small models loop without one, and misquote their prompt with a large one."""


class Made(NamedTuple):
    """All in tokens."""

    tokens: int
    reused: int
    cut: bool


class Generator:
    def __init__(self, folder: Path) -> None:
        from transformers import AutoModelForCausalLM

        self._model = AutoModelForCausalLM.from_pretrained(folder, dtype="float32", local_files_only=True).eval()
        ends = self._model.generation_config.eos_token_id
        self._ends = set(ends) if isinstance(ends, list) else {ends}
        self._lock = threading.Lock()
        self._kept: tuple[str, list[int], Any] | None = None

    def generate(self, prompt: list[int], limit: int, call: Call, on_token: Callable[[int], None]) -> Made:
        import torch

        with self._lock, torch.inference_mode():
            cache = self._cache_for(prompt, call.session)
            reused, tokens, ended = cache.get_seq_length(), list(prompt), False
            try:
                while not (ended or call.abandoned.is_set()) and len(tokens) < len(prompt) + limit:
                    start = cache.get_seq_length()
                    piece = torch.tensor([tokens[start : start + _PREFILL_TOKENS]])
                    logits = self._model(piece, cache=cache, use_cache=True, logits_to_keep=1).logits
                    if start + _PREFILL_TOKENS >= len(tokens):
                        tokens.append(_choose(logits[0, -1], tokens[len(prompt) :], call.temperature))
                        if not (ended := tokens[-1] in self._ends):
                            on_token(tokens[-1])
            except (RuntimeError, MemoryError) as error:
                raise ModelError(f"The local model failed: {str(error).strip() or 'out of memory'}") from error
            if call.session is not None and not any(cache.is_sliding) and cache.is_croppable:
                self._kept = (call.session, tokens[: cache.get_seq_length()], cache)
            return Made(len(tokens) - len(prompt), reused, not ended)

    def _cache_for(self, prompt: list[int], session: str | None) -> Any:
        """The last token of the prompt is always read anew, since its logits give the first of the reply."""
        from transformers import DynamicCache

        if self._kept and session is not None:
            (owner, tokens, cache), self._kept = self._kept, None
            pairs = enumerate(zip(tokens, prompt[:-1], strict=False))
            same = next((at for at, (old, new) in pairs if old != new), min(len(tokens), len(prompt) - 1))
            if owner == session and same:
                if same < len(tokens):
                    cache.crop(same - len(tokens))
                return cache
        return DynamicCache(config=self._model.config)


def _choose(logits: Any, written: list[int], temperature: float | None) -> int:
    """The likeliest token unless a temperature is given, so that replies differ only where their requests do."""
    seen = logits[written]
    logits[written] = (seen / _REPETITION_PENALTY).minimum(seen * _REPETITION_PENALTY)
    return int((logits / temperature).softmax(-1).multinomial(1) if temperature else logits.argmax())
