"""Small logs in each format, all of one fictional exchange, and short ways to read them."""

import json

from turnkeep.entries import Recorded
from turnkeep.logs import open_log
from turnkeep.messages import Message

ARGUMENTS = '{"city": "Oslo"}'
SCHEMA = {"type": "object", "properties": {"city": {"type": "string"}}}
TOOL = {"type": "function", "function": {"name": "weather", "parameters": SCHEMA}}
CALL = {"id": "c1", "type": "function", "function": {"name": "weather", "arguments": ARGUMENTS}}
SAID = ["system: Be brief.", "user: Weather?", f"assistant: weather({ARGUMENTS})", "tool: Rain", "assistant: It rains."]


def say(role, content, **more):
    return {"role": role, "content": content, **more}


def opened(log):
    return open_log(log if isinstance(log, bytes) else (log if isinstance(log, str) else json.dumps(log)).encode())


def read(log, index=0):
    return opened(log).conversation(index)


def said(conversation):
    return [f"{message.role}: {message.full_text}" for message in conversation.messages]


def outline(conversation):
    """Each message's text, and the kind of every other entry."""
    return [e.full_text if isinstance(e, Message) else type(e).__name__ for e in conversation.entries]


def requests(conversation):
    return [entry.request for entry in conversation.entries if isinstance(entry, Recorded)]


def lines(*records):
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)


def completion(message, **more):
    return {"choices": [{"message": message, "finish_reason": "stop"}], **more}


def node_tree(*messages, title="Weather"):
    mapping = {"n0": {"message": None, "parent": None}}
    mapping |= {f"n{n}": {"message": message, "parent": f"n{n - 1}"} for n, message in enumerate(messages, 1)}
    return {"title": title, "mapping": mapping, "current_node": f"n{len(messages)}"}


def node(role, text, name=None, **more):
    return {"author": {"role": role, "name": name}, "content": {"content_type": "text", "parts": [text]}, **more}


def code_line(number, role, content, id=None, **more):
    line = {"type": role, "sessionId": "s", "uuid": f"u{number}", "parentUuid": f"u{number - 1}"}
    return line | {"message": say(role, content, id=id)} | more


def span(second, attributes, **more):
    start = (1_750_000_000 + second) * 10**9
    return {"traceId": "t", "spanId": f"s{second}", "startTimeUnixNano": str(start), "attributes": attributes, **more}


def typed(value):
    if isinstance(value, dict):
        return {"kvlistValue": {"values": [{"key": key, "value": typed(item)} for key, item in value.items()]}}
    if isinstance(value, list):
        return {"arrayValue": {"values": [typed(item) for item in value]}}
    return {"intValue": str(value)} if isinstance(value, int) else {"stringValue": value}


def otlp(*spans):
    spans = [one | {"attributes": typed(one["attributes"])["kvlistValue"]["values"]} for one in spans]
    return {"resourceSpans": [{"scopeSpans": [{"spans": spans}]}]}


def dotted(prefix, value):
    if not isinstance(value, dict | list):
        return {} if value is None else {prefix: value}
    pairs = value.items() if isinstance(value, dict) else enumerate(value)
    return {name: item for key, inner in pairs for name, item in dotted(f"{prefix}.{key}", inner).items()}


CHAT = [
    say("system", "Be brief."),
    say("user", "Weather?"),
    say("assistant", None, tool_calls=[CALL]),
    say("tool", "Rain", tool_call_id="c1"),
    say("assistant", "It rains."),
]
USE = {"type": "tool_use", "id": "c1", "name": "weather", "input": {"city": "Oslo"}}
RESULT = {"type": "tool_result", "tool_use_id": "c1", "content": [{"type": "text", "text": "Rain"}]}
ITEMS = [
    say("user", [{"type": "input_text", "text": "Weather?"}]),
    {"type": "reasoning", "summary": [{"type": "summary_text", "text": "Look it up."}]},
    {"type": "function_call", "id": "fc", "call_id": "c1", "name": "weather", "arguments": ARGUMENTS},
    {"type": "function_call_output", "call_id": "c1", "output": "Rain"},
    {"type": "message", **say("assistant", [{"type": "output_text", "text": "It rains."}])},
]
PARTS = [
    {"role": "user", "parts": [{"type": "text", "content": "Weather?"}]},
    {
        "role": "assistant",
        "parts": [{"type": "tool_call", "id": "c1", "name": "weather", "arguments": {"city": "Oslo"}}],
    },
    {"role": "tool", "parts": [{"type": "tool_call_response", "id": "c1", "response": "Rain"}]},
    {"role": "assistant", "parts": [{"type": "text", "content": "It rains."}]},
]
FIELDS = {
    "System": {"content": "Be brief."},
    "Human": {"content": "Weather?"},
    "AI": {
        "content": "",
        "response_metadata": {"message": {"role": "assistant"}},
        "tool_calls": [{"name": "weather", "args": {"city": "Oslo"}, "id": "c1", "type": "tool_call"}],
        "additional_kwargs": {"tool_calls": [CALL]},
    },
    "Tool": {"content": "Rain", "tool_call_id": "c1"},
    "ai": {"content": "It rains."},
}


