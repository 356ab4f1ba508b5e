"""Sorts calls into conversations.

A call's parent is the call whose exchange it carries last. That makes a forest, in which a summariser's call or an
edited message is a side branch. The longest path of each tree is a conversation, and so is each side branch.
"""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field

from turnkeep.logs.align import fingerprint
from turnkeep.logs.recorded.calls import Call
from turnkeep.logs.words import SUMMARY

_CANDIDATES = 8
"""How many of the latest calls with the same words are weighed as a parent."""
_SYSTEM_OPENING = 24
"""Characters of the system prompt that tell one agent from another."""


@dataclass(eq=False, slots=True)
class Turn:
    call: Call
    prints: list[Hashable]
    """Of the sent messages, but for the system's."""
    parent: "Turn | None" = None
    children: list["Turn"] = field(default_factory=list)
    attempts: list[Call] = field(default_factory=list)
    """Earlier calls with the same request."""
    depth: int = 0


def threads(calls: list[Call]) -> list[list[Turn]]:
    forest = _Forest()
    for call in calls:
        forest.add(call)
    for turn in reversed(forest.turns):
        turn.depth = 1 + max((child.depth for child in turn.children), default=0)
    found, placed = [], set()
    for turn in forest.turns:
        if turn not in placed:
            path = [turn]
            while path[-1].children:
                path.append(max(reversed(path[-1].children), key=lambda child: child.depth))
            placed.update(path)
            found.append(path)
    return found


class _Forest:
    def __init__(self) -> None:
        self.turns: list[Turn] = []
        self._by_words: dict[Hashable, list[Turn]] = {}
        self._latest: dict[Hashable, Turn] = {}

    def add(self, call: Call) -> None:
        turn = Turn(call, [fingerprint(message) for message in call.sent if message.role != "system"])
        agent = ("agent", call.span.session, _system(call)[:_SYSTEM_OPENING])
        request = ("request", call.span.session, _system(call), hash(tuple(turn.prints)))
        turn.parent = self._carried(turn) if call.sent else self._latest.get(("trace", call.span.trace))
        earlier = self._latest.get(request) if call.sent else None
        if earlier and _is_retry(turn, earlier):
            earlier.attempts.append(earlier.call)
            earlier.call, turn = call, earlier
        else:
            if not turn.parent and (before := self._latest.get(agent)) and _goes_on(call, before.call):
                turn.parent = before
            if turn.parent:
                turn.parent.children.append(turn)
            self.turns.append(turn)
        self._latest[agent] = self._latest[request] = self._latest["trace", call.span.trace] = turn
        for key in _keys(turn.prints[-1] if turn.prints else None, fingerprint(call.reply) if call.reply else None):
            self._by_words.setdefault(key, []).append(turn)

    def _carried(self, turn: Turn) -> Turn | None:
        spoken = [message for message in turn.call.sent if message.role != "system"]
        own = set(turn.prints)
        for at in reversed([at for at, message in enumerate(spoken) if message.role == "assistant"]):
            for key in _keys(turn.prints[at - 1] if at else None, turn.prints[at]):
                candidates = [
                    (shared, other.call.span.trace == turn.call.span.trace, not other.children, order, other)
                    for order, other in enumerate(self._by_words.get(key, [])[-_CANDIDATES:])
                    if other.call.span.session == turn.call.span.session
                    and 2 * (shared := len(own.intersection(other.prints)) + 1) >= min(at, len(set(other.prints))) + 1
                ]
                if candidates:
                    return max(candidates)[-1]
        return None


def _keys(cause: Hashable, reply: Hashable) -> Iterator[Hashable]:
    """The surest first. An application may rewrite either half of an exchange before it sends it again."""
    if cause and reply:
        yield cause, reply
    yield from filter(None, (reply, cause))


def _system(call: Call) -> str:
    return call.sent[0].text if call.sent and call.sent[0].role == "system" else ""


def _is_retry(turn: Turn, earlier: Turn) -> bool:
    """Two people may open with the same words, so an opening is retried only after a failure or within a trace."""
    if earlier.children or (turn.parent and turn.parent is not earlier.parent):
        return False
    trace = turn.call.span.trace
    return bool(turn.parent or earlier.call.span.error or (trace and trace == earlier.call.span.trace))


def _goes_on(call: Call, before: Call) -> bool:
    """Whether a request with no message of the agent's last call still continues it."""
    if call.span.session:
        return True
    added = [message.text for message in call.sent[:-1]]
    if added and _system(call):
        added[0] = added[0].replace(_system(before), "")
    summarised = any(word in text[:200].casefold() for text in added for word in SUMMARY)
    reply = before.reply.text.strip() if before.reply else ""
    return summarised or (len(reply) >= _SYSTEM_OPENING and any(reply in message.text for message in call.sent))
