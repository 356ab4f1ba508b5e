"""Recorded requests, as content-hashed parts. A log holds each part once, in the entry that first sent it.

A request's parts are the object of its other fields (tools, model and so on), and then each of its messages. A list
of all their hashes would still grow with the square of an untrimmed history, so it is written as these items:

    [start, count]              parts that the request before held, from that place
    "hash"                      a part of any earlier request
    {"hash": ..., "part": ...}  a new part
"""

import json
from typing import Any, NamedTuple

from turnkeep.archive.text import content_hash, to_json
from turnkeep.messages import Json


class _Latest(NamedTuple):
    hashes: list[str]
    parts: list[Json]


class Requests:
    """The parts of one log. Requests that are read share them, so they must not be changed."""

    def __init__(self) -> None:
        self._parts: dict[str, Json] = {}
        self._latest = _Latest([], [])

    def pack(self, request: Json) -> list[Any]:
        """The items that follow the request last read. New parts are copied, as their sender may change them."""
        hashes, before = self._latest
        items: list[Any] = []
        at, run = 0, None
        for part in ({**request, "messages": None}, *request["messages"]):
            if at >= len(before) or part != before[at]:
                text = to_json(part)
                hash, run = content_hash(text), None
                if hash not in self._parts:
                    items.append({"hash": hash, "part": json.loads(text)})
                    continue
                if hash not in hashes:
                    items.append(hash)
                    continue
                at = hashes.index(hash)
            if run is None:
                items.append(run := [at, 0])
            run[1] += 1
            at += 1
        return items

    def unpack(self, items: list[Any]) -> Json:
        latest = _Latest([], [])
        for item in items:
            if isinstance(item, list):
                run = slice(item[0], item[0] + item[1])
                if run.stop > len(self._latest.parts):
                    raise LookupError(f"part {run.stop} of the request before")
                latest.hashes.extend(self._latest.hashes[run])
                latest.parts.extend(self._latest.parts[run])
            else:
                hash = item if isinstance(item, str) else item["hash"]
                latest.hashes.append(hash)
                latest.parts.append(self._parts[hash] if hash is item else self._parts.setdefault(hash, item["part"]))
        self._latest = latest
        return {**latest.parts[0], "messages": latest.parts[1:]}

    def mark(self) -> tuple[int, _Latest]:
        return len(self._parts), self._latest

    def rewind(self, mark: tuple[int, _Latest]) -> None:
        """Forget what was read since `mark`, because it was never stored."""
        count, self._latest = mark
        while len(self._parts) > count:
            self._parts.popitem()
