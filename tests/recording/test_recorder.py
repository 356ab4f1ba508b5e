import json
from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from turnkeep import Session
from turnkeep.entries import Command, Failure, Recorded
from turnkeep.errors import InputError
from turnkeep.messages import Message
from turnkeep.recording import Recorder, merge, split
from turnkeep.recording.call import read_call
from turnkeep.store import Store


@pytest.fixture
def recorder():
    with Store() as store:
        yield Recorder(store, "proxy")


def call(recorder, *texts, reply, name="", system="Be brief.", **fields):
    """Texts alternate, and end with the user's. A `reply` of None is a failure."""
    roles = [("user", "assistant")[(len(texts) - 1 - at) % 2] for at in range(len(texts))]
    messages = [{"role": role, "content": text} for role, text in [("system", system), *zip(roles, texts, strict=True)]]
    body = json.dumps({"messages": messages, **fields}).encode()
    outcome = Failure("It failed.") if reply is None else Message("assistant", reply)
    return recorder.record(read_call(body, {"X-Turnkeep-Session": name}, datetime.now(UTC)), outcome)


def said(session):
    return [message.text for message in session.messages if message.role != "system"]


def everything(recorder):
    return sorted(said(Session.open(info.id, store=recorder.store)) for info in recorder.store.sessions())


@settings(max_examples=15)
@given(st.lists(st.integers(0, 2), min_size=1, max_size=14), st.sampled_from([3, 4, 5, 9, 99]))
def test_interleaved_clients_that_trim_each_keep_their_session(tmp_path_factory, order, keep):
    with Store(tmp_path_factory.mktemp("store") / "s.db") as store:
        recorders, talks = [Recorder(store, "proxy"), Recorder(store, "proxy")], {}
        for step, who in enumerate(order):
            talk = talks.setdefault(who, [])
            talk.append(f"Person {who} asks question {step}" if talk else "Hi")
            call(recorders[step % 2], *talk[-keep:], reply="OK")
            talk.append("OK")
        assert everything(recorders[0]) == sorted(talks.values())


def test_a_shared_greeting_or_example_joins_nobody(recorder):
    for question in ("Ann here", "Bob here"):
        call(recorder, "Example", "Example answer", question, reply="OK")
    assert len(everything(recorder)) == 2


def test_a_conversation_that_only_ends_like_another_is_its_own(recorder):
    call(recorder, "I am Ann", reply="OK")
    call(recorder, "I am Ann", "OK", "Go on", reply="OK")
    call(recorder, "I am Bob", "OK", "Go on", "OK", "Bob's secret", reply="OK")
    assert [talk[0] for talk in everything(recorder)] == ["I am Ann", "I am Bob"]


def test_an_injected_summary_does_not_start_a_new_session(recorder):
    answer = "The ferry leaves at 09:40 from the north pier, and takes about two hours."
    first = call(recorder, "When is the ferry?", reply=answer)
    second = call(recorder, "Summary: they asked about boats.", answer, "And back?", reply="At five.")
    assert (second.id, said(second)) == (first.id, ["When is the ferry?", answer, "And back?", "At five."])


def test_a_reply_that_the_client_rewrote_still_continues(recorder):
    first = call(recorder, "Sum 2 and 3", reply="<think>easy</think>5")
    assert call(recorder, "Sum 2 and 3", "5", "Double it", reply="10").id == first.id


def test_the_user_field_keeps_people_apart(recorder):
    ann = call(recorder, "Hi", reply="Hello", user="ann")
    call(recorder, "Hi", reply="Hello", user="bob")
    assert call(recorder, "Hi", "Hello", "More", reply="OK", user="ann").id == ann.id


def test_retries_are_attempts_at_one_turn(recorder):
    for texts, reply in [(["Hi"], None), (["Hi"], "A"), (["Hi", "A", "More"], None), (["Hi", "A", "More"], "B")]:
        session = call(recorder, *texts, reply=reply)
    assert everything(recorder) == [["Hi", "A", "More", "B"]]
    assert sum(isinstance(entry, Recorded) for entry in session.entries) == 4


