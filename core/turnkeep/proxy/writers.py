"""Runs writes to the store beside the event loop, and decides how long the end of a response waits for its own."""

import asyncio
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from turnkeep.recording.recorder import guarded

_THREADS = 4


class Writers:
    """A busy store is waited for. One that has taken nothing for `patience` seconds is not, and its writes go on."""

    def __init__(self, patience: float = 20.0) -> None:
        self._pool, self._patience = ThreadPoolExecutor(_THREADS, "turnkeep-recorder"), patience
        self._pending = 0
        self._progressed = 0.0

    async def write(self, work: Callable[[], object]) -> None:
        if not self._pending:
            self._progressed = time.monotonic()
        self._pending += 1
        writing = asyncio.wrap_future(self._pool.submit(guarded, work))
        writing.add_done_callback(self._finished)
        while not writing.done() and (left := self._progressed + self._patience - time.monotonic()) > 0:
            await asyncio.wait([writing], timeout=left)

    def _finished(self, writing: asyncio.Future[bool]) -> None:
        self._pending -= 1
        if not writing.cancelled() and writing.result():
            self._progressed = time.monotonic()
