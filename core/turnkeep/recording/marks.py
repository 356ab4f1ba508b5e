"""Hashes by which any process finds the session that a call belongs to, with one query of the store.

A session is marked with the end of its conversation, at several lengths, since a client may trim its history. Only an
end that a model really wrote is marked, so a shared greeting or few-shot examples never join two people.
"""

import hashlib
from collections.abc import Sequence
from typing import NamedTuple

from turnkeep.logs.align import fingerprint
from turnkeep.messages import Message

_LENGTHS = (8, 4, 2, 1)


class Lead(NamedTuple):
    mark: str
    exact: bool
    """It stands for all of the history that the request carries."""
    goes_back: bool = False
    """The session that has it has gone on from this point already."""


def name_mark(name: str) -> str:
    return _hash(b"name", name.encode())


class Marks:
    """Those of one request."""

    def __init__(self, sent: Sequence[Message], user: str = "") -> None:
        self._user = ascii(user).encode()
        self._sent = [_print(message) for message in sent if message.role != "system"]
        roles = [message.role for message in sent if message.role != "system"]
        self._history = self._sent[: max((at + 1 for at, role in enumerate(roles) if role == "assistant"), default=0)]
        self._retry = _hash(b"retry", self._user, *self._sent, *(_print(m) for m in sent if m.role == "system"))

    def leads(self) -> list[Lead]:
        """Where the request may belong, the surest first."""
        if not self._history:
            return [Lead(self._retry, True)]
        (whole, *ends), asked = self._ends(b"end", self._history), self._asked(self._history[:-1])
        sure = [Lead(self._retry, True), Lead(whole, True), Lead(self._mark(b"back", self._history), True, True)]
        return [*sure, *(Lead(mark, False) for mark in (*ends, *asked))]

    def after(self, reply: Message | None, *, continued: bool) -> list[str]:
        """The session's marks once the call is in it. `continued` says that its history was there before."""
        back = [self._mark(b"back", self._history)] if continued and self._history else []
        if reply is None:
            return [self._retry, *back, *(self._ends(b"end", self._history) if back else ())]
        return [*self._ends(b"end", [*self._sent, _print(reply)]), *self._asked(self._sent), *back]

    def _ends(self, kind: bytes, prints: list[bytes]) -> list[str]:
        ends = (self._mark(kind, prints[-length:]) for length in _LENGTHS if length <= len(prints))
        return [self._mark(b"whole " + kind, prints), *ends]

    def _asked(self, prints: list[bytes]) -> list[str]:
        """For clients that rewrite a reply before they send it back, as when they remove its reasoning."""
        return [self._mark(b"whole asked", prints), self._mark(b"asked", prints[-1:])] if prints else []

    def _mark(self, kind: bytes, prints: list[bytes]) -> str:
        return _hash(kind, self._user, *prints)


def _print(message: Message) -> bytes:
    return repr(fingerprint(message)).encode()


def _hash(*parts: bytes) -> str:
    return hashlib.sha256(b"\0".join(parts)).hexdigest()[:24]
