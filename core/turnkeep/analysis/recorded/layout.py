"""One recorded request, taken apart: which of the log's messages it holds, and what the application added."""

import builtins
from collections.abc import Sequence
from typing import NamedTuple

from turnkeep.analysis.recorded.additions import Addition, Quotes, blocks, identify
from turnkeep.analysis.recorded.calls import Attempt
from turnkeep.engine.meter import Meter
from turnkeep.engine.transcript import Transcript
from turnkeep.entries import Entry
from turnkeep.logs.align import History, fingerprint
from turnkeep.logs.openai_chat import read_messages, read_tools
from turnkeep.messages import Json, Message
from turnkeep.trace import SECTIONS, Section, Slot

_DISTINCT_CHARACTERS = 12


class Piece(NamedTuple):
    """One message of a request."""

    sent: Message
    tokens: int
    section: Section
    """Of the tokens that are not in `additions`."""
    slot: Slot | None = None
    additions: tuple[Addition, ...] = ()


class Layout(NamedTuple):
    upto: int
    """How many messages the log had."""
    tools: tuple[Json, ...]
    pieces: list[Piece]
    slots: dict[int, Slot]
    used: dict[Section, int]

    def added(self, section: Section) -> list[Addition]:
        return [each for piece in self.pieces for each in piece.additions if each.section == section]


class Reader:
    """Takes the requests of one log apart. It is quickest when they come in order."""

    def __init__(self, entries: Sequence[Entry], transcript: Transcript) -> None:
        self._entries, self._messages = entries, transcript.messages
        self._history, self._position = History(), 0
        self._quotes = Quotes(transcript.messages)
        # Requests share their unchanged parts, so each is read and counted once. A part is kept to keep its id.
        self._parts: dict[int, tuple[Json, list[Message]]] = {}
        self._plain: dict[tuple[int, int | None, Section, Meter, int], Piece] = {}

    def layout(self, attempt: Attempt, meter: Meter) -> Layout:
        request = attempt.recorded.request
        sent = [message for part in request["messages"] for message in self._read(part)]
        ids = self._ids(sent, attempt)
        known = {id for id in ids if id is not None}
        task = max((id for id in known if self._messages[id].role == "user"), default=None)
        first = next((at for at, id in enumerate(ids) if id is not None and sent[at].role != "system"), len(ids))
        pieces = []
        for at, (message, id) in enumerate(zip(sent, ids, strict=True)):
            section = _section(message, id, task, attempt)
            key = builtins.id(message), id, section, meter, attempt.settings.image_tokens
            if not (piece := self._plain.get(key)):
                piece, added = self._piece(message, id, section, attempt, meter)
                if added:
                    otherwise = _default(section, id, at < first and len(known) < attempt.messages - 1)
                    additions = self._additions(added, otherwise, attempt.messages, known)
                    piece = _with(piece, additions, meter)
                elif id is not None:
                    self._plain[key] = piece
            pieces.append(piece)
        tools = read_tools(request.get("tools") or request.get("functions"))
        slots = {piece.slot.message: piece.slot for piece in pieces if piece.slot}
        return Layout(attempt.messages, tools, pieces, slots, _used(pieces, tools, meter))

    def _read(self, part: Json) -> list[Message]:
        if id(part) not in self._parts:
            self._parts[id(part)] = part, read_messages([part])
        return self._parts[id(part)][1]

    def _ids(self, sent: list[Message], attempt: Attempt) -> list[int | None]:
        """Each message's id. Beyond what alignment finds, a message may stand inside a longer text."""
        if attempt.position < self._position:
            self._history, self._position = History(), 0
        self._history.extend(self._entries[self._position : attempt.position])
        self._position = attempt.position
        ids = list(self._history.align(sent).ids)
        expected, taken = attempt.messages - 1, {-1, *ids}
        for at in reversed(range(len(sent))):
            if ids[at] is None and (candidate := self._nearest(sent[at], expected)) not in taken:
                last = at == len(sent) - 1 and candidate == expected
                ids[at] = candidate if last or _wraps(sent[at].text, self._messages[candidate].text) else None
            if (id := ids[at]) is not None and sent[at].role != "system":
                expected = id - 1
        return ids

    def _nearest(self, message: Message, expected: int) -> int:
        """The id that a message would have here, or -1. Rounds after a user message may have been dropped."""
        earliest = -1 if message.role == "user" else max(-1, expected - 1)
        return next((id for id in range(expected, earliest, -1) if self._messages[id].role == message.role), -1)

    def _piece(
        self, message: Message, id: int | None, section: Section, attempt: Attempt, meter: Meter
    ) -> tuple[Piece, str]:
        """The piece without its additions, and their text."""
        tokens = meter.message(message, attempt.settings.image_tokens)
        if section == "examples" or (id is None and (message.calls or message.role == "tool")):
            return Piece(message, tokens, section), ""
        if message.role == "system":
            own = attempt.system if id is None else message.text
            return Piece(message, tokens, section), message.text.replace(own.strip(), "", 1).strip()
        if id is None:
            return Piece(message, tokens, section), message.text
        own = self._messages[id].text.strip()
        before, found, after = message.text.rpartition(own) if own else (message.text, "", "")
        whole = bool(found) or not own
        slot = Slot(id, section, tokens, None if whole else tokens)
        return Piece(message, tokens, section, slot), (before + after).strip() if whole else ""

    def _additions(self, text: str, otherwise: tuple[Section, str], upto: int, known: set[int]) -> list[Addition]:
        found = []
        for tagged, block in blocks(text):
            quotes = self._quotes.found_in(block, upto, known)
            found.append(
                Addition(tagged, block, "its tag says so", quotes) if tagged else identify(block, quotes, otherwise)
            )
        return found


def _wraps(text: str, own: str) -> bool:
    """A short message, such as "ok", turns up inside any text, so it must be the last line."""
    own = own.strip()
    return own in text if len(own) >= _DISTINCT_CHARACTERS else text.rstrip().endswith(f"\n{own}")


def _section(message: Message, id: int | None, task: int | None, attempt: Attempt) -> Section:
    if message.role == "system":
        return "system"
    if id is None and fingerprint(message) in map(fingerprint, attempt.examples):
        return "examples"
    if message.calls or message.role == "tool":
        return "scratch"
    return "task" if id is not None and id == task else "recent"


def _default(section: Section, id: int | None, replaces_history: bool) -> tuple[Section, str]:
    """What added text is taken for when nothing in it says."""
    if section == "system" or id is not None:
        return section, "it is part of that message"
    if replaces_history:
        return "summary", "it stands where the missing messages were"
    return "knowledge", "it is no message of the conversation"


def _with(piece: Piece, additions: list[Addition], meter: Meter) -> Piece:
    """Move the additions' tokens out of the piece's own section. One that is the whole message takes its framing."""
    left, counted = piece.tokens, []
    for addition in additions:
        if addition.section != piece.section:
            tokens = left if addition.text == piece.sent.text.strip() else min(left, meter.text(addition.text))
            counted.append(addition._replace(tokens=tokens))
            left -= tokens
    return piece._replace(additions=tuple(counted), slot=piece.slot and piece.slot._replace(tokens=left))


def _used(pieces: list[Piece], tools: tuple[Json, ...], meter: Meter) -> dict[Section, int]:
    used = dict.fromkeys(SECTIONS, 0)
    used["system"], used["tools"] = meter.tokenizer.per_request, meter.tokenizer.count_tools(tools)
    for piece in pieces:
        used[piece.section] += piece.tokens
        for addition in piece.additions:
            used[piece.section] -= addition.tokens
            used[addition.section] += addition.tokens
    return used
