import json
from concurrent.futures import ThreadPoolExecutor

import httpx2
import pytest

from tests.support import servers
from tests.support.proxies import running_proxy, say, transcripts
from tests.support.servers import Say, ScriptedServer
from turnkeep import Session, Settings
from turnkeep.analysis.recorded import recorded_run
from turnkeep.engine import Engine
from turnkeep.logs.openai_chat import read_messages
from turnkeep.tokens import load_tokenizer

SETTINGS = Settings(window=1000, embedder="none")
TOKENS = load_tokenizer("o200k_base")


def user(text):
    return {"role": "user", "content": text}


def assistant(text):
    return {"role": "assistant", "content": text}


def long_chat(opening):
    filler = [
        [user(f"Tell me about walk {n} along the river and the hills."), assistant(f"Walk {n} is calm and green. " * 3)]
        for n in range(60)
    ]
    return [user(opening), assistant("Noted."), *(message for pair in filler for message in pair)]


class Rig:
    def __init__(self, upstream, url, store, http):
        self.upstream, self.url, self.store, self.http = upstream, url, store, http

    def sent_for(self, messages, answer="Fine.", **options):
        self.upstream.script.append(answer)
        say(self.http, self.url, messages, **options)
        return self.upstream.seen[-1].json["messages"]

    def post(self, **body):
        return self.http.post(f"{self.url}/chat/completions", json=body)


@pytest.fixture(scope="module")
def rig(tmp_path_factory):
    store = tmp_path_factory.mktemp("managed") / "store.db"
    with (
        ScriptedServer() as upstream,
        running_proxy(upstream.url, store, "--manage", "--window", "1000", "--embedder", "none") as proxy,
        httpx2.Client(trust_env=False, timeout=120) as http,
    ):
        yield Rig(upstream, proxy.url, store, http)


@pytest.mark.parametrize("session", [None, "long"])
def test_a_long_history_is_cut_to_the_window_and_keeps_the_fact(rig, session):
    messages = [*long_chat("My locker code is 48213."), user("What is my locker code?")]
    sent = rig.sent_for(messages, session=session, stream=True)
    assert TOKENS.count_request({"messages": sent}) <= 950 < TOKENS.count_request({"messages": messages})
    assert "48213" in json.dumps(sent)


def test_only_the_messages_change(rig):
    tools = [{"type": "function", "function": {"name": "f", "x": 1}}]
    fields = {"model": "m", "tools": tools, "max_tokens": 7, "x_vendor": {"a": [1]}}
    assert rig.post(messages=[user("Fields")], **fields).status_code == 200
    assert {key: value for key, value in rig.upstream.seen[-1].json.items() if key != "messages"} == fields


def test_an_unnamed_request_is_what_a_fresh_engine_makes_of_its_own_history(rig):
    messages = long_chat("My gate code is 9921.")
    for question in ("Which walk is calm?", "What is my gate code?", "Thanks"):
        messages.append(user(question))
        fresh = Engine(read_messages(messages)).replay(SETTINGS).turn(-1).request["messages"]
        assert rig.sent_for(messages) == fresh
        messages.append(assistant("Fine."))
    id = next(id for id, said in transcripts(rig.store).items() if said[0][1] == "My gate code is 9921.")
    run = recorded_run(Session.open(id, store=rig.store).engine)
    assert run.turn(-1).request["messages"] == fresh
    assert not run.origin(-1).inferred


def test_two_people_who_open_alike_share_nothing(rig):
    opening = [user("Hi"), assistant("Fine.")]
    rig.sent_for(opening[:1])
    rig.sent_for(opening[:1])
    rig.sent_for([*opening, user("Always remember that my PIN is 7731.")])
    assert "7731" not in json.dumps(rig.sent_for([*opening, user("What is my PIN?")]))


def test_an_unnamed_client_that_trims_gets_nothing_back_from_the_store(rig):
    first = [user("My badge number is 55120."), assistant("Fine."), user("And the weather?"), assistant("Fine.")]
    rig.sent_for(first[:1])
    rig.sent_for(first[:3])
    assert "55120" not in json.dumps(rig.sent_for([*first[2:], user("What is my badge number?")]))


