"""OpenAI's chat messages. Most other formats are these under other names, and are read by way of them."""

from collections.abc import Iterable
from dataclasses import replace
from datetime import UTC
from typing import Any

from turnkeep.entries import Conversation, Setup
from turnkeep.errors import InputError
from turnkeep.logs.content import read_call, read_content, read_output
from turnkeep.logs.times import read_time
from turnkeep.logs.usage import read_usage
from turnkeep.logs.values import as_dict, as_list, as_text, as_word, decoded, dicts, first, kept
from turnkeep.logs.words import role_of
from turnkeep.messages import Json, Message, Role

ROLE_KEYS = ("role", "sender", "speaker", "author")
CONTENT_KEYS = ("content", "parts", "blocks", "text", "message", "refusal")
TIME_KEYS = ("timestamp", "created_at", "createdAt", "create_time", "time", "created")
_DECLARATIONS = ("function_declarations", "functionDeclarations")


def read_message(item: Json) -> Message:
    """One message of a chat request, or the message of a reply."""
    return split_message(item)[-1]


def read_messages(items: Iterable[Json]) -> list[Message]:
    messages = []
    for number, item in enumerate(items, 1):
        try:
            messages += split_message(item)
        except InputError as error:
            raise InputError(f"Message {number}: {error}") from None
    return messages


def split_message(item: Json, day_first: bool | None = None) -> list[Message]:
    """The tool results that a message carries as blocks, and then the message itself unless they were all of it."""
    role = _role(as_dict(item))
    value = first(item, *CONTENT_KEYS)
    content = read_content(value)
    if role == "tool" and not content.results:
        content = read_output(value)
    written = dicts(decoded(first(item, "tool_calls", "toolCalls"))) or dicts([item.get("function_call")])
    message = Message(
        role,
        content.text,
        name=as_word(item.get("name")) or None,
        time=read_time(first(item, *TIME_KEYS), day_first),
        calls=tuple([read_call(call) for call in written] or content.calls) if role == "assistant" else (),
        call_id=as_word(first(item, "tool_call_id", "toolCallId")) if role == "tool" else None,
        parts=tuple(content.parts),
        reasoning=content.reasoning or as_text(first(item, "reasoning_content", "reasoning")) or None,
        failed=role == "tool" and (item.get("status") == "error" or bool(item.get("is_error"))),
        usage=read_usage(item.get("usage")),
        finish_reason=as_word(first(item, "finish_reason", "stop_reason")) or None,
    )
    if not content.results:
        return [message]
    results = [replace(result, time=message.time) for result in content.results]
    return [*results, message] if role != "tool" and (message.text or message.parts or message.calls) else results


def _role(item: Json) -> Role:
    label = first(item, *ROLE_KEYS)
    if role := role_of(label) or ("tool" if item.get("tool_call_id") else None):
        return role
    found = f'The role "{as_text(label)[:40]}" is unknown' if label else "It has no `role`"
    raise InputError(f"{found}. Use system, developer, user, assistant or tool.")


def read_reply(response: Json) -> Message | None:
    """The first choice of a chat completion, with its usage, finish reason and time."""
    for choice in dicts(response.get("choices"))[:1]:
        around = {"usage": response.get("usage"), "created": response.get("created"), **choice, "message": None}
        return read_message(around | as_dict(choice.get("message")) | {"role": "assistant"})
    return None


def read_tools(value: Any) -> tuple[Json, ...]:
    """Any vendor's tool definitions, in OpenAI chat form. Tools that the provider runs have no schema to keep."""
    tools = []
    listed = dicts([decoded(tool) for tool in as_list(decoded(value))])
    for tool in [one for group in listed for one in dicts(first(group, *_DECLARATIONS)) or [group]]:
        body = as_dict(tool.get("function")) or tool
        if name := as_word(body.get("name")):
            schema = decoded(first(body, "parameters", "input_schema", "inputSchema", "parameters_json_schema"))
            fields = (("description", body.get("description"), str), ("parameters", schema, dict))
            function = {"name": name} | {key: value for key, value, kind in fields if isinstance(value, kind)}
            strict = {"strict": body["strict"]} if isinstance(body.get("strict"), bool) else {}
            tools.append(kept({"type": "function", "function": function | strict}))
    return tuple(tools)


def to_openai(conversation: Conversation) -> Json:
    """The whole conversation as `{"messages", "tools"?}`, with each message's name and its time in UTC."""
    messages: list[Json] = []
    tools: tuple[Json, ...] = ()
    for entry in conversation.entries:
        if isinstance(entry, Message):
            extras = {"name": entry.name, "timestamp": entry.time and entry.time.astimezone(UTC).isoformat()}
            messages.append(entry.to_openai() | {key: value for key, value in extras.items() if value})
        elif isinstance(entry, Setup):
            tools = tools if entry.tools is None else entry.tools
            if entry.system:
                messages.append({"role": "system", "content": entry.system})
    return {"messages": messages} | ({"tools": list(tools)} if tools else {})
