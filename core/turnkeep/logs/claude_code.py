"""Claude Code's session files. The system prompt and the tools are not in them, though the usage counts both."""

from collections import Counter
from dataclasses import replace
from functools import partial
from typing import Any

from turnkeep.entries import Command, Entry, Failure
from turnkeep.logs.collector import Collector, merged
from turnkeep.logs.content import read_content
from turnkeep.logs.found import Found
from turnkeep.logs.openai_chat import split_message
from turnkeep.logs.values import as_dict, as_word, dicts, first
from turnkeep.messages import Json, Message

NAME = "Claude Code"
_TITLE_KEYS = ("customTitle", "aiTitle", "summary")


def find(records: list[Any]) -> list[Found]:
    lines = dicts(records)
    if not any(_is_message(line) and line.keys() & {"sessionId", "parentUuid", "session_id"} for line in lines):
        return []
    chains: dict[str, list[Json]] = {"": []}
    chain_of: dict[str, str] = {}
    for line in lines:
        chain = ""
        if line.get("isSidechain") or line.get("parent_tool_use_id"):
            own, parent = as_word(line.get("uuid")), as_word(line.get("parentUuid"))
            named = as_word(first(line, "agentId", "parent_tool_use_id"))
            chain = chain_of[own] = chain_of.get(parent) or named or own or "side"
        chains.setdefault(chain, []).append(line)
    sizes = {key: sum(map(_is_message, chain)) for key, chain in chains.items()}
    return [
        Found(NAME, ("Subagent: " if key else "") + _title(chain), sizes[key], partial(_read, chain))
        for key, chain in chains.items()
        if sizes[key]
    ]


def _is_message(line: Json) -> bool:
    return line.get("type") in ("user", "assistant") and isinstance(line.get("message"), dict)


def _is_prompt(line: Json) -> bool:
    blocks = dicts(as_dict(line.get("message")).get("content"))
    typed = _is_message(line) and line["type"] == "user" and not line.get("isMeta")
    return typed and not any(block.get("type") == "tool_result" for block in blocks)


def _title(lines: list[Json]) -> str:
    titles = (as_word(line.get(key)) for key in _TITLE_KEYS for line in reversed(lines))
    prompts = (read_content(line["message"].get("content")).text for line in lines if _is_prompt(line))
    return next(filter(None, titles), "") or next((text for text in prompts if not text.startswith("<")), "")


def _current(lines: list[Json], left_out: Counter[str]) -> list[Json]:
    """A prompt that was edited has the parent of the one that it replaces. A resumed session repeats lines."""
    current: list[Json] = []
    asked_at: dict[str, int] = {}
    seen = set()
    for line in lines:
        own, parent = as_word(line.get("uuid")), as_word(line.get("parentUuid"))
        if own and own != parent and _is_message(line):
            if (key := (own, parent, line["type"])) in seen:
                left_out["repeated lines"] += 1
                continue
            seen.add(key)
            if parent and _is_prompt(line):
                at = asked_at.get(parent, len(current))
                left_out["messages on other branches"] += sum(map(_is_message, current[at:]))
                del current[at:]
                asked_at[parent] = len(current)
        current.append(line)
    return current


def _read(lines: list[Json], out: Collector) -> None:
    groups: list[list[Message] | Entry] = []
    replies: dict[str, list[Message]] = {}
    unplaced: list[Message] = []
    for line in _current(lines, out.left_out):
        if line.get("subtype") == "compact_boundary":
            groups.append(Command("start_over"))
        elif not _is_message(line):
            out.left_out["lines that are not messages"] += 1
        elif line.get("isApiErrorMessage"):
            groups.append(Failure(split_message(line["message"] | {"role": "assistant"})[-1].text))
        elif line["message"].get("model") == "<synthetic>":
            out.left_out["replies that no model wrote"] += 1
        else:
            for message in split_message(line["message"] | {"role": line["type"], "timestamp": line.get("timestamp")}):
                _place(message, line, groups, replies, unplaced)
    groups += [unplaced] if unplaced else []
    out.add(*(merged(group) if isinstance(group, list) else group for group in groups))


def _place(
    message: Message,
    line: Json,
    groups: list[list[Message] | Entry],
    replies: dict[str, list[Message]],
    unplaced: list[Message],
) -> None:
    """Lines with one `message.id` are one reply. Text that Claude Code added joins the message it was sent with."""
    last = groups[-1] if groups else None
    if message.role == "user" and line.get("isMeta"):
        (last if isinstance(last, list) and last[0].role != "assistant" else unplaced).append(message)
    elif message.role == "user":
        groups.append([*(replace(note, time=message.time) for note in unplaced), message])
        unplaced.clear()
        replies.clear()
    elif message.role == "assistant" and (id := as_word(line["message"].get("id"))) in replies:
        replies[id].append(message)
    else:
        groups += [unplaced.copy()] if unplaced else []
        unplaced.clear()
        groups.append(pieces := [message])
        if message.role == "assistant" and id:
            replies[id] = pieces
