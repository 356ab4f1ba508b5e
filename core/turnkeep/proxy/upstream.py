"""The one server that the proxy talks to. A bare transport keeps no cookies and follows no redirects."""

import urllib.request
from collections.abc import AsyncIterator, Iterable

import httpx2
from starlette.requests import Request

from turnkeep.models.address import is_loopback, read_base_url
from turnkeep.proxy.refusal import RefusalError

RawHeaders = list[tuple[bytes, bytes]]

_TIMEOUT = {"timeout": httpx2.Timeout(600, connect=10).as_dict()}
"""As patient as the openai package."""
_HOP_BY_HOP = set(b"connection keep-alive proxy-authenticate proxy-authorization te trailer transfer-encoding".split())
_NOT_FORWARDED = {b"host", b"expect", b"upgrade", b"proxy-connection", b"x-turnkeep-session", b"x-turnkeep-token"}
_READABLE_ENCODINGS = (b"gzip", b"identity")


class Upstream:
    def __init__(self, base_url: str) -> None:
        url = read_base_url(base_url)
        self.base_url, self.host = url.geturl(), url.netloc
        self._url = httpx2.URL(self.base_url)
        self._prefix = self._url.raw_path.rstrip(b"/")
        direct = is_loopback(url.hostname) or urllib.request.proxy_bypass(url.netloc)
        self._transport = httpx2.AsyncHTTPTransport(
            limits=httpx2.Limits(max_connections=None, max_keepalive_connections=64),
            proxy=None if direct else urllib.request.getproxies().get(url.scheme),
        )

    def is_at(self, port: int) -> bool:
        """Whether it is on this port of this machine."""
        return is_loopback(self._url.host) and self._url.port == port

    async def send(self, request: Request, body: bytes | None = None) -> httpx2.Response:
        """Forward a request. Given its `body`, it is a chat call, whose answer must come in a form that we can read."""
        headers = [pair for pair in end_to_end(request.headers.raw) if pair[0] not in _NOT_FORWARDED]
        content: bytes | AsyncIterator[bytes] | None = body
        if body is not None:
            headers = [(name, _readable(name, value)) for name, value in headers if name != b"content-length"]
        elif "content-length" in request.headers or "transfer-encoding" in request.headers:
            content = request.stream()
        try:
            return await self._transport.handle_async_request(
                httpx2.Request(
                    request.method, self._target(request), headers=headers, content=content, extensions=_TIMEOUT
                )
            )
        except httpx2.TimeoutException:
            raise RefusalError(504, f"{self.host} timed out.") from None
        except httpx2.ConnectError:
            raise RefusalError(502, f"Cannot connect to {self.host}. Check that it is running.") from None
        except httpx2.HTTPError:
            raise RefusalError(502, f"The connection to {self.host} broke off before it answered.") from None

    def _target(self, request: Request) -> httpx2.URL:
        path, query = request.scope["raw_path"], request.scope["query_string"]
        try:
            if path.startswith(b"/v1/") and ".." not in request.scope["path"].replace("\\", "/").split("/"):
                return self._url.copy_with(raw_path=self._prefix + path[3:] + (query and b"?" + query))
        except (httpx2.InvalidURL, ValueError):
            pass
        raise RefusalError(400, "The path must be a plain one under /v1.")


def end_to_end(headers: Iterable[tuple[bytes, bytes]]) -> RawHeaders:
    """Without those that concern a single connection."""
    return [(name, value) for name, value in headers if name.lower() not in _HOP_BY_HOP]


def _readable(name: bytes, value: bytes) -> bytes:
    if name != b"accept-encoding":
        return value
    offers = (offer.strip() for offer in value.split(b","))
    return b", ".join(offer for offer in offers if offer.startswith(_READABLE_ENCODINGS)) or b"identity"
