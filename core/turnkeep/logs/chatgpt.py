"""ChatGPT's data export: a tree of nodes, of which the conversation is the path to the current one."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import groupby
from typing import Any

from turnkeep.logs.collector import Collector, merged
from turnkeep.logs.found import Found
from turnkeep.logs.times import read_time
from turnkeep.logs.values import as_dict, as_list, as_text, as_word, decoded, dicts, kept
from turnkeep.logs.words import role_of
from turnkeep.messages import Json, Message, Part, ToolCall

NAME = "ChatGPT export"
_TEXT_KEYS = ("text", "result", "user_profile", "user_instructions", "model_set_context")
_INSTRUCTIONS = ("user_editable_context", "model_editable_context")


def find(records: list[Any]) -> list[Found]:
    trees = [record for record in dicts(records) if isinstance(record.get("mapping"), dict)]
    return [Found(NAME, as_word(tree.get("title")), _size(tree), partial(_read, tree)) for tree in trees]


def _path(tree: Json) -> list[Json]:
    """Times cannot give the order: they are missing on some nodes and out of order on others."""
    nodes = tree["mapping"]
    id = as_word(tree.get("current_node"))
    if id not in nodes:
        parents = {as_word(as_dict(node).get("parent")) for node in nodes.values()}
        id = next((key for key in reversed(nodes) if key not in parents), "")
    path: dict[str, Any] = {}
    while id not in path and isinstance(node := nodes.get(id), dict):
        path[id] = node.get("message")
        id = as_word(node.get("parent"))
    return dicts(list(reversed(path.values())))


def _size(tree: Json) -> int:
    return sum(as_dict(node.get("author")).get("role") != "system" for node in _path(tree))


def _read(tree: Json, out: Collector) -> None:
    path = _path(tree)
    everything = sum(isinstance(as_dict(node).get("message"), dict) for node in tree["mapping"].values())
    out.left_out["messages on other branches"] += everything - len(path)
    for (role, _), run in groupby(_messages(path, out.left_out), lambda message: (message.role, message.name)):
        messages = list(run)
        out.add(*([merged(messages)] if role == "tool" else messages))  # one call may have several results


def _messages(path: list[Json], left_out: Counter[str]) -> Iterator[Message]:
    thoughts: list[str] = []
    for node in path:
        content = as_dict(node.get("content"))
        if content.get("content_type") == "thoughts":
            thoughts += [as_text(thought.get("content")) for thought in dicts(content.get("thoughts"))]
        elif content.get("content_type") == "reasoning_recap":
            left_out["notes on thinking time"] += 1
        elif not (message := _message(node, content)):
            left_out["empty messages"] += 1
        elif message.role == "assistant" and thoughts:
            yield replace(message, reasoning="\n\n".join(thoughts))
            thoughts = []
        else:
            yield message
    left_out["reasoning without a reply"] += bool(thoughts)


def _message(node: Json, content: Json) -> Message | None:
    author, kind = as_dict(node.get("author")), as_word(content.get("content_type"))
    role = "system" if kind in _INSTRUCTIONS else role_of(author.get("role")) or "tool"
    pieces = [*as_list(content.get("parts")), *(content.get(key) for key in _TEXT_KEYS)]
    texts = [as_text(piece.get("text")) if isinstance(piece, dict) else as_text(piece) for piece in pieces]
    text = "\n".join(text for text in texts if text.strip())
    labels = [as_word(piece.get("content_type")) for piece in dicts(pieces) if not piece.get("text")]
    if not (text or labels or content.keys() & {"parts", *_TEXT_KEYS}) and kind:
        labels = [kind]
    parts = tuple(Part("image" if "image" in label else kept(label)) for label in labels)
    time = read_time(node.get("create_time"))
    finish = as_word(as_dict(as_dict(node.get("metadata")).get("finish_details")).get("type")) or None
    if role == "assistant" and (tool := as_word(node.get("recipient"))) not in ("", "all"):
        arguments = text if isinstance(decoded(text), dict) else json.dumps({"input": text}, ensure_ascii=False)
        return Message(role, time=time, calls=(ToolCall("", _tool_name(tool), arguments),), finish_reason=finish)
    name = _tool_name(as_word(author.get("name"))) or None
    return Message(role, text, name, time, parts=parts, finish_reason=finish) if text or parts else None


def _tool_name(name: str) -> str:
    """Providers refuse the dot in a name such as dalle.text2im."""
    return re.sub(r"[^\w-]", "_", name)
