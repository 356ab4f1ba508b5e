"""A streamed chat completion that was logged as its chunks, or as the text of its events."""

from typing import Any

from turnkeep.logs.values import decoded, dicts
from turnkeep.streams import StreamedReply


def assembled(response: Any) -> Any:
    """The completion that the chunks add up to. Any other response is returned as it is."""
    chunks = dicts(response)
    if isinstance(response, str) and response.lstrip().startswith(("data:", "event:")):
        chunks = dicts([decoded(line[5:]) for line in response.split("\n") if line.startswith("data:")])
    if finished := [
        chunk["response"] for chunk in chunks if chunk.get("type") == "response.completed" and "response" in chunk
    ]:
        return finished[-1]
    if not any("choices" in chunk for chunk in chunks):
        return response
    reply = StreamedReply()
    for chunk in chunks:
        reply.add(chunk)
    message = reply.message()
    choice = {"message": message.to_openai() | {"reasoning": message.reasoning}, "finish_reason": reply.finish_reason}
    return chunks[-1] | {"choices": [choice]}