def test_someone_elses_failed_message_does_not_enter_a_session(recorder):
    for _ in range(2):
        call(recorder, "Hi", reply="A")
    call(recorder, "Hi", "A", "Ann's words", reply=None)
    assert said(call(recorder, "Hi", "A", "Bob's words", reply="B")) == ["Hi", "A", "Bob's words", "B"]


@pytest.mark.parametrize("again", ["More", "Edited"])
def test_going_back_forks_with_the_earlier_requests(recorder, again):
    call(recorder, "Hi", reply="A")
    first = call(recorder, "Hi", "A", "More", reply="B")
    fork = call(recorder, "Hi", "A", again, reply="C")
    assert (said(first), said(fork)) == (["Hi", "A", "More", "B"], ["Hi", "A", again, "C"])
    assert sum(isinstance(entry, Recorded) for entry in fork.entries) == 2
    assert call(recorder, "Hi", "A", again, "C", "On", reply="D").id == fork.id


def test_a_name_decides_and_unnamed_calls_never_join_it(recorder):
    call(recorder, "Hi", reply="A", name="%E5%BC%A0%E4%B8%89")
    named = call(recorder, "Unrelated", reply="B", name="张三")
    assert (named.id, said(named)) == ("张三", ["Hi", "A", "Unrelated", "B"])
    assert call(recorder, "Unrelated", "B", "More", reply="C").id != "张三"


def test_a_deleted_session_starts_again(recorder):
    recorder.store.delete(call(recorder, "Secret", reply="A", name="gone").id)
    assert said(call(recorder, "Hi", reply="B", name="gone")) == ["Hi", "B"]


def test_a_split_moves_turns_with_their_requests_and_pins(recorder):
    for text in ("Ann 1", "Bob 1", "Ann 2"):
        session = call(recorder, text, reply=f"To {text}", name="mixed")
    session.pin(5)
    session.set_metadata("checks", [1])
    rest, moved = split(recorder.store, "mixed", [2])
    assert (said(rest), said(moved)) == (["Ann 1", "To Ann 1", "Ann 2", "To Ann 2"], ["Bob 1", "To Bob 1"])
    assert [rest.messages[entry.message].text for entry in rest.entries if isinstance(entry, Command)] == ["Ann 2"]
    assert moved.messages[0].text == "Be brief."
    assert [entry.request["messages"][-1]["content"] for entry in moved.entries if isinstance(entry, Recorded)] == [
        "Bob 1"
    ]
    assert (len(everything(recorder)), rest.metadata("checks")) == (2, [1])
    assert call(recorder, "Ann 3", reply="OK", name="mixed").id == rest.id
    assert call(recorder, "Bob 1", "To Bob 1", "Bob 2", reply="OK").id == moved.id


@pytest.mark.parametrize("turns", [[], [1], [2]])
def test_a_split_needs_some_turns_but_not_all(recorder, turns):
    with pytest.raises(InputError, match="some, but not all"):
        split(recorder.store, call(recorder, "Hi", reply="A").id, turns)
    assert everything(recorder) == [["Hi", "A"]]


def test_a_merge_orders_turns_by_time_and_keeps_repeated_history_once(recorder):
    call(recorder, "One", reply="1", name="a")
    call(recorder, "One", "1", "Two", reply="2", name="b")
    call(recorder, "Three", reply="3", name="a")
    merged = merge(recorder.store, ["b", "a"])
    assert everything(recorder) == [["One", "1", "Two", "2", "Three", "3"]]
    assert sum(isinstance(entry, Recorded) for entry in merged.entries) == 3
    assert [message.role for message in merged.messages].count("system") == 1
    for name in "ab":
        assert call(recorder, f"From {name}", reply="OK", name=name).id == merged.id
