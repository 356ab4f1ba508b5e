import threading
import traceback

import pytest

from tests.support import servers
from tests.support.servers import Raw, Say, ScriptedServer, chunk, event, free_port, refuse
from turnkeep.errors import InputError, ModelError
from turnkeep.models import ContextLengthError, Endpoint, LocalModel, key_variable
from turnkeep.settings import Settings

KEY = "secret-key-0123456789"
MESSAGES = [{"role": "user", "content": "Hi"}]
TOOL = {"type": "function", "function": {"name": "grade", "parameters": {"type": "object"}}}
SSE = "text/event-stream"


@pytest.fixture(autouse=True)
def nothing_learnt(monkeypatch):
    """A later test's server may get the same port."""
    monkeypatch.setattr("turnkeep.models.endpoint._refused", {})


def ask(server, key=KEY, timeout=120, **options):
    return Endpoint(server.url, "m", key, timeout=timeout).complete({"messages": MESSAGES}, max_tokens=9, **options)


def write(server, **options):
    return Endpoint(server.url, "m", KEY).write(MESSAGES, max_tokens=9, temperature=0.1, **options)


def test_a_reply_streams_with_its_usage_and_calls():
    pieces = []
    with ScriptedServer(Say("One two", calls=[("f", "{}")])) as server:
        reply = ask(server, on_text=pieces.append)
    assert (pieces, reply.full_text, reply.usage.prompt_tokens) == (["One", " two"], "One two\nf({})", 11)


def test_a_server_that_does_not_stream_is_understood():
    with ScriptedServer(Say("Whole").raw({})) as server:
        assert ask(server).text == "Whole"


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (refuse(401, f"Incorrect key {KEY[:8]}***"), "refused the key"),
        (refuse(404, "No model m"), "no such model.*No model m"),
        (refuse(429, f"Slow down, {KEY}"), "limiting requests.*Slow down"),
        (refuse(500, "Out of memory"), r"failed \(500\).*Out of memory"),
        (Raw([b"<html>Bad gateway</html>"], 502, "text/html"), r"failed \(502\)\.$"),
        (Raw([], 307, headers={"location": "/v1/other"}), "redirects"),
        (servers.cut_stream(), "broke off"),
        (servers.cut_stream(cleanly=False), "broke off"),
        (servers.web_page(), "web page"),
        (Raw([b"data: {oops\n\n"], content_type=SSE), "not valid JSON"),
        (Raw([b"<html>"]), "not valid JSON"),
        (Raw([event([1]), event({"choices": [None]})], content_type=SSE), "broke off"),
        (Raw([chunk({"content": "a"}), event({"error": {"message": f"Busy {KEY}"}})], content_type=SSE), "Busy"),
        (refuse(200, "No credit"), "No credit"),
    ],
)
def test_each_fault_names_its_cause_and_no_key(answer, cause):
    with ScriptedServer(answer) as server, pytest.raises(ModelError, match=cause) as raised:
        ask(server)
    assert KEY[:8] not in "".join(traceback.format_exception(raised.value))
    assert len(server.seen) == 1


def test_a_timeout_and_a_server_that_is_not_there():
    with ScriptedServer(servers.silence()) as server, pytest.raises(ModelError, match="timed out"):
        ask(server, timeout=0.2)
    with pytest.raises(ModelError, match="Cannot connect"):
        ask(server)


@pytest.mark.parametrize(
    "message",
    [
        "This model's maximum context length is 8192 tokens. Reduce the messages or max_tokens.",
        "the request exceeds the available context size, try increasing it",
        "prompt is too long: 210000 tokens > 200000 maximum",
    ],
)
def test_context_length_errors_are_told_apart(message):
    with ScriptedServer(refuse(400, message)) as server, pytest.raises(ContextLengthError):
        ask(server)


@pytest.mark.parametrize("taken", ["max_tokens", "max_completion_tokens"])
@pytest.mark.parametrize("says", ["Unsupported parameter: {}", "Invalid request"])
def test_an_endpoint_that_takes_only_one_limit_serves_chat_and_summary(taken, says):
    def answer(request):
        other = {"max_tokens", "max_completion_tokens"}.difference([taken]).pop()
        return refuse(400, says.format(other)) if other in request else f"Limit {request[taken]}"

    with ScriptedServer(default=answer) as server:
        assert ask(server).text == "Limit 9"
        asked = len(server.seen)
        assert write(server) == "Limit 9"
    assert len(server.seen) == asked + 1


