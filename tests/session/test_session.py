import asyncio
import copy
import logging
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime

import pytest
from langchain_core.messages import AIMessage, AIMessageChunk, HumanMessage, ToolMessage

from tests.support.chats import prompt, said, shown, small_talk
from tests.support.generated import TOOL
from tests.support.stores import SMALL, ScriptedWriter, converse, texts
from turnkeep import Document, Session, Settings, Store, StreamedReply
from turnkeep.entries import Command, Failure, Recorded
from turnkeep.errors import BudgetError, ConflictError, InputError, ModelError
from turnkeep.logs.limits import MESSAGE_CHARACTERS
from turnkeep.messages import Message, ToolCall, Usage

CALLS = Message("assistant", calls=(ToolCall("a", "look_up", "{}"), ToolCall("b", "look_up", "{}")))


@pytest.fixture(params=[None, False], ids=["stored", "in memory"])
def session(request):
    return Session(SMALL, system="Be brief.", store=request.param)


def logged(session, kind):
    return [entry for entry in session.entries if isinstance(entry, kind)]


def test_a_session_is_stored_where_the_dashboard_looks_unless_told_not_to(home):
    Session(SMALL, store=False).prepare("Not kept")
    assert not home.exists()
    Session(SMALL).prepare("Kept")
    assert [info.title for info in Store().sessions()] == ["Kept"]


def test_a_reopened_session_goes_on_as_if_it_had_stayed_open(store):
    chat = said("My name is Ana.", time=datetime(2026, 1, 5).astimezone())
    chat += small_talk(30, time=chat[0].time) + said("What is my name?", time=chat[0].time)
    expected, id = converse(Session(SMALL, store=False), chat), Session(SMALL, store=store).id
    pieces = [converse(Session.open(id, store=store), chat[start : start + 16]) for start in range(0, len(chat), 16)]
    assert [request for piece in pieces for request in piece] == expected


def test_repeating_an_unanswered_prepare_retries_it(session):
    first = session.prepare("Hello")
    session.fail("Timed out.")
    assert session.prepare("Hello").request == session.prepare().request == first.request
    session.record("Hi")
    assert session.prepare("Hello").trace.turn == 2
    assert texts(session) == ["Hello", "Hi", "Hello"]


def test_a_prepare_that_cannot_fit_keeps_the_message_and_its_cause(session):
    session.configure(system="A very long prompt. " * 500)
    with pytest.raises(BudgetError) as caught:
        session.prepare("Hello")
    kept = Session.open(session.id) if session.store else session
    assert texts(kept) == ["Hello"] and kept.entries[-1] == Failure(str(caught.value))
    session.configure(Settings(window=8000, embedder="none"))
    assert session.prepare("Hello").trace.turn == 1


def test_what_the_caller_does_to_a_request_changes_no_record(session):
    session.configure(tools=[TOOL])
    turn = session.prepare("Hello")
    sent = copy.deepcopy(turn.request)
    turn.request["messages"][0]["content"] = turn.request["tools"][0]["function"]["name"] = "changed"
    turn.request["messages"].append({"role": "assistant", "content": "added"})
    assert logged(session, Recorded) == [Recorded(sent)]
    assert session.prepare().request == sent


