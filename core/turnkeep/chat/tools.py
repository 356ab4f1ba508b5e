"""Two harmless tools, so that people can watch results enter and leave scratch, and calls that are added by hand."""

import json
import uuid
from collections.abc import Callable
from datetime import datetime
from typing import NamedTuple

from turnkeep import samples
from turnkeep.chat.calculator import calculate
from turnkeep.entries import Setup
from turnkeep.errors import InputError
from turnkeep.messages import Json, Message, ToolCall
from turnkeep.session import Session


def look_up(query: str) -> str:
    """The records that hold the most of the query's words."""
    records = json.loads((samples.folder() / "lookup.json").read_bytes())["records"]
    words = [word.strip(".,?#\"'").removesuffix("s") for word in query.casefold().split()]
    texts = [" ".join(map(str, record.values())).casefold() for record in records]
    scores = [sum(len(word) for word in words if len(word) > 1 and word in text) for text in texts]
    best = max(scores) or None
    matches = [record for record, score in zip(records, scores, strict=True) if score == best]
    return json.dumps({"matches": matches}, ensure_ascii=False)


class _Tool(NamedTuple):
    run: Callable[[str], str]
    about: str
    parameter: str
    example: str

    def definition(self, name: str) -> Json:
        takes = {self.parameter: {"type": "string", "description": f"For example: {self.example}"}}
        schema = {"type": "object", "properties": takes, "required": [self.parameter]}
        return {"type": "function", "function": {"name": name, "description": self.about, "parameters": schema}}


_TOOLS = {
    "calculator": _Tool(calculate, "Work out an arithmetic expression.", "expression", "289 * 2 + 7.90"),
    "look_up": _Tool(look_up, "Find orders, products and policies of a fictional outdoor shop.", "query", "tent"),
}
DEMO_TOOLS = tuple(tool.definition(name) for name, tool in _TOOLS.items())
EXAMPLE_ARGUMENTS = {name: json.dumps({tool.parameter: tool.example}) for name, tool in _TOOLS.items()}


def demo_tools_on(session: Session) -> bool:
    return any(tool in DEMO_TOOLS for tool in _defined(session))


def set_demo_tools(session: Session, on: bool) -> None:
    """The session's own tools stay, and keep their names."""
    own = [tool for tool in _defined(session) if tool not in DEMO_TOOLS]
    taken = set(map(name_of, own))
    session.configure(tools=own + [tool for tool in DEMO_TOOLS if on and name_of(tool) not in taken])


def name_of(tool: Json) -> str:
    return str(tool.get("function", tool).get("name"))


def read_arguments(call: ToolCall) -> Json:
    try:
        arguments = json.loads(call.arguments.strip() or "{}")
    except (ValueError, RecursionError):
        arguments = None
    if not isinstance(arguments, dict):
        raise InputError(f"The arguments of {call.name or 'the call'} are not a JSON object.")
    return arguments


def run_demo_calls(session: Session) -> None:
    """Answer the open calls to demo tools. Calls to the session's own tools wait for a result from the user."""
    offered = {name_of(tool) for tool in _defined(session) if tool in DEMO_TOOLS}
    session.append(*(_result(call) for call in unanswered_calls(session) if call.name in offered))


def unanswered_calls(session: Session) -> list[ToolCall]:
    """The calls of the last reply that have no result yet."""
    answered = set()
    for entry in reversed(session.entries):
        if isinstance(entry, Message):
            if entry.role != "tool":
                return [call for call in entry.calls if call.id not in answered]
            answered.add(entry.call_id)
    return []


def add_call(session: Session, name: str, arguments: str, result: str | None = None) -> None:
    """Add a call and its result, as if the model had made it. Without a `result`, a demo tool is run."""
    call = ToolCall(new_call_id(), name.strip(), arguments.strip() or "{}")
    read_arguments(call)
    if not call.name:
        raise InputError("Name the tool to call.")
    if result is None and call.name not in _TOOLS:
        raise InputError(f"Only {' and '.join(_TOOLS)} can be run here. Write the result of {call.name} yourself.")
    if all(message.role != "user" for message in session.messages):
        raise InputError("Send a message first: a tool call answers one.")
    now = datetime.now().astimezone()
    answer = _result(call) if result is None else Message("tool", result, time=now, call_id=call.id)
    session.append(Message("assistant", time=now, calls=(call,)), answer)


def new_call_id() -> str:
    return f"call_{uuid.uuid4().hex[:8]}"


def _result(call: ToolCall) -> Message:
    tool = _TOOLS[call.name]
    try:
        if (value := read_arguments(call).get(tool.parameter)) is None:
            raise InputError(f"{call.name} needs the argument {tool.parameter!r}.")
        text, failed = tool.run(str(value)), False
    except InputError as error:
        text, failed = f"Error: {error}", True
    return Message("tool", text, time=datetime.now().astimezone(), call_id=call.id, failed=failed)


def _defined(session: Session) -> tuple[Json, ...]:
    setups = (entry.tools for entry in reversed(session.entries) if isinstance(entry, Setup))
    return next((tools for tools in setups if tools is not None), ())
