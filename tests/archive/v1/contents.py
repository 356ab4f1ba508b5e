"""What the files beside this one hold: a fictional session with every kind of entry and every field.

The files are never made again. When a class changes, change this module to say the same thing in the new way.
"""

from datetime import datetime

from turnkeep.entries import Command, Document, Failure, Recorded, SettingsChange, Setup
from turnkeep.messages import Message, Part, ToolCall, Usage

TIME = datetime.fromisoformat("2026-03-02T09:30:00.250000+08:00")
MANUAL = Document("manual.md", "The frame is steel. 车架是钢的。\0", ("frames", "车架"))
TOOL = {"type": "function", "function": {"name": "look_up", "parameters": {"type": "object", "properties": {}}}}
IMAGE = {"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}}
SYSTEM = {"role": "system", "content": "You sell bicycles."}
ASKED = {"role": "user", "content": "这个车架多少钱？ 🚲 \0"}
CALLED = {
    "role": "assistant",
    "content": None,
    "tool_calls": [{"id": "a", "type": "function", "function": {"name": "look_up", "arguments": "{}"}}],
}
RESULT = {"role": "tool", "tool_call_id": "a", "content": "Error: half an emoji \ud83d"}
COMMANDS = "change_topic go_back start_over undo compress overflow rollback drift close_task".split()

ENTRIES = [
    SettingsChange({"window": 2000, "embedder": "none", "a_setting_that_is_gone": 1}),
    Setup(
        "You sell bicycles.",
        (TOOL,),
        (Message("user", "Hi"), Message("assistant", "Hello")),
        (MANUAL,),
        ("Open at 9.",),
    ),
    Message("user", ASKED["content"], "ana", TIME, parts=(Part("image", IMAGE), Part("audio"))),
    Recorded({"model": "theirs", "messages": [SYSTEM, ASKED], "tools": [TOOL]}, "proxy"),
    Failure("The endpoint answered 429."),
    Recorded({"model": "theirs", "messages": [ASKED]}, "proxy"),
    Message(
        "assistant",
        calls=(ToolCall("a", "look_up", "{}"),),
        reasoning="I need the price list.",
        usage=Usage(120, 8, 64),
        finish_reason="tool_calls",
        latency_seconds=0.5,
    ),
    Message("tool", "Error: half an emoji \ufffd", call_id="a", failed=True),
    Recorded({"messages": [SYSTEM, ASKED, CALLED, RESULT], "tools": [TOOL]}),
    Message("assistant", "It costs $450."),
    *map(Command, COMMANDS),
    Command("set_mode", "auto"),
    Command("set_stage", "Take the payment.", "checkout"),
    Command("note", "The till is offline.", "status"),
    Command("pin", message=0),
    Command("unpin", message=0),
    Command("set_class", "A", "model", 3),
    Command("remember", "Ana rides to work.", priority=2, expires=TIME),
    Command("forget", "Ana rides to work."),
    Setup(tools=(), documents=()),
    Message("system", "Be brief."),
]
FORKED_AT = 10
FORK_ENTRIES = [
    Message("user", "And the fork?"),
    Recorded({"messages": [SYSTEM, {"role": "user", "content": "And the fork?"}]}),
]
ANSWERS = {"0123abcd": '{"claims":[],"tokens":7,"failure":"The model\'s summary was empty."}'}
METADATA = {"baseline": {"label": "pinned", "settings": {"window": 500}}}
VECTORS = {"00112233445566778899aabb": b"\x00\x3c\x00\x00"}
