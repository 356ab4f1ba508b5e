"""Reported token counts, under each vendor's names."""

from typing import Any

from turnkeep.logs.values import as_count, as_dict, first
from turnkeep.messages import Usage


def read_usage(value: Any) -> Usage | None:
    usage = as_dict(value)
    prompt = first(usage, "prompt_tokens", "input_tokens", "promptTokens", "inputTokens", "promptTokenCount", "input")
    if prompt is None:
        return None
    completion = first(
        usage,
        "completion_tokens",
        "output_tokens",
        "completionTokens",
        "outputTokens",
        "candidatesTokenCount",
        "output",
    )
    details = as_dict(first(usage, "prompt_tokens_details", "input_tokens_details", "input_token_details"))
    cached = first(details, "cached_tokens", "cache_read") or first(
        usage, "cache_read_input_tokens", "prompt_cache_hit_tokens", "cachedContentTokenCount"
    )
    total = as_count(prompt)
    if "prompt_tokens" not in usage:  # Anthropic's input_tokens leaves out what was read from or written to the cache
        total += as_count(usage.get("cache_read_input_tokens")) + as_count(usage.get("cache_creation_input_tokens"))
    return Usage(total, as_count(completion), as_count(cached))
