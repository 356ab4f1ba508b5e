import gzip
import http.client
import json
import socket
import sqlite3
import threading
from urllib.parse import urlsplit

import httpx2
import pytest

from tests.support import servers
from tests.support.proxies import running_proxy, say
from tests.support.servers import Raw, Say, ScriptedServer, chunk, wait_for
from turnkeep import Session
from turnkeep.entries import Failure, Recorded
from turnkeep.errors import InputError
from turnkeep.proxy import serve
from turnkeep.proxy.completions import LARGEST_REQUEST_BYTES
from turnkeep.store import Store

KEY = "sk-test-0123456789abcdef"
HELLO = [{"role": "user", "content": "Hello"}]


class Rig:
    def __init__(self, upstream, url, path, http):
        self.upstream, self.url, self.path, self.http = upstream, url, path, http

    def post(self, name, answer, *, body=None, headers=None, **fields):
        """A request that is not yet sent, as a context manager."""
        self.upstream.script.append(answer)
        content = body or json.dumps({"model": "m", "messages": HELLO, **fields})
        headers = {"X-Turnkeep-Session": name, "Authorization": f"Bearer {KEY}", **(headers or {})}
        return self.http.stream("POST", f"{self.url}/chat/completions", content=content, headers=headers)

    def entries(self, name):
        store = Store.shared(self.path)
        wait_for(lambda: store.info(name))
        return Session.open(name, store=store).entries

    def raw(self, method, path, headers):
        connection = http.client.HTTPConnection(urlsplit(self.url).netloc, timeout=60)
        connection.request(method, path, headers=headers)
        with connection.getresponse() as response:
            return response.status, response.read().decode()


@pytest.fixture(scope="module")
def rig(tmp_path_factory):
    path = tmp_path_factory.mktemp("proxy") / "store.db"
    with (
        ScriptedServer() as upstream,
        running_proxy(upstream.url, path) as proxy,
        httpx2.Client(trust_env=False, timeout=120) as http,
    ):
        yield Rig(upstream, proxy.url, path, http)


ODD_REQUEST = '{ "x_new" : [1.50,1e3],\n"messages":[{"content":"caf\\u00e9 你好 \\ud83d","role":"user"}] }\r\n'.encode()
ODD_REPLY = b' {"choices":[{"finish_reason":"stop", "message":{"content":"\\u597d","x":1.0}}],"extra":{}}\n'
ODD_STREAM = [
    b": ping\r\n\r\n",
    b'data:{"choices":[{"delta":{"content":"\xe5\xa5',
    b'\xbd"},"finish_reason":"stop"}]}\r\n\r\ndata: [DO',
    b"NE]\r\n\r\n",
]
SSE = "text/event-stream"
ANSWERS = {
    "plain": Raw([ODD_REPLY]),
    "stream": Raw(ODD_STREAM, content_type=SSE),
    "gzip": Raw([gzip.compress(ODD_REPLY)], headers={"content-encoding": "gzip"}),
    "gzip-stream": Raw([gzip.compress(b"".join(ODD_STREAM))], content_type=SSE, headers={"content-encoding": "gzip"}),
}


@pytest.mark.parametrize("name", ANSWERS)
def test_recording_changes_no_byte_of_either_body(rig, name):
    with rig.post(name, ANSWERS[name], body=ODD_REQUEST) as response:
        assert b"".join(response.iter_raw()) == b"".join(ANSWERS[name].pieces)
    assert rig.upstream.seen[-1].body == ODD_REQUEST
    asked, _, reply = rig.entries(name)[-3:]
    assert (asked.text, reply.text) == ("café 你好 \ufffd", "好")


def test_headers_pass_both_ways_but_ours_and_cookies_go_no_further(rig):
    answer = Raw([ODD_REPLY], headers={"x-request-id": "r1", "set-cookie": "who=ann"})
    with rig.post("headers", answer, headers={"OpenAI-Project": "p", "Accept-Encoding": "br, gzip"}) as response:
        response.read()
    sent = rig.upstream.seen[-1].headers
    assert (response.headers["x-request-id"], sent["openai-project"]) == ("r1", "p")
    assert (sent["authorization"], sent["accept-encoding"]) == (f"Bearer {KEY}", "gzip")
    assert "x-turnkeep-session" not in sent
    rig.http.cookies.clear()
    say(rig.http, rig.url, HELLO)
    assert "cookie" not in rig.upstream.seen[-1].headers


