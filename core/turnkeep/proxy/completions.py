"""The chat endpoint: forward a call, relay its answer, and store both. Only a managed call is read beforehand."""

import asyncio
import contextlib
import json
import weakref
from collections.abc import Callable
from datetime import datetime
from typing import TypeVar

import httpx2
from starlette.requests import Request
from starlette.types import Receive, Scope, Send

from turnkeep.errors import ConflictError, InputError, TurnkeepError
from turnkeep.messages import well_formed
from turnkeep.models.faults import is_too_long, refusal
from turnkeep.proxy.manager import Managed, Manager, can_manage
from turnkeep.proxy.refusal import RefusalError
from turnkeep.proxy.relay import relay, while_client_stays
from turnkeep.proxy.upstream import Upstream
from turnkeep.proxy.writers import Writers
from turnkeep.recording import SESSION_HEADER, Recorder
from turnkeep.recording.call import keys_in, read_body, read_call
from turnkeep.recording.tap import Tap

T = TypeVar("T")

LARGEST_REQUEST_BYTES = 64 * 2**20


class Completions:
    def __init__(self, upstream: Upstream, recorder: Recorder, manager: Manager | None) -> None:
        self.upstream, self.recorder, self.manager = upstream, recorder, manager
        self.writers = Writers()
        self._turns: weakref.WeakValueDictionary[str, asyncio.Lock] = weakref.WeakValueDictionary()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope, receive)
        exchange = _Exchange(self, request, await _read(request))
        name = request.headers.get(SESSION_HEADER) if self.manager else None
        async with self._turns.setdefault(name, asyncio.Lock()) if name else contextlib.nullcontext():
            await exchange.run(send)


class _Exchange:
    def __init__(self, endpoint: Completions, request: Request, body: bytes) -> None:
        self._endpoint, self._request, self._body = endpoint, request, body
        self._time, self._tap = datetime.now().astimezone(), Tap(endpoint.upstream.host)
        self._managed: Managed | None = None
        self._storing: asyncio.Future[None] | None = None

    async def run(self, send: Send) -> None:
        if manager := self._endpoint.manager:
            self._managed = await _in_thread(lambda: self._begin(manager))
        try:
            self._tap.abandoned = not await while_client_stays(self._request.receive, self._answer(send))
        except RefusalError as error:
            self._tap.fault = str(error)
            raise
        finally:
            await self._store()

    def _begin(self, manager: Manager) -> Managed | None:
        call = read_call(self._body, self._request.headers, self._time)
        return manager.begin(call) if can_manage(call.request) else None

    async def _answer(self, send: Send) -> None:
        response = await self._forward()
        if (managed := self._managed) and response.status_code in (400, 413, 422):
            response, said = await _peek(response)
            if is_too_long(response.status_code, said):
                cause = str(refusal(self._tap.host, response.status_code, said, keys_in(self._request.headers)))
                await _in_thread(lambda: managed.shrink(cause))
                response = await self._forward()
        await relay(response, send, self._tap, self._store)

    async def _forward(self) -> httpx2.Response:
        body = await _in_thread(self._managed_body) if self._managed else self._body
        return await self._endpoint.upstream.send(self._request, body)

    def _managed_body(self) -> bytes:
        """All but the messages stays as the client sent it."""
        sent = read_body(self._body) | ({"messages": self._managed.messages} if self._managed else {})
        return well_formed(json.dumps(sent, ensure_ascii=False)).encode()

    async def _store(self) -> None:
        """Once, however often it is called, and even if its caller is cancelled."""
        if not self._storing:
            self._storing = asyncio.ensure_future(self._endpoint.writers.write(self._write))
        await asyncio.shield(self._storing)

    def _write(self) -> None:
        if self._managed:
            self._managed.finish(self._tap.outcome(keys_in(self._request.headers)))
        else:
            call = read_call(self._body, self._request.headers, self._time)
            self._endpoint.recorder.record(call, self._tap.outcome(call.keys))


async def _read(request: Request) -> bytes:
    size, pieces = int(request.headers.get("content-length", 0)), []
    if size <= LARGEST_REQUEST_BYTES:
        size = 0
        async for piece in request.stream():
            pieces.append(piece)
            if (size := size + len(piece)) > LARGEST_REQUEST_BYTES:
                break
    if size > LARGEST_REQUEST_BYTES:
        raise RefusalError(413, f"A chat request may have up to {LARGEST_REQUEST_BYTES >> 20} MB.")
    return b"".join(pieces)


async def _peek(response: httpx2.Response) -> tuple[httpx2.Response, str]:
    """An error response that can still be relayed, and its text."""
    try:
        raw = b"".join([data async for data in response.aiter_raw()])
        said = httpx2.Response(response.status_code, headers=response.headers, content=raw).text
    except httpx2.HTTPError:
        raise RefusalError(502, f"The upstream's error ({response.status_code}) could not be read.") from None
    return httpx2.Response(response.status_code, headers=response.headers, stream=httpx2.ByteStream(raw)), said


async def _in_thread(work: Callable[[], T]) -> T:
    try:
        return await asyncio.to_thread(work)
    except TurnkeepError as error:
        status = 400 if isinstance(error, InputError) else 409 if isinstance(error, ConflictError) else 503
        raise RefusalError(status, str(error)) from None
