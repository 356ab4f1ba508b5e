"""What can be wrong with a reply. Each check gives a sentence, or nothing if the reply passes."""

from turnkeep.chat.tools import name_of, read_arguments
from turnkeep.engine.search.citations import check_citations
from turnkeep.errors import InputError
from turnkeep.messages import Message
from turnkeep.trace import Turn

CITE = "Cite the number of each chunk that you use, in square brackets, and only numbers that you were given."


def bad_citation(reply: Message, turn: Turn) -> str:
    sources = turn.trace.knowledge.sources
    if not sources or reply.calls or reply.finish_reason == "stopped" or not reply.text.strip():
        return ""
    return check_citations(reply.text, sources).reason


def malformed_call(reply: Message, turn: Turn) -> str:
    offered = set(map(name_of, turn.request.get("tools") or ()))
    for call in reply.calls:
        try:
            read_arguments(call)
        except InputError as error:
            cut = " The reply reserve cut it off." if reply.finish_reason == "length" else ""
            return f"The model made a malformed tool call. {error}{cut}"
        if call.name not in offered:
            return f"The model called {call.name[:64]!r}, which is not one of its tools."
    return ""


def empty(reply: Message, turn: Turn) -> str:
    if reply.text.strip() or reply.calls or reply.finish_reason == "stopped":
        return ""
    if reply.finish_reason == "length":
        return f"The model used the reply reserve of {turn.trace.budget.reserve:,} tokens before it answered. Raise it."
    return f"The model gave an empty reply (finish reason: {reply.finish_reason})."
