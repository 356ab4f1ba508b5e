"""What a span's attributes say about a call.

There are four conventions in use: OpenTelemetry's own, as attributes or as one event for each message;
OpenLLMetry's `gen_ai.prompt.0.role`; OpenInference's `llm.input_messages.0.message.role`; and the Vercel AI SDK's.
"""

import re
from typing import Any

from turnkeep.logs import limits
from turnkeep.logs.recorded.calls import Span
from turnkeep.logs.values import as_count, as_dict, as_list, as_word, decoded, dicts, first
from turnkeep.messages import Json, Usage

_MESSAGE_EVENT = re.compile(r"gen_ai\.(system|user|assistant|tool)\.message")
_WRAPPERS = ("message", "message_content", "tool_call", "tool")
_NOT_CALLS = (
    "invoke_agent",
    "create_agent",
    "invoke_workflow",
    "embeddings",
    "agent",
    "chain",
    "embedding",
    "retriever",
)


def flat(attributes: Any) -> Json:
    """Attributes by dotted name, from OTLP's list of typed values or from an object, nested or not."""
    pairs = as_dict(_untyped({"kvlistValue": {"values": attributes}}) if isinstance(attributes, list) else attributes)
    found: Json = {}
    waiting = [(key, value, 0) for key, value in pairs.items()]
    while waiting:
        key, value, depth = waiting.pop()
        found[key] = value
        if depth < 3:
            waiting += [(f"{key}.{inner}", item, depth + 1) for inner, item in as_dict(value).items()]
    return found


def span_of(attributes: Json, events: list[Json]) -> Span | None:
    """None unless the span is a call to a model or the run of a tool."""
    for event in events:
        attributes = flat(event.get("attributes")) | attributes
    kind = as_word(first(attributes, "gen_ai.operation.name", "openinference.span.kind", "traceloop.span.kind")).lower()
    if kind in ("execute_tool", "tool"):
        result = first(attributes, "gen_ai.tool.call.result", "gen_ai.output", "output.value", "tool_response")
        return Span(None, result, tool=as_word(first(attributes, "gen_ai.tool.name", "tool.name")) or "tool")
    sent, replies = _from_events(events + dicts(decoded(attributes.get("events"))))
    given = first(attributes, "gen_ai.input.messages", "ai.prompt.messages", "gcp.vertex.agent.llm_request")
    given = given or _listed(attributes, "llm.input_messages") or _listed(attributes, "gen_ai.prompt") or sent
    output = first(attributes, "gen_ai.output.messages", "gen_ai.output", "gcp.vertex.agent.llm_response")
    output = output or _listed(attributes, "llm.output_messages") or _listed(attributes, "gen_ai.completion") or replies
    if text_or_calls := {key: attributes[name] for key, name in _VERCEL_REPLY.items() if attributes.get(name)}:
        output = output or {"role": "assistant", **text_or_calls}
    if kind == "llm":
        given, output = given or attributes.get("input.value"), output or attributes.get("output.value")
    if kind in _NOT_CALLS or not (given or output):
        return None
    finish = decoded(first(attributes, "gen_ai.response.finish_reasons", "ai.response.finishReason"))
    return Span(
        given,
        output,
        usage=_usage(attributes),
        finish_reason=as_word((as_list(finish) or [finish])[0]),
        around=around(attributes),
        session=as_word(first(attributes, "gen_ai.conversation.id", "session.id", "langfuse.session.id")),
    )


_VERCEL_REPLY = {"content": "ai.response.text", "tool_calls": "ai.response.toolCalls"}


def around(attributes: Json) -> Json:
    tools = first(attributes, "gen_ai.tool.definitions", "ai.prompt.tools")
    tools = tools or as_dict(decoded(attributes.get("model_request_parameters"))).get("function_tools")
    listed = as_list(_listed(attributes, "llm.tools") or _listed(attributes, "llm.request.functions"))
    return {
        "model": first(attributes, "gen_ai.request.model", "llm.model_name", "ai.model.id"),
        "system": decoded(attributes.get("gen_ai.system_instructions")),
        "tools": tools or [as_dict(tool).get("json_schema", tool) for tool in listed],
    }


