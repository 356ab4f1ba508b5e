"""What an import will hold: its format, its counts, its first words, and what was left out."""

from collections import Counter
from itertools import islice

from markupsafe import Markup

from turnkeep.archive import Export
from turnkeep.entries import Conversation, Recorded
from turnkeep.logs import claude_code, exports
from turnkeep.messages import Message
from turnkeep.tokens import load_tokenizer
from turnkeep.ui import view


def render(conversation: Conversation) -> Markup:
    messages = conversation.messages
    roles = Counter(message.role for message in messages)
    extras = {
        "system": roles["system"],
        "tool calls": sum(len(message.calls) for message in messages),
        "tool results": roles["tool"],
        "recorded requests": sum(isinstance(entry, Recorded) for entry in conversation.entries),
    }
    return view.render(
        "library/preview.html",
        conversation=conversation,
        format=exports.NAME if isinstance(conversation, Export) else conversation.format,
        counts={"user": roles["user"], "assistant": roles["assistant"]} | {k: n for k, n in extras.items() if n},
        messages=list(islice((message for message in messages if message.role != "system"), 2)),
        gap=_unlogged_tokens(messages) if conversation.format == claude_code.NAME else 0,
    )


def _unlogged_tokens(messages: list[Message]) -> int:
    for position, message in enumerate(messages):
        if message.usage and message.usage.prompt_tokens:
            held = sum(load_tokenizer("o200k_base").count(earlier.full_text) for earlier in messages[:position])
            return max(0, message.usage.prompt_tokens - held)
    return 0
