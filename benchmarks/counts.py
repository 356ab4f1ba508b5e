"""Our token counts against those that OpenAI's API reported.

It reads `token_counts/recorded_chat_usage.jsonl` beside the data folder: public recordings from pydantic-ai and lingua
(MIT). Requests with images, files, a response format or a prediction are left out, as those are not counted by text.
"""

import json
import statistics
from collections import defaultdict
from pathlib import Path

from benchmarks.common import table
from turnkeep.tokens import load_tokenizer


def run(data: Path | None) -> str:
    if data is None or not (path := data.parent / "token_counts" / "recorded_chat_usage.jsonl").is_file():
        return "Skipped: there is no token_counts folder beside the data folder."
    errors: dict[tuple[str, str], list[tuple[int, int]]] = defaultdict(list)
    for call in map(json.loads, path.read_text("utf-8").splitlines()):
        request, reported = call["request"], call["api_prompt_tokens"]
        contents = [message["content"] for message in request["messages"] if isinstance(message.get("content"), list)]
        if request.keys() & {"response_format", "prediction"} or any("text" not in p for c in contents for p in c):
            continue
        family = "gpt-4 family" if call["model"].startswith("gpt-4") else "gpt-5 and o-series"
        kind = "tools" if request.get("tools") else "text"
        errors[family, kind].append((load_tokenizer("o200k_base").count_request(request) - reported, reported))
    rows = []
    for (family, kind), found in sorted(errors.items()):
        tokens = [error for error, _ in found]
        share = statistics.median(abs(error) / reported for error, reported in found)
        rows.append([family, kind, len(found), f"{min(tokens):+} to {max(tokens):+}", f"{share:.0%}"])
    return table(["Models", "Requests with", "Requests", "Our count less theirs, tokens", "Median error"], rows)