def _inference(message):
    calls = [{"tool_call": call} for call in message.get("tool_calls", [])]
    return {"message": message | {"tool_calls": calls}}


def _event(message, name=None):
    content = json.dumps({"message": message} if name else message)
    return {"name": name or f"gen_ai.{message['role']}.message", "attributes": {"gen_ai.event.content": content}}


TRANSCRIPTS = {
    "OpenAI chat/list": CHAT,
    "OpenAI chat/object": {"messages": CHAT, "tools": [TOOL]},
    "OpenAI chat/lines": lines(*CHAT),
    "OpenAI chat/trajectory": [{"task_id": 0, "traj": CHAT}],
    "OpenAI chat/choices": {"messages": CHAT[:-1], **completion(CHAT[-1])},
    "OpenAI chat/in data": {"ok": True, "data": {"messages": CHAT}},
    "OpenAI chat/input and output": {"input": {"messages": CHAT[:-1]}, "output": "It rains."},
    "OpenAI chat/wrapped": {"result": {"chats": [{"messages": CHAT}]}},
    "OpenAI chat/printed": repr(CHAT),
    "OpenAI chat/fenced": f"```json\n// a note\n{json.dumps(CHAT)[:-1]},]\n```\n",
    "OpenAI chat/functions": [
        say("developer", [{"type": "text", "text": "Be brief."}]),
        say("User", "Weather?"),
        say("assistant", None, function_call=CALL["function"]),
        say("function", "Rain", name="weather"),
        CHAT[-1],
    ],
    "OpenAI chat/gemini": {
        "systemInstruction": {"parts": [{"text": "Be brief."}]},
        "contents": [
            {"role": "user", "parts": [{"text": "Weather?"}]},
            {"role": "model", "parts": [{"functionCall": {"name": "weather", "args": {"city": "Oslo"}}}]},
            {"role": "user", "parts": [{"functionResponse": {"name": "weather", "response": "Rain"}}]},
            {"role": "model", "parts": [{"text": "It rains."}]},
        ],
    },
    "OpenAI Responses/request": {"instructions": "Be brief.", "input": ITEMS},
    "OpenAI Responses/with output": {"instructions": "Be brief.", "input": ITEMS[:-1], "output": ITEMS[-1:]},
    "OpenAI Responses/newest first": {"object": "list", "data": [CHAT[0], *ITEMS][::-1]},
    "Anthropic/request": {
        "system": [{"type": "text", "text": "Be brief."}],
        "messages": [CHAT[1], say("assistant", [USE]), say("user", [RESULT]), CHAT[-1]],
        "tools": [{"name": "weather", "input_schema": SCHEMA}],
    },
    "ChatGPT export/list": [
        node_tree(
            node("user", "") | {"content": {"content_type": "user_editable_context", "user_instructions": "Be brief."}},
            node("user", "Weather?", create_time=1_750_000_100.5),
            node("assistant", ARGUMENTS, recipient="weather", create_time=1_750_000_000),
            node("tool", "Rain", "weather"),
            node("assistant", "It rains."),
        )
    ],
    "ShareGPT/record": [
        {
            "system": "Be brief.",
            "conversations": [
                {"from": "human", "value": "Weather?"},
                {"from": "function_call", "value": json.dumps({"name": "weather", "arguments": {"city": "Oslo"}})},
                {"from": "observation", "value": "Rain"},
                {"from": "gpt", "value": "It rains."},
            ],
            "tools": json.dumps([TOOL["function"]]),
        }
    ],
    "LangChain/to_dict": [{"type": kind.lower(), "data": fields} for kind, fields in FIELDS.items()],
    "LangChain/dumpd": [
        {"lc": 1, "type": "constructor", "id": ["langchain", f"{kind}Message"], "kwargs": fields}
        for kind, fields in FIELDS.items()
    ],
    "LangChain/state": {"values": {"messages": [{"type": kind.lower(), **fields} for kind, fields in FIELDS.items()]}},
}