def test_a_stream_arrives_while_the_upstream_is_still_writing(rig):
    hold = threading.Event()
    with rig.post("live", Say("One two", hold=hold), stream=True) as response:
        lines = response.iter_lines()
        assert "One" in next(lines)
        hold.set()
        assert "data: [DONE]" in list(lines)
    assert rig.entries("live")[-1].usage.prompt_tokens == 11


@pytest.mark.parametrize("stream", [False, True])
def test_tool_calls_are_recorded(rig, stream):
    with rig.post(f"tools-{stream}", Say(calls=[("a", '{"x": 1}'), ("b", "{}")]), stream=stream) as response:
        response.read()
    assert rig.entries(f"tools-{stream}")[-1].full_text == 'a({"x": 1})\nb({})'


@pytest.mark.parametrize("status", [307, 400, 401, 429, 500])
def test_errors_pass_unchanged_and_are_recorded_as_failures(rig, status):
    answer = servers.refuse(status, f"Wrong: {KEY}")
    answer.headers = {"location": f"{rig.upstream.url}/elsewhere"}
    with rig.post(f"error-{status}", answer) as response:
        assert (response.status_code, response.read()) == (status, answer.pieces[0])
    failure = rig.entries(f"error-{status}")[-1]
    assert str(status) in failure.cause
    assert KEY not in failure.cause
    assert rig.upstream.seen[-1].path == "/v1/chat/completions"


def test_a_cut_stream_is_cut_for_the_client_too(rig):
    with pytest.raises(httpx2.RemoteProtocolError), rig.post("cut", servers.cut_stream(cleanly=False)) as response:
        response.read()
    assert "broke off" in rig.entries("cut")[-1].cause


def test_a_client_that_leaves_keeps_the_reply_so_far(rig):
    with rig.post("left", Raw([chunk({"content": "So far"}), threading.Event()], content_type=SSE)) as response:
        next(response.iter_lines())
    reply = rig.entries("left")[-1]
    assert (reply.text, reply.finish_reason) == ("So far", "stopped")


@pytest.mark.parametrize("body", [b"not json", b"[]", b'{"messages": [7]}', b"[" * 100_000])
def test_a_request_that_cannot_be_recorded_still_passes(rig, body):
    with rig.post("unreadable", Raw([ODD_REPLY]), body=body) as response:
        assert response.read() == ODD_REPLY
    assert rig.upstream.seen[-1].body == body


@pytest.mark.parametrize("stream", [False, True])
def test_the_end_of_a_response_waits_for_the_store(rig, stream):
    locker = sqlite3.connect(rig.path, isolation_level=None)
    locker.execute("BEGIN IMMEDIATE")
    answer = Say("Stored first").raw({"stream": stream})
    whole = b"".join(answer.pieces)
    early, got = whole.removesuffix(b"data: [DONE]\n\n") if stream else whole[:-1], b""
    with rig.post(f"held-{stream}", answer) as response:
        pieces = response.iter_raw()
        while len(got) < len(early):
            got += next(pieces)
        assert got == early
        locker.close()
        assert got + next(pieces) == whole
        assert Store.shared(rig.path).info(f"held-{stream}").messages == 2


def test_a_store_that_refuses_the_write_does_not_break_the_call(rig):
    with sqlite3.connect(rig.path, isolation_level=None) as database:
        database.execute("CREATE TRIGGER no BEFORE INSERT ON turnkeep_entries BEGIN SELECT RAISE(FAIL, 'full'); END")
        try:
            assert say(rig.http, rig.url, HELLO, session="refused") == "You said: Hello"
        finally:
            database.execute("DROP TRIGGER no")
    assert Store.shared(rig.path).info("refused") is None


