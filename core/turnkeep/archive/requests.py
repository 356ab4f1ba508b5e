"""Recorded requests, as content-hashed parts. A log holds each part once, in the entry that first sent it.

A request's parts are the object of its other fields (tools, model and so on), and then each of its messages. A list
of all their hashes would still grow with the square of an untrimmed history, so it is written as these items:

    [start, count]              parts that the request before held, from that place
    "hash"                      a part of any earlier request, or from earlier in this one
    {"hash": ..., "part": ...}  a new part
"""

import itertools
import json
import operator
from collections.abc import Sequence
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
        self._counts: list[int] = []
        """How many parts there were after each request."""

    def pack(self, request: Json) -> list[Any]:
        """The items that follow the request last read. New parts are copied, as their sender may change them."""
        hashes, before = self._latest
        parts = _parts_of(request)
        items: list[Any] = []
        new: set[str] = set()
        done = at = 0
        while done < len(parts):
            if at >= len(before) or parts[done] != before[at]:
                hash = content_hash(text := to_json(parts[done]))
                known = hash in self._parts
                if not known or hash not in hashes:
                    items.append(hash if known or hash in new else {"hash": hash, "part": json.loads(text)})
                    new.add(hash)
                    done += 1
                    continue
                at = hashes.index(hash)
            count = 1 + same_start(parts[done + 1 :], before[at + 1 :])
            items.append([at, count])
            done, at = done + count, at + count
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
        self._counts.append(len(self._parts))
        return {**latest.parts[0], "messages": latest.parts[1:]}

    def after(self, requests: Sequence[Json]) -> "Requests":
        """The parts as they were once only these, the log's first requests, had been read."""
        earlier = Requests()
        if requests:
            earlier._counts, parts = self._counts[: len(requests)], _parts_of(requests[-1])
            earlier._parts = dict(itertools.islice(self._parts.items(), earlier._counts[-1]))
            earlier._latest = _Latest([content_hash(to_json(part)) for part in parts], parts)
        return earlier


def same_start(first: Sequence[Json], second: Sequence[Json]) -> int:
    """How many parts two requests start with in common."""
    return next(itertools.compress(itertools.count(), map(operator.ne, first, second)), min(len(first), len(second)))


def _parts_of(request: Json) -> list[Json]:
    return [{**request, "messages": None}, *request["messages"]]