RECORDINGS = {
    "Requests and responses/pairs": lines(
        *({"request": {"messages": CHAT[:n]}, "response": completion(CHAT[n])} for n in (2, 4))
    ),
    "Requests and responses/alternating": lines(
        *(body for n in (2, 4) for body in ({"model": "m", "messages": CHAT[:n]}, completion(CHAT[n])))
    ),
    "Requests and responses/http": [
        {"request": {"body": json.dumps({"messages": CHAT[:n]})}, "response": {"body": json.dumps(completion(CHAT[n]))}}
        for n in (2, 4)
    ],
    "Requests and responses/stored history": lines(
        {
            "request": {"instructions": "Be brief.", "input": ITEMS[:1]},
            "response": {"object": "response", "id": "r1", "output": ITEMS[2:3]},
        },
        {
            "request": {"instructions": "Be brief.", "input": ITEMS[3:4], "previous_response_id": "r1"},
            "response": {"object": "response", "id": "r2", "output": ITEMS[4:]},
        },
    ),
    "Langfuse/trace": {
        "trace": {"id": "t"},
        "observations": [
            {
                "type": "GENERATION",
                "startTime": f"2025-06-01T10:00:0{n}Z",
                "input": json.dumps([*CHAT[:n], say("tool", TOOL)]),
                "output": CHAT[n],
                "usageDetails": {"input": 10, "input_cached_tokens": 30, "output": 5},
            }
            for n in (4, 2)
        ],
    },
    "Langfuse/listing": {
        "data": [
            {"type": "GENERATION", "traceId": "t", "input": {"messages": CHAT[:n]}, "output": CHAT[n]} for n in (2, 4)
        ]
    },
    "OpenTelemetry/otlp": otlp(
        *(
            span(
                n,
                {
                    "gen_ai.system_instructions": json.dumps([{"type": "text", "content": "Be brief."}]),
                    "gen_ai.input.messages": PARTS[:n],
                    "gen_ai.output.messages": json.dumps([PARTS[n]]),
                    "gen_ai.usage.input_tokens": 40,
                },
            )
            for n in (3, 1)
        )
    ),
    "OpenTelemetry/console": "\n".join(
        json.dumps(span(n, dotted("gen_ai.prompt", CHAT[:n]) | dotted("gen_ai.completion", [CHAT[n]])), indent=4)
        for n in (2, 4)
    ),
    "OpenTelemetry/openinference": [
        span(
            n,
            dotted("llm.input_messages", [_inference(message) for message in CHAT[:n]])
            | dotted("llm.output_messages", [_inference(CHAT[n])]),
        )
        for n in (2, 4)
    ],
    "OpenTelemetry/events": {
        "spans": [span(n, {}, events=[*map(_event, CHAT[:n]), _event(CHAT[n], "gen_ai.choice")]) for n in (2, 4)]
    },
    "OpenTelemetry/vercel in jaeger": {
        "data": [
            {
                "spans": [
                    {"spanID": str(n), "tags": [{"key": "ai.prompt.messages", "value": json.dumps(CHAT[:n])}, reply]}
                    for n, reply in (
                        (2, {"key": "ai.response.toolCalls", "value": json.dumps([CALL])}),
                        (4, {"key": "ai.response.text", "value": "It rains."}),
                    )
                ]
            }
        ]
    },
}

CLAUDE_CODE = lines(
    {"type": "summary", "summary": "Weather in Oslo"},
    code_line(1, "user", "Weather?", timestamp="2025-06-01T10:00:00Z"),
    code_line(2, "assistant", [{"type": "thinking", "thinking": "Look it up."}], "m1"),
    code_line(3, "assistant", [USE], "m1"),
    code_line(4, "user", [RESULT]),
    code_line(5, "assistant", [{"type": "text", "text": "It rains."}], "m2"),
)
TABLE = (
    'conversation_id,role,message,timestamp\n7,customer,"Hello, there",2025-06-01 10:00\n7,agent,Hi,2025-06-01 10:01\n'
)
TEXT = "Be brief.\n\n[2025-06-01 10:00] User: Hello\nthere\nBob: Hi\nUser:"
