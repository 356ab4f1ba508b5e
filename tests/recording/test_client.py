import asyncio

import openai
import pytest
from pydantic import BaseModel

from tests.support import servers
from tests.support.servers import ScriptedServer
from turnkeep import Session
from turnkeep.errors import InputError, StoreError
from turnkeep.recording import Recorder, record
from turnkeep.store import Store

HELLO = {"model": "m", "messages": [{"role": "user", "content": "Hello"}]}


@pytest.fixture
def server():
    with ScriptedServer() as server:
        yield server


def client_of(server, kind=openai.OpenAI):
    return kind(base_url=server.url, api_key="sk-test-0123456789", max_retries=0)


def only_session():
    (info,) = Store.shared().sessions()
    return Session.open(info.id)


def texts():
    return [message.text for message in only_session().messages]


def test_calls_are_recorded_streamed_or_not_and_once(server):
    client = record(record(client_of(server)))
    first = client.chat.completions.create(**HELLO).choices[0].message
    messages = [*HELLO["messages"], first, {"role": "user", "content": "More"}]
    stream = client.chat.completions.create(model="m", messages=messages, stream=True)
    assert "".join(chunk.choices[0].delta.content or "" for chunk in stream if chunk.choices) == "You said: More"
    assert texts() == ["Hello", "You said: Hello", "More", "You said: More"]
    assert only_session().source == "client"


@pytest.mark.parametrize("stream", [False, True])
def test_an_async_client(server, stream):
    async def talk():
        async with record(client_of(server, openai.AsyncOpenAI), session="订单 7") as client:
            response = await client.chat.completions.create(**HELLO, stream=stream)
            if stream:
                assert [chunk async for chunk in response]
            assert texts() == ["Hello", "You said: Hello"]

    asyncio.run(talk())
    assert only_session().id == "订单 7"
    assert "x-turnkeep-session" not in server.seen[0].headers


def test_the_helpers_of_the_openai_package_are_recorded_too(server):
    class Answer(BaseModel):
        n: int

    server.script.extend(['{"n": 1}', "Two", "Three"])
    completions = record(client_of(server), session="helpers").chat.completions
    assert completions.parse(**HELLO, response_format=Answer).choices[0].message.parsed.n == 1
    with completions.stream(**HELLO) as stream:
        assert stream.get_final_completion().choices[0].message.content == "Two"
    assert completions.with_raw_response.create(**HELLO).parse().choices[0].message.content == "Three"
    assert texts()[1::2] == ['{"n": 1}', "Two", "Three"]


def test_a_stream_that_is_closed_early_keeps_its_start(server):
    server.script.append(servers.Say("One two", hold=server.closing))
    with record(client_of(server)).chat.completions.create(**HELLO, stream=True) as stream:
        next(stream)
    assert texts() == ["Hello", "One"]


def test_an_error_is_raised_as_before_and_recorded(server):
    server.script.append(servers.refuse(429))
    with pytest.raises(openai.RateLimitError):
        record(client_of(server)).chat.completions.create(**HELLO)
    assert "429" in only_session().entries[-1].cause


def test_a_fault_in_recording_does_not_break_the_call(server, monkeypatch, caplog):
    def full(*_):
        raise StoreError("The disk is full.")

    monkeypatch.setattr(Recorder, "record", full)
    assert record(client_of(server)).chat.completions.create(**HELLO).choices[0].message.content == "You said: Hello"
    assert "not recorded: The disk is full." in caplog.text


def test_something_else_is_refused():
    with pytest.raises(InputError, match="OpenAI or AsyncOpenAI"):
        record("client")