def _usage(attributes: Json) -> Usage | None:
    prompt, completion, cached = (as_count(first(attributes, *names.split())) for names in _USAGE_NAMES)
    return Usage(prompt, completion, cached) if prompt else None


_USAGE_NAMES = (
    "gen_ai.usage.input_tokens gen_ai.usage.prompt_tokens llm.token_count.prompt ai.usage.promptTokens",
    "gen_ai.usage.output_tokens gen_ai.usage.completion_tokens llm.token_count.completion ai.usage.completionTokens",
    "gen_ai.usage.cache_read.input_tokens gen_ai.usage.cache_read_input_tokens "
    "llm.token_count.prompt_details.cache_read",
)


def _from_events(events: list[Json]) -> tuple[list[Json], list[Json]]:
    sent: list[Json] = []
    replies: list[Json] = []
    for event in events:
        fields = flat(event.get("attributes")) | event
        name = as_word(first(fields, "event.name", "eventName", "name"))
        body = as_dict(decoded(_untyped(first(fields, "body", "gen_ai.event.content")))) or fields | {"name": None}
        if role := _MESSAGE_EVENT.fullmatch(name):
            answers = {"tool_call_id": body.get("id")} if role[1] == "tool" else {}
            sent.append({**answers, **body, "role": role[1], "content": _blocks(body.get("content"))})
        elif name == "gen_ai.choice" and not replies:
            message = decoded(body.get("message"))
            replies.append({**body, **(as_dict(message) or {"content": message}), "role": "assistant"})
            replies[0].pop("message", None)
    return sent, replies


def _listed(attributes: Json, prefix: str) -> Any:
    """The list that `prefix.0.role`, `prefix.0.content`, `prefix.1.role` and so on spell out."""
    if whole := decoded(attributes.get(prefix)):
        return _tidied(whole)
    tree: Json = {}
    for key, value in attributes.items():
        if key.startswith(prefix + "."):
            *path, last = key[len(prefix) + 1 :].split(".", 12)
            branch = tree
            for step in path:
                branch = _child(branch, step)
            branch[last] = value
    return _tidied(tree) or None


def _child(branch: Json, step: str) -> Json:
    if not isinstance(branch.get(step), dict):
        branch[step] = {}
    return as_dict(branch[step])


def _tidied(value: Any, depth: int = 0) -> Any:
    """Numbered keys become lists, and OpenInference's wrappers go."""
    if depth > 8 or not isinstance(value, dict | list):
        return value
    if isinstance(value, list):
        return [_tidied(item, depth + 1) for item in value]
    if numbered := sorted((as_count(key), key) for key in value if key.isdecimal()):
        return [_tidied(value[key], depth + 1) for _, key in numbered]
    if len(value) == 1 and isinstance(inner := first(value, *_WRAPPERS), dict):
        return _tidied(inner, depth + 1)
    tidy = {key: _tidied(item, depth + 1) if key in ("contents", "tool_calls") else item for key, item in value.items()}
    if "role" in tidy or "finish_reason" in tidy:
        return {"role": "assistant"} | tidy | {"content": _blocks(first(tidy, "content", "contents"))}
    return tidy | ({"image_url": as_dict(tidy["image"]).get("image")} if "image" in tidy else {})


def _blocks(content: Any) -> Any:
    """An attribute holds only strings, so content blocks are JSON in one."""
    blocks = as_list(decoded(content))
    typed = blocks and all(
        as_dict(block).keys() & {"text", "toolUse", "toolResult", "image_url", "tool_use_id", "input"}
        for block in blocks
    )
    return blocks if typed else content


def _untyped(value: Any, depth: int = 0) -> Any:
    """OTLP wraps each value in an object that names its type."""
    if not isinstance(value, dict) or len(value) != 1 or depth > limits.NESTING:
        return value
    ((kind, inner),) = value.items()
    values = as_dict(inner).get("values")
    if kind in ("kvlistValue", "kvlist_value"):
        return {as_word(pair.get("key")): _untyped(pair.get("value"), depth + 1) for pair in dicts(values)}
    if kind in ("arrayValue", "array_value"):
        return [_untyped(item, depth + 1) for item in as_list(values)]
    return inner if kind.endswith(("Value", "_value")) else value
