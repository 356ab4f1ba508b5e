"""Passes a response on byte for byte, as it arrives.

A recorded call is stored before its client can know that the response is complete. Only the very end waits for that:
a stream's `[DONE]`, or the last byte of a body. So a call that a client saw through is never lost to a kill.
"""

import asyncio
import contextlib
import zlib
from collections.abc import Awaitable, Callable

import httpx2
from starlette.types import Receive, Send

from turnkeep.proxy.upstream import end_to_end
from turnkeep.recording.tap import LARGEST_RESPONSE_BYTES, Tap

_GZIP = 16 + zlib.MAX_WBITS
_DONE = b"data: [DONE]"


async def relay(
    response: httpx2.Response, send: Send, tap: Tap | None = None, store: Callable[[], Awaitable[None]] | None = None
) -> None:
    """If the upstream breaks off, the response is left unfinished, and the server breaks the client's off too."""
    headers = end_to_end(response.headers.raw)
    length = response.headers.get("content-length", "")
    left = int(length) if length.isdecimal() else -1
    listen = _listener(response, tap) if tap else None

    async def emit(data: bytes, *, more: bool = True) -> None:
        if data or not more:
            await send({"type": "http.response.body", "body": data, "more_body": more})

    try:
        await send({"type": "http.response.start", "status": response.status_code, "headers": headers})
        async for data in response.aiter_raw():
            left -= len(data)
            if listen and store and (listen(data) or left == 0):
                early = _before_the_end(data, streamed=bool(tap and tap.at_end))
                await emit(data[:early])
                await store()
                data = data[early:]
            await emit(data)
    except httpx2.HTTPError:
        if tap:
            tap.fault = f"The connection to {tap.host} broke off before the reply's end."
        return
    finally:
        await response.aclose()
    if store:
        await store()
    await emit(b"", more=False)


async def while_client_stays(receive: Receive, work: Awaitable[None]) -> bool:
    """Whether the work ended first. A client that leaves takes its call with it, as it would without a proxy."""

    async def departure() -> None:
        while (await receive())["type"] != "http.disconnect":
            pass

    working, leaving = asyncio.ensure_future(work), asyncio.ensure_future(departure())
    try:
        await asyncio.wait([working, leaving], return_when=asyncio.FIRST_COMPLETED)
        if working.done():
            working.result()
        return working.done()
    finally:
        working.cancel()
        leaving.cancel()


def _before_the_end(data: bytes, *, streamed: bool) -> int:
    """How many of these last bytes can go at once."""
    return max(0, data.rfind(_DONE)) if streamed else len(data) - 1


def _listener(response: httpx2.Response, tap: Tap) -> Callable[[bytes], bool]:
    """It takes raw bytes, and says whether they end the stream."""
    tap.open(response.status_code, response.headers.get("content-type", ""))
    inflate = zlib.decompressobj(_GZIP).decompress if response.headers.get("content-encoding") == "gzip" else None

    def listen(data: bytes) -> bool:
        with contextlib.suppress(zlib.error):
            tap.add(inflate(data, LARGEST_RESPONSE_BYTES + 1) if inflate else data)
        return tap.at_end

    return listen