def test_a_server_that_changes_which_limit_it_takes_is_followed():
    with ScriptedServer(refuse(400, "No max_tokens"), "A", refuse(400, "No max_completion_tokens"), "B") as server:
        assert [ask(server).text, ask(server).text] == ["A", "B"]
    assert "max_tokens" in server.seen[-1].json


def test_other_fields_that_a_server_refuses_are_left_out():
    def answer(request):
        field = next((name for name in ("stream_options", "temperature", "tool_choice") if name in request), None)
        return refuse(422, f"Extra input: {field}") if field else Say(calls=[("grade", '{"class": "A"}')])

    with ScriptedServer(default=answer) as server:
        assert write(server, tool=TOOL) == '{"class": "A"}'


def test_an_unrelated_refusal_keeps_its_own_words():
    with ScriptedServer(refuse(400, "Bad image"), refuse(400, "Unknown max_completion_tokens")) as server:
        with pytest.raises(ModelError, match="Bad image"):
            ask(server)
        ask(server)
    assert "max_tokens" in server.seen[-1].json


@pytest.mark.parametrize(("answer", "cause"), [(Say('{"a', finish_reason="length"), "cut off"), (Say(" "), "empty")])
def test_a_writer_refuses_a_cut_or_empty_answer(answer, cause):
    with ScriptedServer(answer) as server, pytest.raises(ModelError, match=cause):
        write(server)


def test_a_stop_does_not_wait_for_a_silent_server():
    stop = threading.Event()
    with ScriptedServer(Say("One two", hold=threading.Event())) as server:
        reply = ask(server, stop=stop, on_text=lambda _: stop.set())
    assert (reply.text, reply.finish_reason) == ("One", "stopped")


def test_half_an_emoji_is_sent_as_text():
    with ScriptedServer() as server:
        reply = Endpoint(server.url, "m").complete({"messages": [{"role": "user", "content": "\ud83d"}]}, max_tokens=9)
    assert reply.text == "You said: \ufffd"


def test_openai_variables_go_only_to_the_server_that_they_are_for(monkeypatch):
    monkeypatch.delenv("OPENAI_BASE_URL", raising=False)
    for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
        monkeypatch.setenv(f"OPENAI_{name}", f"private-{name}")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Gateway: private")
    assert key_variable("https://api.openai.com/v1") == "OPENAI_API_KEY"
    assert key_variable("http://api.openai.com/v1") is key_variable("https://api.openai.com.example/v1") is None
    with ScriptedServer() as server:
        ask(server, key=None)
        monkeypatch.setenv("TURNKEEP_API_KEY", "ours")
        ask(server, key=None)
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        ask(server, key=None)
    keys = [seen.headers.get("authorization") for seen in server.seen]
    assert keys == [None, "Bearer ours", "Bearer private-API_KEY"]
    assert "private" not in str([seen.headers for seen in server.seen[:2]])


@pytest.mark.parametrize(
    "url", ["", KEY, "localhost:8000", f"http://me:{KEY}@host/v1", f"http://h/v1?key={KEY}", "http://h:x"]
)
def test_a_bad_url_is_refused_without_being_repeated(url):
    with pytest.raises(InputError, match="base URL") as raised:
        Endpoint(url, "m")
    assert KEY not in str(raised.value)


def test_a_pasted_url_and_key_are_tidied():
    with ScriptedServer() as server:
        Endpoint(f" {server.url}/chat/completions/ ", " m", f"{KEY}\n").write(MESSAGES, max_tokens=9, temperature=0)
    assert (server.seen[0].path, server.seen[0].headers["authorization"]) == ("/v1/chat/completions", f"Bearer {KEY}")
    with pytest.raises(InputError, match="Paste it again"):
        Endpoint(server.url, "m", "密钥")


def test_the_local_models_tokenizer_does_not_follow_a_session_to_an_endpoint():
    endpoint = Endpoint(f"http://127.0.0.1:{free_port()}/v1", "m")
    assert endpoint.fit(Settings(tokenizer=LocalModel().name)) == Settings()
    assert endpoint.fit(Settings(tokenizer="cl100k_base")).tokenizer == "cl100k_base"
