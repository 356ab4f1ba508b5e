import threading

import pytest

from tests.support import servers
from tests.support.servers import Say, ScriptedServer, wait_for
from turnkeep import Session, Settings, chat
from turnkeep.entries import Command, Document, Recorded
from turnkeep.errors import ConflictError, InputError
from turnkeep.messages import Message
from turnkeep.models import Endpoint, LocalModel

PLAIN = Settings(embedder="none", window=2000)
MANUAL = Document("manual", "The kettle holds 1.7 litres of water.")


@pytest.fixture
def server():
    with ScriptedServer() as server:
        yield server


def send(session, server, text, *script, **options):
    server.script.extend(script)
    return chat.Reply(session, Endpoint(server.url, "big"), text, **options).wait()


def texts(session):
    return [message.full_text for message in Session.open(session.id).messages]


def commands(session):
    return [entry.kind for entry in session.entries if isinstance(entry, Command)]


def test_a_turn_is_stored_with_the_drafts_settings_and_the_reserve_as_its_limit(server):
    session, draft = Session(PLAIN), PLAIN.change({"reserve": 0.1})
    reply = send(session, server, "Hi", "Hello there", settings=draft)
    assert (reply.state, reply.text, texts(session)) == ("done", "Hello there", ["Hi", "Hello there"])
    assert (session.settings, server.seen[0].json["max_tokens"]) == (draft, 200)
    assert server.seen[0].json["messages"] == reply.turn.request["messages"]


def test_a_stop_keeps_the_reply_so_far(server):
    session = Session(PLAIN)
    server.script.append(Say("One two", hold=threading.Event()))
    reply = chat.Reply(session, Endpoint(server.url, "m"), "Count")
    assert texts(session) == ["Count"]
    wait_for(lambda: reply.text)
    assert (chat.active(session.id), reply.state, reply.turn.trace.turn) == (reply, "streaming", 1)
    with pytest.raises(ConflictError, match="already being written"):
        chat.Reply(session, None, "From a second tab")
    reply.stop()
    assert (reply.wait().state, texts(session)) == ("stopped", ["Count", "One"])
    assert (chat.active(session.id), chat.latest(session.id)) == (None, reply)


def test_a_stop_before_any_text_leaves_the_turn_to_retry(server):
    session = Session(PLAIN)
    server.script.append(servers.silence())
    reply = chat.Reply(session, Endpoint(server.url, "m"), "Hi")
    wait_for(lambda: server.seen)
    reply.stop()
    assert (reply.wait().state, session.unanswered) == ("stopped", True)
    assert "Stopped" in chat.failure(session)


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ([servers.refuse(401)], "refused the key"),
        ([servers.refuse(429)], "limiting"),
        ([servers.refuse(500)], "failed"),
        ([servers.cut_stream()], "broke off"),
        ([servers.web_page()], "web page"),
        ([servers.too_long(), servers.too_long()], "too long"),
        ([Say("", finish_reason="length")], "reply reserve"),
    ],
)
def test_a_failure_keeps_the_message_and_the_request_and_can_be_retried(server, script, cause):
    session = Session(PLAIN)
    reply = send(session, server, "Hi", *script)
    assert (reply.state, reply.turn.trace.turn, texts(session)) == ("failed", 1, ["Hi"])
    assert cause in reply.error == chat.failure(Session.open(session.id))
    assert send(session, server, None, "Hello").state == "done"
    assert (texts(session), chat.failure(session)) == (["Hi", "Hello"], None)


def test_a_model_that_cannot_be_had_keeps_the_message(tmp_path):
    session = Session(PLAIN)
    reply = chat.Reply(session, LocalModel(str(tmp_path / "absent")), "Hi").wait()
    assert (reply.state, texts(session)) == ("failed", ["Hi"])
    assert "neither a folder" in reply.error


def test_a_context_length_error_forces_a_smaller_request(server):
    session = Session(PLAIN)
    session.append(*(Message(("user", "assistant")[n % 2], f"Walk {n} is calm and green. " * 3) for n in range(40)))
    reply = send(session, server, "Go on", servers.too_long(), "Fine")
    assert (reply.state, commands(session)) == ("done", ["overflow"])
    assert len(server.seen[1].body) < len(server.seen[0].body)


def test_context_only_builds_the_request_and_claims_none_was_sent():
    session = Session(PLAIN)
    reply = chat.Reply(session, None, "Hi").wait()
    assert (reply.state, reply.turn.request["messages"][-1]["content"]) == ("done", "Hi")
    assert not any(isinstance(entry, Recorded) for entry in session.entries)


@pytest.mark.parametrize("text", [None, " "])
def test_there_must_be_something_to_answer(text):
    with pytest.raises(InputError):
        chat.Reply(Session(PLAIN, store=False), None, text)


