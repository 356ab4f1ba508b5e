"""Connect your application: start the recording proxy, paste one line, and watch the sessions arrive."""

from functools import partial

import streamlit as st

from turnkeep.recording import SOURCES
from turnkeep.store import SessionInfo
from turnkeep.ui import safe, shell
from turnkeep.ui.library import listing, sessions
from turnkeep.ui.library.proxy_process import ProxyProcess, Running
from turnkeep.ui.shell import Workspace, dialogs

_LINES = {
    "Python": ("python", 'client = OpenAI(base_url="{}")'),
    "LangChain": ("python", 'llm = ChatOpenAI(base_url="{}")'),
    "JavaScript": ("javascript", 'const client = new OpenAI({{ baseURL: "{}" }})'),
    "Shell": ("bash", "export OPENAI_BASE_URL={}"),
}
_LISTED = 50


@st.cache_resource(show_spinner=False)
def _proxy() -> ProxyProcess:
    return ProxyProcess()


def show(work: Workspace) -> None:
    left, right = st.columns([3, 2])
    with left, st.container(gap="small"):
        with st.container(border=True, key="panel-proxy"):
            if running := _proxy().running:
                _status(running)
            else:
                _starter(work)
        with st.container(border=True, key="panel-line"):
            _line(running)
    with right, st.container(border=True, key="panel-arrivals", height="stretch"):
        _arrivals(work)


def _starter(work: Workspace) -> None:
    words = "It passes your application's calls on unchanged, and records them. Your key is forwarded and never stored."
    listing.note(words, "1. Start the proxy", key="connect-note")
    with st.container(horizontal=True, gap="xsmall", wrap=False):
        upstream = st.text_input(
            "Your provider's base URL", "https://api.openai.com/v1", key="connect-upstream", persist_state="session"
        )
        port = st.number_input("Port", 1024, 65535, 8787, width=110, key="connect-port", persist_state="session")
    with st.container(horizontal=True, vertical_alignment="center", horizontal_alignment="distribute"):
        manage = st.toggle(
            "Also manage the context",
            help="The engine builds each request, with the sidebar's settings as they are now.",
        )
        start = st.button("Start the proxy", type="primary", icon=":material/play_arrow:")
    if start:
        shell.guarded(_start)(work, upstream.strip(), port, manage)
    elif failure := _proxy().failure:
        st.error(safe.markdown(f"The proxy stopped. {failure}"), icon=":material/error:")


def _start(work: Workspace, upstream: str, port: int, manage: bool) -> None:
    with st.spinner("Starting"):
        _proxy().start(upstream, port, work.store.url, work.settings if manage else None)
    st.rerun()


def _status(running: Running) -> None:
    verb = "Managing and recording" if running.manages else "Recording"
    words = f"{verb} calls to {running.upstream} on port {running.port}. It stops when the dashboard does."
    listing.note(words, "1. The proxy is running", key="connect-note")
    st.button("Stop the proxy", icon=":material/stop:", on_click=_proxy().stop)


def _line(running: Running | None) -> None:
    words = "Nothing else changes." if running else "This line works once the proxy is running."
    listing.note(words, "2. Point your application at it", key="connect-line-note")
    client = st.segmented_control("Client", _LINES, default="Python", required=True, label_visibility="collapsed")
    language, line = _LINES[client]
    st.code(
        line.format((running or Running("", st.session_state["connect-port"], False)).base_url),
        language,
        wrap_lines=True,
    )


def _recorded(work: Workspace) -> list[SessionInfo]:
    return [info for source in SOURCES for info in work.store.sessions(source=source, limit=_LISTED)]


@st.fragment(run_every=2)
@shell.guarded
def _watch(work: Workspace, drawn: list[SessionInfo]) -> None:
    """It draws nothing itself, so that its timer cannot get in the way of a click."""
    if not dialogs.is_open() and (_recorded(work) != drawn or not _proxy().running):
        st.rerun()


def _arrivals(work: Workspace) -> None:
    infos = _recorded(work)
    rows = [sessions.row_of(info, work) for info in sorted(infos, key=lambda info: info.updated, reverse=True)]
    with st.container(gap="xsmall"):
        words = "The Debugger follows a session as its calls arrive. Split or merge them under Sessions."
        listing.note(words, "3. Open a recorded session", key="connect-arrivals-note")
        empty = "Waiting for the first call." if _proxy().running else "Nothing has been recorded yet."
        listing.choose(rows, "connect-sessions", empty=empty, on_open=partial(sessions.open_session, work))
        if _proxy().running:
            _watch(work, infos)
