"""Records an openai client from inside the application, by listening to its HTTP responses."""

import asyncio
import functools
import inspect
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from datetime import datetime
from typing import TYPE_CHECKING, Any, TypeVar
from urllib.parse import quote

from turnkeep.errors import InputError
from turnkeep.recording.call import SESSION_HEADER, read_call
from turnkeep.recording.recorder import Recorder, guarded
from turnkeep.recording.tap import Tap
from turnkeep.session.session import Location, open_store

if TYPE_CHECKING:
    from openai import AsyncOpenAI, OpenAI

Client = TypeVar("Client", "OpenAI", "AsyncOpenAI")
_LISTENER = "turnkeep.listener"


def record(client: Client, *, session: str | None = None, store: Location = None) -> Client:
    """Record every chat completion of this client, and of any that shares its connections, and return it.

    Calls are grouped into sessions by their history. With `session`, those of the returned client go to that one.
    """
    http = getattr(client, "_client", None)
    if not hasattr(http, "event_hooks") or not hasattr(client, "with_options"):
        raise InputError(f"`record` takes an OpenAI or AsyncOpenAI client, not {type(client).__name__}.")
    _Hooks.install(http, store)
    return client.with_options(default_headers={SESSION_HEADER: quote(session)}) if session else client


class _Hooks:
    def __init__(self, recorder: Recorder) -> None:
        self.recorder = recorder

    @classmethod
    def install(cls, http: Any, store: Location) -> None:
        """Once for each HTTP client, however often it is asked for."""
        opened = open_store(store)
        if hooks := vars(http).get(_LISTENER):
            if hooks.recorder.store is not opened:
                hooks.recorder = Recorder(opened, "client")
            return
        hooks = vars(http)[_LISTENER] = cls(Recorder(opened, "client"))
        for event, hook in (("request", hooks.on_request), ("response", hooks.on_response)):
            http.event_hooks[event].append(_awaitable(hook) if inspect.iscoroutinefunction(http.send) else hook)

    def on_request(self, request: Any) -> None:
        if request.method == "POST" and request.url.path.endswith("/chat/completions"):
            request.extensions[_LISTENER] = _Listener(self.recorder, request)
        request.headers.pop(SESSION_HEADER, None)

    def on_response(self, response: Any) -> None:
        if (listener := response.request.extensions.pop(_LISTENER, None)) and not response.has_redirect_location:
            listener.attach(response)


class _Listener:
    """The call is stored before its reader gets the end of the response, or when the reader closes it early."""

    def __init__(self, recorder: Recorder, request: Any) -> None:
        self._tap = Tap(request.url.netloc.decode())
        self._recorder, self._body, self._headers = recorder, request.content, request.headers.copy()
        self._time = datetime.now().astimezone()
        self._reading = self._stored = False

    def attach(self, response: Any) -> None:
        """Every way of reading or closing a response goes through one of these methods."""
        self._tap.open(response.status_code, response.headers.get("content-type", ""))
        wrappers: dict[str, Callable[..., Any]] = {
            "iter_bytes": self._read,
            "aiter_bytes": self._aread,
            "close": self._close,
            "aclose": self._aclose,
        }
        for name, wrapper in wrappers.items():
            setattr(response, name, functools.partial(wrapper, getattr(response, name)))

    def _read(self, read: Callable[..., Iterator[bytes]], *args: Any, **options: Any) -> Iterator[bytes]:
        try:
            self._reading = True
            for data in read(*args, **options):
                self._tap.add(data)
                if self._tap.at_end:
                    self._store()
                self._reading = False
                yield data
                self._reading = True
        finally:
            self._store()

    async def _aread(
        self, read: Callable[..., AsyncIterator[bytes]], *args: Any, **options: Any
    ) -> AsyncIterator[bytes]:
        try:
            self._reading = True
            async for data in read(*args, **options):
                self._tap.add(data)
                if self._tap.at_end:
                    await self._astore()
                self._reading = False
                yield data
                self._reading = True
        except asyncio.CancelledError:
            self._reading = False
            raise
        finally:
            await self._astore()

    def _close(self, close: Callable[[], None]) -> None:
        """A response also closes itself while it is being read, before its last bytes are decoded."""
        close()
        if not self._reading:
            self._store()

    async def _aclose(self, close: Callable[[], Awaitable[None]]) -> None:
        await close()
        if not self._reading:
            await self._astore()

    async def _astore(self) -> None:
        if not self._stored:
            await asyncio.to_thread(self._store)

    def _store(self) -> None:
        def store() -> None:
            call = read_call(self._body, self._headers, self._time)
            self._recorder.record(call, self._tap.outcome(call.keys))

        if not self._stored:
            self._stored, self._tap.abandoned = True, not self._reading
            guarded(store)


def _awaitable(hook: Callable[[Any], None]) -> Callable[[Any], Any]:
    async def call(argument: Any) -> None:
        hook(argument)

    return call
