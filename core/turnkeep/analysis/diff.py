"""The difference between two requests, line by line, with long unchanged stretches folded away."""

import difflib
import json
from typing import Literal, NamedTuple

from turnkeep.analysis.matching import message_text
from turnkeep.messages import Json


class DiffLine(NamedTuple):
    kind: Literal["same", "added", "removed", "skipped"]
    role: str
    """The role of the message that the line is in, or "tools"; empty for a skipped stretch."""
    text: str
    """For a skipped stretch, a note such as "42 unchanged lines"."""


def request_diff(before: Json, after: Json, context: int | None = 1) -> list[DiffLine]:
    """Empty when the two are the same. `context` is how many unchanged lines stay beside a change; None keeps all."""
    old, new = _lines(before), _lines(after)
    if old == new:
        return []
    found: list[DiffLine] = []
    for change, old_from, old_to, new_from, new_to in difflib.SequenceMatcher(None, old, new).get_opcodes():
        if change == "equal":
            found += _unchanged([DiffLine("same", *line) for line in old[old_from:old_to]], context)
        else:
            found += [DiffLine("removed", *line) for line in old[old_from:old_to]]
            found += [DiffLine("added", *line) for line in new[new_from:new_to]]
    return found


def _lines(request: Json) -> list[tuple[str, str]]:
    lines = [("tools", json.dumps(tool, ensure_ascii=False)) for tool in request.get("tools") or ()]
    for message in request["messages"]:
        lines += [(message["role"], line) for line in message_text(message).splitlines() if line.strip()]
        if isinstance(content := message.get("content"), list):
            lines += [(message["role"], f"[{part.get('type')}]") for part in content if "text" not in part]
    return lines


def _unchanged(lines: list[DiffLine], context: int | None) -> list[DiffLine]:
    if context is None or (hidden := len(lines) - 2 * context) < 2:
        return lines
    return [*lines[:context], DiffLine("skipped", "", f"{hidden:,} unchanged lines"), *lines[context + hidden :]]