def test_demo_tools_run_in_a_loop(server):
    session = Session(PLAIN)
    chat.set_demo_tools(session, True)
    calls = [("calculator", '{"expression": "6 * 7"}'), ("look_up", '{"query": "FH-20417"}')]
    reply = send(session, server, "Go", Say(calls=calls), "Done")
    assert (reply.state, reply.turn.trace.mode) == ("done", "tool")
    assert (texts(session)[2], "Imogen" in texts(session)[3], texts(session)[4]) == ("42", True, "Done")


def test_a_tool_loop_has_an_end(server):
    session, server.default = Session(PLAIN, store=False), Say(calls=[("calculator", '{"expression": "1"}')])
    chat.set_demo_tools(session, True)
    assert "without answering" in send(session, server, "Go").error


def test_the_sessions_own_tool_waits_for_its_result(server):
    session = Session(PLAIN, tools=[{"type": "function", "function": {"name": "calculator"}}])
    chat.set_demo_tools(session, True)
    send(session, server, "Go", Say(calls=[("calculator", "{}")]))
    (call,) = chat.unanswered_calls(session)
    session.add_result(call.id, "Mine")
    assert send(session, server, None).text == "You said: Mine"
    chat.set_demo_tools(session, False)
    assert not chat.demo_tools_on(session)
    assert len(session.prepare("Again").request["tools"]) == 1


@pytest.mark.parametrize("call", [("calculator", '{"expression": '), ("calculator", "[]"), ("invented", "{}")])
def test_a_malformed_call_rolls_back(server, call):
    session = Session(PLAIN)
    chat.set_demo_tools(session, True)
    assert send(session, server, "Go", Say(calls=[call])).state == "failed"
    assert (commands(session), texts(session), len(server.seen)) == (["rollback"], ["Go"], 1)


def test_a_call_can_be_added_by_hand(server):
    session = Session(PLAIN)
    chat.Reply(session, None, "What is in stock?").wait()
    chat.add_call(session, "look_up", chat.EXAMPLE_ARGUMENTS["look_up"])
    chat.add_call(session, "weather", "", "Sunny")
    with pytest.raises(InputError, match="not a JSON object"):
        chat.add_call(session, "calculator", "1 + 1")
    assert send(session, server, None).turn.trace.budget.used["scratch"] > 0
    assert "Ridgeline" in texts(session)[2]


@pytest.mark.parametrize(
    ("setting", "script", "kept", "drifts"),
    [
        ("flag", ["1.7 litres [1]"], ["1.7 litres [1]"], 0),
        ("flag", ["2 litres [9]"], ["2 litres [9]"], 1),
        ("retry", ["2 litres", "1.7 litres [1]"], ["1.7 litres [1]"], 1),
        ("retry", ["2 litres", "3 litres"], ["3 litres"], 2),
        ("block", ["2 litres [9]"], [], 1),
        ("block", ["1.7 litres [1]"], ["1.7 litres [1]"], 0),
    ],
)
def test_bad_citations_follow_the_setting(server, setting, script, kept, drifts):
    session = Session(PLAIN.change({"bad_citation": setting}), documents=[MANUAL])
    reply = send(session, server, "How much water does the kettle hold?", *script)
    assert (texts(session)[1:], commands(session).count("drift"), len(server.seen)) == (kept, drifts, len(script))
    assert reply.text == "".join(kept)


def test_classes_are_written_by_the_summary_model(server):
    server.default = lambda request: Say(calls=[("x", '{"class": "A"}')]) if request["model"] == "small" else "Hello"
    session = Session(PLAIN.change({"classifier": "model", "summary_model": "small"}))
    assert send(session, server, "The weather is mild").text == "Hello"
    assert [seen.json["model"] for seen in server.seen] == ["small", "big"]
    assert session.engine.replay(session.settings).classify(0)[0] == "A"


def test_asking_under_several_settings_changes_nothing(server):
    session = Session(PLAIN)
    send(session, server, "My seat is 14C.")
    server.default, before = lambda request: f"Knows {'14C' in str(request)}", session.version
    runs = {"chat": PLAIN, "plain": PLAIN.change({"mode": "plain", "memory": False}), "failing": PLAIN}
    server.script.extend([server.default, server.default, servers.refuse(500)])
    answers = chat.ask_each(session, Endpoint(server.url, "m"), "Which seat?", runs).wait().answers
    assert [answer.text for answer in answers.values()] == ["Knows True", "Knows False", ""]
    assert "500" in answers["failing"].error
    assert (Session.open(session.id).version, len(session.engine.transcript.messages)) == (before, 2)
