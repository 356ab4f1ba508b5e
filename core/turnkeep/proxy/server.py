"""The proxy as an application, and as a server."""

import errno
import os
import socket
from collections.abc import Callable, Sequence

import uvicorn
from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Route
from starlette.types import Receive, Scope, Send

from turnkeep.entries import Document
from turnkeep.errors import InputError
from turnkeep.models.address import is_loopback
from turnkeep.proxy.completions import Completions
from turnkeep.proxy.guard import TOKEN_HEADER, Guard
from turnkeep.proxy.manager import Manager
from turnkeep.proxy.refusal import RefusalError
from turnkeep.proxy.relay import relay, while_client_stays
from turnkeep.proxy.upstream import Upstream
from turnkeep.recording import Recorder
from turnkeep.session.session import Location
from turnkeep.settings import Settings

DEFAULT_PORT = 8787
_SHORTEST_TOKEN = 16
_KEEP_ALIVE_SECONDS = 75
"""Longer than clients keep an idle connection, so that the proxy never closes one as they reuse it."""


def serve(
    upstream: str,
    port: int = DEFAULT_PORT,
    host: str = "127.0.0.1",
    manage: bool = False,
    store: Location = None,
    settings: Settings | None = None,
    token: str | None = None,
    documents: Sequence[Document] = (),
    on_ready: Callable[[str], None] = lambda _: None,
) -> None:
    """Serve until interrupted. `on_ready` gets the base URL for clients. The token defaults to TURNKEEP_PROXY_TOKEN."""
    token = (token or os.environ.get("TURNKEEP_PROXY_TOKEN", "")).strip()
    if not is_loopback(host) and len(token) < _SHORTEST_TOKEN:
        raise InputError(
            f"To listen on {host or 'every address'}, the proxy needs a token of {_SHORTEST_TOKEN} characters or more. "
            f"Set TURNKEEP_PROXY_TOKEN, and have clients send it in the {TOKEN_HEADER} header."
        )
    target = Upstream(upstream)
    if target.is_at(port) and is_loopback(host):
        raise InputError(f"The upstream is the proxy's own port, {port}. Choose another with --port.")
    with _bind(host, port) as listener:
        recorder = Recorder(store, "proxy", settings, documents)
        manager = Manager(recorder, target.base_url) if manage else None
        app = _create_app(target, recorder, manager, Middleware(Guard, token=token, loopback=is_loopback(host)))
        config = uvicorn.Config(
            app,
            lifespan="off",
            ws="none",
            log_level="warning",
            access_log=False,
            proxy_headers=False,
            server_header=False,
            date_header=False,
            timeout_keep_alive=_KEEP_ALIVE_SECONDS,
            timeout_graceful_shutdown=5,
        )
        on_ready(f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}/v1")
        uvicorn.Server(config).run([listener])


def _create_app(upstream: Upstream, recorder: Recorder, manager: Manager | None, guard: Middleware) -> Starlette:
    return Starlette(
        routes=[
            Route("/v1/chat/completions", Completions(upstream, recorder, manager), methods=["POST"]),
            Route("/v1/{path:path}", _PassThrough(upstream)),
        ],
        middleware=[guard],
        exception_handlers={RefusalError: _refused, ClientDisconnect: _refused, 404: _refused},
    )


class _PassThrough:
    def __init__(self, upstream: Upstream) -> None:
        self._upstream = upstream

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        response = await self._upstream.send(Request(scope, receive))
        await while_client_stays(receive, relay(response, send))


async def _refused(_: Request, error: Exception) -> Response:
    elsewhere = RefusalError(404, "Only paths under /v1 are served. End the base URL in /v1.")
    return (error if isinstance(error, RefusalError) else elsewhere).response()


def _bind(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, OverflowError) as error:
        if isinstance(error, OSError) and error.errno == errno.EADDRINUSE:
            raise InputError(f"Port {port} is in use. Choose another with --port.") from None
        raise InputError(f"Cannot listen on {host}, port {port}: {error}.") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # Or each small write may wait 40 ms.
    return listener