def test_a_tool_loop_takes_results_one_by_one_or_together(session):
    session.prepare("Look both up")
    session.record(CALLS)
    session.add_result("a", "first")
    with pytest.raises(InputError, match="No tool call 'a' is waiting"):
        session.add_result("a", "again")
    results = [{"role": "tool", "tool_call_id": "b", "content": "second"}]
    turn = session.prepare(results)
    assert [message["role"] for message in turn.request["messages"]] == ["system", "user", "assistant", "tool", "tool"]
    assert (turn.trace.mode, session.prepare(results).request) == ("tool", turn.request)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda session: session.prepare(), "nothing to answer"),
        (lambda session: session.prepare(" \n"), "empty"),
        (lambda session: session.prepare(7), "not int"),
        (lambda session: session.prepare({"content": "Hi"}), "role"),
        (lambda session: session.prepare("x" * (MESSAGE_CHARACTERS + 1)), "limit"),
        (lambda session: session.record("Unasked"), "Call `prepare` first"),
        (lambda session: session.record({"role": "user", "content": "Hi"}), "Give it to `prepare`"),
        (lambda session: session.pin(3), "no message 3"),
        (lambda session: session.set_mode("loud"), "not one of"),
        (lambda session: session.configure({"window": 5}), "Settings object"),
        (lambda session: session.configure(tools=[{"name": "x"}]), "Tool 1 is not in OpenAI chat form"),
        (lambda session: session.fork(4), "no turn 4"),
        (lambda session: session.fork(edit={0: "x"}), "no message 0"),
    ],
)
def test_a_mistaken_call_is_explained_and_changes_nothing(session, call, message):
    before = list(session.entries)
    with pytest.raises(InputError, match=message):
        call(session)
    assert session.entries == before


def test_a_cut_stream_is_not_recorded(session):
    session.prepare("Hello")
    reply = StreamedReply()
    reply.add({"choices": [{"delta": {"content": "Half a"}}]})
    with pytest.raises(ModelError, match="ended before"):
        session.record(reply)
    reply.add({"choices": [{"delta": {"content": " reply"}, "finish_reason": "stop"}]})
    assert session.record(reply).text == "Half a reply"
    assert session.messages[-1].latency_seconds >= 0 and session.messages[-1].time.tzinfo


def test_langchain_messages_keep_their_calls_usage_and_errors(session):
    session.prepare(HumanMessage("Look it up", name="ana"))
    used = {"input_tokens": 9, "output_tokens": 2, "total_tokens": 11, "input_token_details": {"cache_read": 4}}
    session.record(AIMessage("", tool_calls=[{"id": "a", "name": "look_up", "args": {"n": 1}}], usage_metadata=used))
    session.prepare(ToolMessage("No such row", tool_call_id="a", status="error"))
    session.record(AIMessageChunk("There is ") + AIMessageChunk("none.", response_metadata={"finish_reason": "stop"}))
    asked, called, result, answer = session.messages
    assert (asked.name, called.calls, called.usage) == ("ana", (ToolCall("a", "look_up", '{"n": 1}'),), Usage(9, 2, 4))
    assert (result.failed, answer.text, answer.finish_reason) == (True, "There is none.", "stop")


def test_a_failure_keeps_no_word_of_another_librarys_error(session):
    session.prepare("Hello")
    error = RuntimeError("Incorrect API key provided: sk-secret")
    error.status_code = 401
    session.fail(error)
    assert session.entries[-1] == Failure("RuntimeError (HTTP 401)")


def test_a_request_refused_as_too_long_is_rebuilt_smaller(session):
    converse(session, small_talk(12))
    first = session.prepare("And now?")
    session.fail("Too long.", too_long=True)
    assert session.prepare().trace.budget.total < 0.7 * first.trace.budget.total


def test_configure_logs_only_what_changes(session):
    before = session.version
    session.configure(SMALL, system="Be brief.")
    assert session.version == before
    session.configure(system="Be brief.", shared=["We close at six."], examples=said("Ping", "Pong"))
    assert session.entries[-1].system is None
    assert all(words in prompt(session.prepare("Hello")) for words in ("Be brief.", "We close at six.", "Pong"))


def test_commands_reach_the_next_request(session):
    converse(session, small_talk(30))
    session.pin(0)
    session.remember("The customer's code is K7.", expires=datetime(2999, 1, 1))
    session.set_stage("checkout", "Take the payment.")
    session.note("The till is offline.", tag="status")
    turn = session.prepare("Go on")
    assert 0 in shown(turn.trace) and turn.trace.stage == "checkout"
    assert all(words in prompt(turn) for words in ("K7", "Take the payment.", "status: The till is offline."))
    session.record("Done.")
    session.forget("The customer's code is K7.")
    session.set_class(-1, "A")
    text = prompt(session.prepare("And then"))
    assert "K7" not in text and "offline" not in text
    assert session.engine.replay(SMALL).classify(61) == ("A", "set by the user")


