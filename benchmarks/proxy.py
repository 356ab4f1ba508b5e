"""The proxy's cost, against a bare pass-through on the same libraries (Starlette, uvicorn and httpx2).

Each server is a process of its own. The upstream answers at once and reads nothing, so all that is timed is overhead;
against a real model the ratios are closer to 1. One client holds the same growing conversation with each proxy in
turn, over a kept connection, and the figures are medians. "First byte" is the first byte of the response's body. "Last
byte" includes the commit to SQLite, which the end of a recorded response waits for. Managed turns use the default
settings, with and without the embedder; a session's first call, which indexes its history, is given on its own.
"""

import contextlib
import http.client
import json
import statistics
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from benchmarks.common import chat, table
from tests.support.proxies import running_proxy
from tests.support.servers import Say, free_port, listening

_REPLY = "That should work, though it is worth checking the dates once more before you book."
_CALLS, _MANAGED_CALLS = 60, 15


def run(data: Path | None) -> str:
    with tempfile.TemporaryDirectory() as folder, _server("upstream") as upstream:
        with _server("bare", upstream) as bare, running_proxy(upstream, Path(folder, "recorded.db")) as proxy:
            recording = [_compare(bare, proxy.url, size, stream) for size in (10, 1000) for stream in (True, False)]
        managed = []
        for label, options in (("none", ["--embedder", "none"]), ("default", [])):
            with running_proxy(upstream, Path(folder, f"{label}.db"), "--manage", *options) as proxy:
                managed += [[label, *_manage(proxy.url, size, named)] for size in (10, 1000) for named in (True, False)]
    first = ["Messages", "Streamed", "Bare, ms", "First byte, ms", "Ratio", "Last byte, ms"]
    second = ["Embedder", "Messages", "Session header", "First call, ms", "Later calls, first byte, ms"]
    return f"Recording:\n\n{table(first, recording)}\n\nManaged:\n\n{table(second, managed)}"


def _compare(bare: str, proxy: str, size: int, stream: bool) -> list[object]:
    clients = [_Client(url, size, seed=size + stream, stream=stream) for url in (bare, proxy)]
    for turn in range(_CALLS):
        for client in clients[:: 1 if turn % 2 else -1]:
            client.call()
    theirs, ours = (statistics.median(client.first[1:]) for client in clients)
    last = statistics.median(clients[1].last[1:])
    return [
        f"{size:,}",
        "yes" if stream else "no",
        f"{theirs:.2f}",
        f"{ours:.2f}",
        f"{ours / theirs:.2f}",
        f"{last:.1f}",
    ]


def _manage(url: str, size: int, named: bool) -> list[object]:
    client = _Client(url, size, seed=size + named, stream=True, name=f"chat-{size}" if named else "")
    for _ in range(_MANAGED_CALLS):
        client.call()
    return [
        f"{size:,}",
        "yes" if named else "no",
        f"{client.first[0]:,.0f}",
        f"{statistics.median(client.first[1:]):.1f}",
    ]


class _Client:
    def __init__(self, url: str, size: int, *, seed: int, stream: bool, name: str = "") -> None:
        said = [message.to_openai() for message in chat(size + 2 * _CALLS, seed)]
        self._messages, self._questions = said[:size], iter(said[size::2])
        self._connection, self._stream = http.client.HTTPConnection(urlsplit(url).netloc), stream
        self._headers = {"Accept": "text/event-stream" if stream else "application/json", "X-Turnkeep-Session": name}
        self.first: list[float] = []
        self.last: list[float] = []

    def call(self) -> None:
        self._messages.append(next(self._questions))
        body = json.dumps({"model": "m", "stream": self._stream, "messages": self._messages}).encode()
        start = time.perf_counter()
        self._connection.request("POST", "/v1/chat/completions", body, self._headers)
        response = self._connection.getresponse()
        response.read(1)
        self.first.append((time.perf_counter() - start) * 1000)
        rest = response.read()
        self.last.append((time.perf_counter() - start) * 1000)
        assert response.status == 200, rest
        self._messages.append({"role": "assistant", "content": _REPLY})


@contextlib.contextmanager
def _server(*arguments: str) -> Iterator[str]:
    port = free_port()
    with listening([sys.executable, "-m", __name__, str(port), *arguments], port):
        yield f"http://127.0.0.1:{port}/v1"


def _serve(port: str, kind: str, upstream: str = "") -> None:
    import httpx2
    import uvicorn
    from starlette.applications import Starlette
    from starlette.background import BackgroundTask
    from starlette.requests import Request
    from starlette.responses import Response, StreamingResponse
    from starlette.routing import Route

    client = httpx2.AsyncClient(trust_env=False)
    answers = {stream: Say(_REPLY).raw({"stream": stream}) for stream in (True, False)}

    async def pieces() -> Any:
        for piece in answers[True].pieces:
            yield piece

    async def answer(request: Request) -> Response:
        await request.body()
        if request.headers["accept"] == "text/event-stream":
            return StreamingResponse(pieces(), media_type="text/event-stream")
        return Response(answers[False].pieces[0], media_type="application/json")

    async def forward(request: Request) -> Response:
        headers = [pair for pair in request.headers.raw if pair[0] != b"host"]
        sent = client.build_request(
            "POST", f"{upstream}/chat/completions", headers=headers, content=await request.body()
        )
        got = await client.send(sent, stream=True)
        return StreamingResponse(got.aiter_raw(), got.status_code, got.headers, background=BackgroundTask(got.aclose))

    app = Starlette(routes=[Route("/v1/chat/completions", forward if kind == "bare" else answer, methods=["POST"])])
    uvicorn.run(
        app, port=int(port), log_level="warning", server_header=False, date_header=False, timeout_keep_alive=600
    )


if __name__ == "__main__":
    _serve(*sys.argv[1:])
