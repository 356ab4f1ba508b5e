"""How a session without a store keeps its requests: each distinct message is copied once, with no JSON or hashing."""

import copy
from collections.abc import Iterable

from turnkeep.archive.requests import same_start
from turnkeep.entries import Entry, Recorded
from turnkeep.messages import Json


class Copies:
    def __init__(self) -> None:
        self._latest: Json = {"messages": []}
        self._by_content: dict[tuple[object, object], Json] = {}

    def keep(self, entries: Iterable[Entry]) -> list[Entry]:
        """The entries, safe from what their sender goes on to do with a request."""
        return [Recorded(self._copy(e.request), e.source) if isinstance(e, Recorded) else e for e in entries]

    def _copy(self, request: Json) -> Json:
        before, messages = self._latest, request["messages"]
        same = same_start(messages, before["messages"])
        self._latest = kept = {"messages": before["messages"][:same] + [self._message(m) for m in messages[same:]]}
        for key in request.keys() - {"messages"}:
            kept[key] = before[key] if key in before and before[key] == request[key] else copy.deepcopy(request[key])
        return kept

    def _message(self, message: Json) -> Json:
        content = message.get("content")
        plain = isinstance(content, str) and len(message) == 2
        key = message.get("role"), content if plain else repr(message)
        if self._by_content.get(key) != message:
            self._by_content[key] = dict(message) if plain else copy.deepcopy(message)
        return self._by_content[key]