def test_switches_can_be_made_and_undone(session):
    def window():
        return [slot.message for exchange in session.engine.replay(SMALL).upcoming().window for slot in exchange.slots]

    converse(session, small_talk(3))
    for leave, come_back in ((session.change_topic, session.go_back), (session.start_over, session.undo)):
        leave()
        assert window() == []
        come_back()
        assert window()[:4] == [0, 1, 2, 3]
    session.set_mode("plain")
    assert shown(session.prepare("Alone").trace) == [6]


def test_a_bad_citation_is_logged_as_drift(session):
    session.configure(documents=[Document("manual.md", "The frame is made of steel.")])
    converse(session, said("What is the frame made of?", "Steel [1]."))
    assert logged(session, Command) == []
    converse(session, said("Is the frame steel?", "Yes [9]."))
    assert logged(session, Command) == [Command("drift")]


def test_a_model_classes_each_message_once_and_never_over_the_user(session):
    session.configure(SMALL.change({"classifier": "model"}))
    session.writer = writer = ScriptedWriter()
    converse(session, said("Nice weather"))
    session.set_class(1, "C")
    session.prepare("Very nice")
    session.prepare("Very nice")
    assert [(c.message, c.text, c.label) for c in logged(session, Command)] == [
        (0, "A", "model"),
        (1, "C", ""),
        (2, "A", "model"),
    ]
    assert writer.calls == 2 and session.engine.replay(session.settings).classify(0) == ("A", "set by the model")


def test_each_turn_logs_its_numbers_and_no_text(session, caplog):
    with caplog.at_level(logging.INFO, "turnkeep.turns"):
        converse(session, said("The frame costs $450.") + small_talk(25))
    numbers = [record.turnkeep for record in caplog.records]
    assert [each["turn"] for each in numbers] == list(range(1, 27))
    assert all(each["session"] == session.id and sum(each["tokens"].values()) == each["total"] for each in numbers)
    assert {each["compressed"] for each in numbers} == {True, False} and "switched" in numbers[0]
    assert "turn=26" in caplog.text and "frame" not in repr([vars(record) for record in caplog.records])


def test_nothing_of_one_session_reaches_another(store):
    first, second = Session(SMALL, store=store), Session(SMALL, store=store)
    converse(first, said("My locker code is 7741.") + small_talk(30))
    converse(second, small_talk(31))
    assert "7741" in prompt(first.prepare("What is my locker code?"))
    assert "7741" not in prompt(second.prepare("What is my locker code?"))


def test_threads_on_one_session_never_cross_a_reply(session):
    def ask(n):
        turn = session.prepare(f"ask {n}")
        try:
            return session.record(f"reply {n}", turn).text
        except ConflictError:
            return None

    with ThreadPoolExecutor(8) as pool:
        replies = set(filter(None, pool.map(ask, range(60))))
    stored = texts(Session.open(session.id) if session.store else session)
    assert replies and sorted(stored) == sorted([*replies, *(f"ask {n}" for n in range(60))])
    assert all(stored[stored.index(reply) - 1] == reply.replace("reply", "ask") for reply in replies)


def test_asyncio_runs_many_sessions_at_once(store):
    async def chat(name):
        session = await asyncio.to_thread(Session, SMALL, store=store)
        turn = await asyncio.to_thread(session.prepare, name)
        await asyncio.to_thread(session.record, f"Hello {name}", turn)
        return texts(Session.open(session.id, store=store))

    async def main():
        return await asyncio.gather(*map(chat, "abcdef"))

    assert asyncio.run(main()) == [[name, f"Hello {name}"] for name in "abcdef"]


def test_a_second_tab_that_has_not_seen_a_write_is_refused(session):
    seen = session.version
    session.pin(session.prepare("Hello").trace.message)
    with pytest.raises(ConflictError, match=f"not {seen}"):
        session.append(Message("user", "Stale"), version=seen)
