"""Faster ways to do a model's own arithmetic on a CPU. All stay in float32, so results do not depend on its type."""

import functools
import itertools
import platform
from typing import Any

_USUAL_ROWS = 64


def prepack(model: Any) -> None:
    """Lay out each linear layer's weights for oneDNN once, as torch's compiler does, instead of on every call."""
    import torch

    if not (torch.backends.mkldnn.is_available() and platform.machine().lower() in ("x86_64", "amd64")):
        return
    for layer in model.modules():
        if type(layer) is torch.nn.Linear and layer.weight.dtype == torch.float32:
            packed = torch.ops.mkldnn._reorder_linear_weight(layer.weight.detach(), _USUAL_ROWS)
            layer.forward = functools.partial(_linear, torch.ops.mkldnn._linear_pointwise.default, packed, layer.bias)


def _linear(multiply: Any, weight: Any, bias: Any, rows: Any) -> Any:
    return multiply(rows, weight, bias, "none", [], "")


def attend_per_text(model: Any) -> None:
    """Let a BERT model take texts joined end to end in one row, with their bounds in `cu_seq_lens_q`.

    That is the layout which sentence-transformers uses with flash attention on a GPU. No work goes on padding, and a
    text's arithmetic is the same whatever shares its batch.
    """
    import torch
    from transformers import AttentionInterface

    def attend(
        _: Any, query: Any, key: Any, value: Any, __: Any, *, cu_seq_lens_q: Any, scaling: float, **___: Any
    ) -> tuple[Any, None]:
        sizes = [stop - start for start, stop in itertools.pairwise(cu_seq_lens_q.tolist())]
        texts = zip(query.split(sizes, 2), key.split(sizes, 2), value.split(sizes, 2), strict=True)
        attended = [torch.nn.functional.scaled_dot_product_attention(*text, scale=scaling) for text in texts]
        return torch.cat([text.transpose(1, 2) for text in attended], 1), None

    AttentionInterface.register("turnkeep_per_text", attend)
    model.set_attn_implementation("turnkeep_per_text")
