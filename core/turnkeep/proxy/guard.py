"""Who may use the proxy. On loopback that is any program, but no web page; elsewhere, whoever has the token."""

import hmac
import re

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Receive, Scope, Send

from turnkeep.models.address import is_loopback
from turnkeep.proxy.refusal import RefusalError

TOKEN_HEADER = "X-Turnkeep-Token"
_HOST = re.compile(r"(?:\[([^\]]+)\]|([^:]+))(?::\d+)?")


class Guard:
    """Off loopback the proxy cannot know all of its own names, so there the token stands in for the Host check."""

    def __init__(self, app: ASGIApp, *, token: str, loopback: bool) -> None:
        self._app, self._token, self._loopback = app, token.encode(), loopback

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refusal = self._refusal(Headers(scope=scope))
        await (refusal.response() if refusal else self._app)(scope, receive, send)

    def _refusal(self, headers: Headers) -> RefusalError | None:
        host = headers.get("host", "").lower()
        named = _HOST.fullmatch(host)
        if self._loopback and not (named and is_loopback(named[1] or named[2])):
            return RefusalError(403, "The Host header does not name this machine. Use 127.0.0.1 or localhost.")
        foreign = any(origin.lower() != f"http://{host}" for origin in headers.getlist("origin"))
        if foreign or headers.get("sec-fetch-site") in ("cross-site", "same-site"):
            return RefusalError(403, "Requests from web pages are refused.")
        if self._token and not hmac.compare_digest(headers.get(TOKEN_HEADER, "").encode("latin-1"), self._token):
            return RefusalError(401, f"Send the proxy's token in the {TOKEN_HEADER} header.")
        return None