def test_no_key_reaches_the_store(rig):
    messages = [{"role": "user", "content": f"Is {KEY} valid?"}]
    with rig.post("secret", servers.echo, messages=messages, api_key="body-key-77", temperature=0.5) as response:
        assert KEY in response.read().decode()
    recorded = next(entry for entry in rig.entries("secret") if isinstance(entry, Recorded))
    assert (recorded.request["temperature"], recorded.source) == (0.5, "proxy")
    stored = b"".join(file.read_bytes() for file in rig.path.parent.iterdir())
    assert b"valid?" in stored
    assert KEY.encode() not in stored
    assert b"body-key-77" not in stored


def test_other_paths_pass_through(rig):
    rig.upstream.script.extend([Raw([b"models"]), Raw([b"vectors"], 201)])
    assert rig.http.get(f"{rig.url}/models/a%2Fb?limit=2&x=%20").content == b"models"
    assert rig.upstream.seen[-1].path == "/v1/models/a%2Fb?limit=2&x=%20"
    assert rig.http.post(f"{rig.url}/embeddings", content=b"\x00\xff").status_code == 201
    assert rig.upstream.seen[-1].body == b"\x00\xff"


@pytest.mark.parametrize(
    ("path", "headers", "status"),
    [
        ("/v1/models", {"Host": "shop.example"}, 403),
        ("/v1/models", {"Host": "127.0.0.1.shop.example:80"}, 403),
        ("/v1/models", {"Origin": "https://shop.example"}, 403),
        ("/v1/models", {"Origin": "null"}, 403),
        ("/v1/models", {"Sec-Fetch-Site": "cross-site"}, 403),
        ("/v1/../admin", {}, 400),
        ("/v1/%2e%2e/admin", {}, 400),
        ("/admin", {}, 404),
        ("/v1/chat/completions", {"Content-Length": str(LARGEST_REQUEST_BYTES + 1)}, 413),
    ],
)
def test_refusals_never_reach_the_upstream(rig, path, headers, status):
    before = len(rig.upstream.seen)
    got, text = rig.raw("POST", path, headers)
    assert (got, len(rig.upstream.seen)) == (status, before)
    assert json.loads(text)["error"]["message"].startswith("Turnkeep proxy: ")


def test_a_token_is_checked_and_not_forwarded_and_a_dead_upstream_is_named(tmp_path):
    token = {"X-Turnkeep-Token": "a-token-of-some-length"}
    upstream, env = ScriptedServer(), {"TURNKEEP_PROXY_TOKEN": token["X-Turnkeep-Token"]}
    with running_proxy(upstream.url, tmp_path / "s.db", env=env) as proxy, httpx2.Client(trust_env=False) as http:

        def post(headers):
            return http.post(f"{proxy.url}/chat/completions", json={"messages": HELLO}, headers=headers, timeout=120)

        upstream.script.append(Raw([ODD_REPLY], headers={"connection": "close"}))
        with upstream:
            assert [post(each).status_code for each in ({}, {"X-Turnkeep-Token": "no"}, token)] == [401, 401, 200]
        assert "x-turnkeep-token" not in upstream.seen[0].headers
        response = post(token | {"X-Turnkeep-Session": "dead"})
    assert response.status_code == 502
    assert "Cannot connect" in response.text
    assert isinstance(Session.open("dead", store=tmp_path / "s.db").entries[-1], Failure)


def test_it_does_not_start_off_loopback_without_a_token_or_on_a_port_in_use(rig, monkeypatch):
    monkeypatch.delenv("TURNKEEP_PROXY_TOKEN", raising=False)
    with socket.create_server(("127.0.0.1", 0)) as taken:
        with pytest.raises(InputError, match="needs a token"):
            serve(rig.upstream.url, taken.getsockname()[1], host="0.0.0.0")
        with pytest.raises(InputError, match="is in use"):
            serve(rig.upstream.url, taken.getsockname()[1])
    with pytest.raises(InputError, match="own port"):
        serve(rig.upstream.url, rig.upstream.server_port)
