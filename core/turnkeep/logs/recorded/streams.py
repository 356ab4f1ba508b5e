"""A streamed chat completion that was logged as its chunks, or as the text of its events."""

from typing import Any

from turnkeep.logs.values import as_dict, as_text, as_word, decoded, dicts
from turnkeep.messages import Json


def assembled(response: Any) -> Any:
    """The completion that the chunks add up to. Any other response is returned as it is."""
    chunks = dicts(response)
    if isinstance(response, str) and response.lstrip().startswith(("data:", "event:")):
        chunks = dicts([decoded(line[5:]) for line in response.split("\n") if line.startswith("data:")])
    if finished := [
        chunk["response"] for chunk in chunks if chunk.get("type") == "response.completed" and "response" in chunk
    ]:
        return finished[-1]
    choices = [choice for chunk in chunks for choice in dicts(chunk.get("choices")) if not choice.get("index")]
    if not choices:
        return response
    deltas = [as_dict(choice.get("delta")) for choice in choices]
    calls: dict[str, list[Json]] = {}
    for piece in (piece for delta in deltas for piece in dicts(delta.get("tool_calls"))):
        calls.setdefault(as_word(piece.get("index")), []).append(piece | as_dict(piece.get("function")))
    message: Json = {key: _joined(deltas, key) for key in ("content", "reasoning_content")}
    message["tool_calls"] = [
        {"id": pieces[0].get("id"), "name": pieces[0].get("name"), "arguments": _joined(pieces, "arguments")}
        for pieces in calls.values()
    ]
    finish = next((choice["finish_reason"] for choice in choices if choice.get("finish_reason")), None)
    return chunks[-1] | {"choices": [{"message": message, "finish_reason": finish}]}


def _joined(pieces: list[Json], key: str) -> str:
    return "".join(as_text(piece.get(key)) for piece in pieces)
