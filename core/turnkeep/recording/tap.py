"""Keeps a response's bytes as they pass, and reads the reply from them afterwards."""

import contextlib
import json
import re
import time
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from turnkeep.entries import Failure
from turnkeep.messages import Message
from turnkeep.models import StreamedReply
from turnkeep.models.faults import refusal
from turnkeep.recording.call import without_keys

LARGEST_RESPONSE_BYTES = 128 * 2**20
_DONE = re.compile(rb"[\r\n]data: ?\[DONE\]")
_DONE_BYTES = 16


class Tap:
    """Made when the request is sent. Taking bytes costs next to nothing; all reading waits for `outcome`."""

    def __init__(self, host: str) -> None:
        self.host, self.status, self.streamed = host, 0, False
        self.at_end = False
        """The bytes that tell a client that its stream is complete have come."""
        self.abandoned = False
        """The client went away first."""
        self.fault = ""
        """Why the response did not come, or not whole."""
        self._pieces: list[bytes] = []
        self._size, self._tail = 0, b"\n"
        self._started = self._ended = time.monotonic()

    def open(self, status: int, content_type: str) -> None:
        self.status, self.streamed = status, "event-stream" in content_type

    def add(self, data: bytes) -> None:
        self._size, self._ended = self._size + len(data), time.monotonic()
        if self._size <= LARGEST_RESPONSE_BYTES:
            self._pieces.append(data)
        if self.streamed:
            self.at_end = self.at_end or bool(_DONE.search(self._tail + data))
            self._tail = (self._tail + data)[-_DONE_BYTES:]

    def outcome(self, keys: tuple[str, ...]) -> Message | Failure:
        body = b"".join(self._pieces)
        if self.status >= 300:
            return Failure(str(refusal(self.host, self.status, body.decode(errors="replace"), keys)))
        if self._size > LARGEST_RESPONSE_BYTES:
            return Failure(f"The response was passed on, but is over {LARGEST_RESPONSE_BYTES >> 20} MB and not kept.")
        stream = StreamedReply()
        for item in self._items(body):
            if isinstance(item, dict) and item.get("error"):
                return Failure(str(refusal(self.host, self.status, json.dumps(item), keys)))
            stream.add(item)
        reply = stream.message()
        whole = stream.finish_reason or ((self.at_end or not self.streamed) and (reply.text or reply.calls))
        if not whole and not (self.abandoned and reply.text):
            return Failure(self._why_not())
        reply = reply if whole else stream.so_far()
        text = without_keys(reply.text.encode(), keys).decode()
        return replace(reply, text=text, latency_seconds=round(self._ended - self._started, 3))

    def _why_not(self) -> str:
        if self.fault or self.abandoned:
            return self.fault or "The client went away before the reply came."
        return f"{self.host} " + ("ended its stream before the reply's end." if self.streamed else "sent no reply.")

    def _items(self, body: bytes) -> Iterator[Any]:
        for event in _events(body) if self.streamed else [body]:
            with contextlib.suppress(ValueError, RecursionError):
                yield json.loads(event)


def _events(stream: bytes) -> Iterator[bytes]:
    """The data of each server-sent event."""
    data: list[bytes] = []
    for line in [*stream.splitlines(), b""]:
        if line.startswith(b"data:"):
            data.append(line.removeprefix(b"data:"))
        elif not line and data:
            yield b"\n".join(data)
            data = []
