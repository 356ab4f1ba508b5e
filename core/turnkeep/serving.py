"""What the dashboard's server does besides Streamlit: it warms up, opens a browser, and answers for previews.

A preview is HTML that a page fetches directly, which spares it the time of a rerun. Its address is a secret that
reaches only the tab that it is for, over Streamlit's socket, which checks the Host and Origin.
"""

import contextlib
import importlib
import secrets
import sys
import threading
import webbrowser
from collections.abc import AsyncIterator, Callable, Mapping
from typing import TypeAlias
from weakref import WeakValueDictionary

import streamlit as st
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Route

from turnkeep.errors import TurnkeepError

Preview: TypeAlias = Callable[[Mapping[str, str]], str]

_PATH = "/previews/{secret}"
_previews: WeakValueDictionary[str, Preview] = WeakValueDictionary()


def offer(preview: Preview) -> str:
    """An address that answers with `preview` of its query, for as long as the caller keeps `preview`."""
    secret = secrets.token_urlsafe()
    _previews[secret] = preview
    return _PATH.format(secret=secret)


def _answer(request: Request) -> Response:
    """With no answer the page asks for a rerun, which shows what is wrong."""
    with contextlib.suppress(LookupError, ValueError, TurnkeepError):
        html = _previews[request.path_params["secret"]](request.query_params)
        # Streamlit would otherwise compress it, which takes longer than sending it over loopback.
        return PlainTextResponse(html, headers={"Cache-Control": "no-store", "Content-Encoding": "identity"})
    return Response(status_code=404)


ROUTES = [Route(_PATH, _answer)]


@contextlib.asynccontextmanager
async def lifespan(_: st.App) -> AsyncIterator[None]:
    """The first page gets ready while the browser loads."""
    sys.setswitchinterval(0.001)  # A replay on one thread must not hold up what another is sending.
    threading.Thread(target=lambda: importlib.import_module("turnkeep.ui.shell").warm_up(), daemon=True).start()
    if not st.get_option("server.headless"):
        address = f"http://127.0.0.1:{st.get_option('server.port')}"
        threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
    yield
