"""One call to a model, whichever tool recorded it."""

from collections import Counter
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any, NamedTuple

from turnkeep.logs import chat
from turnkeep.logs.replies import read_any_reply
from turnkeep.logs.values import as_dict, as_list, as_text, as_word, decoded, first
from turnkeep.messages import Json, Message, Usage


class Span(NamedTuple):
    """A call as its log gives it. `input` and `output` may be in any format, and may be JSON in a string."""

    input: Any
    output: Any
    start: datetime | None = None
    end: datetime | None = None
    usage: Usage | None = None
    finish_reason: str = ""
    error: str = ""
    around: Json | None = None
    """Parts of the request that the log keeps beside the messages: `model`, `system` and `tools`."""
    session: str = ""
    trace: str = ""
    id: str = ""
    parent: str = ""
    tool: str = ""
    """The tool's name, where the span is the run of a tool and not a call to a model."""


@dataclass(eq=False, slots=True)
class Call:
    span: Span
    sent: list[Message]
    """Empty where the log has only the reply."""
    tools: tuple[Json, ...]
    model: str
    reply: Message | None

    def request(self) -> Json:
        request: Json = {"model": self.model} if self.model else {}
        request["messages"] = [message.to_openai() for message in self.sent]
        return request | ({"tools": list(self.tools)} if self.tools else {})


def read_span(span: Span, left_out: Counter[str]) -> Call:
    response = as_dict(decoded(span.output))
    echoed = {key: response.get(key) for key in ("instructions", "tools")} if chat.is_response(response) else {}
    given = {
        key: value for part in (echoed, span.around or {}, _body(span.input)) for key, value in part.items() if value
    }
    sent, tools = chat.read_request(given, left_out) if chat.items_of(given) else ([], ())
    if reply := read_any_reply(span.output, left_out):
        seconds = (span.end - span.start).total_seconds() if span.start and span.end else None
        reply = replace(
            reply,
            usage=reply.usage or span.usage,
            finish_reason=reply.finish_reason or span.finish_reason or None,
            time=span.end or reply.time or span.start,
            latency_seconds=seconds,
        )
    return Call(span, sent, tools, as_word(given.get("model")), reply)


def holds_messages(given: Any) -> bool:
    return bool(_messages(decoded(given)))


def _messages(value: Any) -> Json:
    if isinstance(value, dict) and chat.items_of(value):
        return value
    items = [decoded(item) for item in as_list(value) or [value]]
    found = any(chat.is_message(item) or any(map(chat.is_message, as_list(item))) for item in items)
    return {"messages": items} if found else {}


def _body(given: Any) -> Json:
    """A request body, which for a bare prompt is one user message."""
    value = decoded(given)
    if body := _messages(value):
        return body
    prompt = first(as_dict(value), "prompt", "contents", "input") or given
    text = "\n".join(prompt) if as_list(prompt) and all(isinstance(item, str) for item in prompt) else prompt
    return as_dict(value) | {"messages": [{"role": "user", "content": as_text(text)}]} if value else {}