def test_a_named_session_remembers_for_a_client_that_sends_only_its_last_message(rig):
    rig.sent_for([user("My seat is 14C.")], session="ann")
    assert "14C" in json.dumps(rig.sent_for([user("Which seat?")], session="ann"))
    assert "14C" not in json.dumps(rig.sent_for([user("Which seat?")], session="bob"))


def test_a_named_session_sends_the_newest_system_prompt_whole_and_every_new_message(rig):
    rig.sent_for([user("Hello")], session="system")
    for system in ("Be brief.", "Be brief. The balance is $40."):
        messages = [
            {"role": "system", "content": system},
            user(f"Attached: {len(system)}"),
            user(f"Read {len(system)}"),
        ]
        sent = rig.sent_for(messages, session="system")
        assert sent[0]["content"].startswith(system)
        assert f"Attached: {len(system)}" in json.dumps(sent)


def test_an_edited_message_is_gone_from_a_named_session(rig):
    start = [user("Plan a trip."), assistant("Where to?")]
    rig.sent_for(start[:1], "Where to?", session="edit")
    rig.sent_for([*start, user("Oslo")], session="edit")
    rig.sent_for([*start, user("Lima")], session="edit")
    sent = json.dumps(rig.sent_for([user("Which city?")], session="edit"))
    assert "Lima" in sent
    assert "Oslo" not in sent
    assert ("user", "Oslo") in transcripts(rig.store)["edit"]


def test_calls_to_one_named_session_take_turns(rig):
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda n: say(rig.http, rig.url, [user(f"Errand {n}")], session="busy"), range(6)))
    texts = [text for _, text in transcripts(rig.store)["busy"]]
    assert sorted(texts[::2]) == [f"Errand {n}" for n in range(6)]
    assert all(answer.endswith(asked) for asked, answer in zip(texts[::2], texts[1::2], strict=True))


@pytest.mark.parametrize("session", [None, "tools"])
def test_a_tool_loop(rig, session):
    messages = [user("Weather in Oslo?")]
    rig.sent_for(messages, Say(calls=[("weather", "{}")]), session=session)
    call = {"id": "call_0", "type": "function", "function": {"name": "weather", "arguments": "{}"}}
    messages += [assistant(None) | {"tool_calls": [call]}, {"role": "tool", "tool_call_id": "call_0", "content": "4 C"}]
    assert rig.sent_for(messages, session=session)[-2:] == messages[-2:]


@pytest.mark.parametrize("session", [None, "overflow"])
def test_a_context_length_error_gets_one_smaller_retry(rig, session):
    messages = [*long_chat("Hello."), user("Go on.")]
    rig.upstream.script.append(servers.too_long())
    second = rig.sent_for(messages, session=session)
    assert len(json.dumps(second)) < len(json.dumps(rig.upstream.seen[-2].json["messages"]))


def test_a_second_refusal_and_other_errors_reach_the_client(rig):
    for script in ([servers.too_long(), servers.too_long()], [servers.refuse(400, "Bad tool")]):
        rig.upstream.script.extend(script)
        response = rig.post(messages=[user("Refused")])
        assert (response.status_code, response.content) == (400, script[-1].pieces[0])
        assert not rig.upstream.script


def test_a_request_that_cannot_fit_or_be_read_is_refused_with_its_cause(rig):
    huge = rig.post(messages=[{"role": "system", "content": "Be kind. " * 900}, user("Hi")])
    assert (huge.status_code, "system" in huge.text) == (400, True)
    assert "no `messages`" in rig.post(model="m").text


def test_a_name_cannot_open_a_chat_from_the_dashboard(rig):
    Session(id="private", store=rig.store)
    headers = {"X-Turnkeep-Session": "private"}
    response = rig.http.post(f"{rig.url}/chat/completions", json={"messages": [user("Hi")]}, headers=headers)
    assert response.status_code == 400


def test_a_request_that_ends_in_the_start_of_a_reply_passes_as_it_is(rig):
    messages = [user("List three"), assistant("1.")]
    assert rig.sent_for(messages) == messages
