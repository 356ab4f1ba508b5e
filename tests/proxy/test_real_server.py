"""Real clients and a real model server, with and without the proxy between them."""

import openai
import pytest
from langchain_openai import ChatOpenAI

from tests.support.proxies import running_proxy, transcripts
from tests.support.servers import SMALL_MODEL, real_server
from turnkeep import Session, Settings, chat
from turnkeep.models import Endpoint

QUESTION = "What is the capital of France?"


@pytest.fixture(scope="module")
def upstream():
    with real_server() as url:
        yield url


@pytest.fixture(scope="module", params=[(), ("--manage", "--embedder", "none")], ids=["recording", "managing"])
def proxy(request, upstream, tmp_path_factory):
    store = tmp_path_factory.mktemp("real") / "store.db"
    with running_proxy(upstream, store, *request.param) as proxy:
        yield proxy.url, store


def test_the_openai_client(proxy):
    url, store = proxy
    create = openai.OpenAI(base_url=url, api_key="none").chat.completions.create
    options = {"model": SMALL_MODEL, "max_tokens": 10, "temperature": 0}
    messages = [{"role": "user", "content": QUESTION}]
    first = create(messages=messages, **options).choices[0].message
    messages += [first, {"role": "user", "content": "And of Spain?"}]
    second = "".join(
        chunk.choices[0].delta.content or "" for chunk in create(messages=messages, stream=True, **options)
    )
    assert "Paris" in first.content
    assert [QUESTION, first.content, "And of Spain?", second] in recorded(store)


def test_langchain(proxy):
    url, store = proxy
    model = ChatOpenAI(base_url=url, api_key="none", model=SMALL_MODEL, max_tokens=10, temperature=0)
    first = model.invoke("What is the capital of Italy?")
    second = "".join(chunk.content for chunk in model.stream(["What is the capital of Italy?", first, "And of Japan?"]))
    assert "Rome" in first.content
    assert ["What is the capital of Italy?", first.content, "And of Japan?", second] in recorded(store)


def test_a_live_turn_with_an_endpoint(upstream):
    session = Session(Settings(embedder="none", window=1000, reserve=0.012))
    reply = chat.Reply(session, Endpoint(upstream, SMALL_MODEL), QUESTION).wait()
    assert (reply.state, session.messages[-1].text) == ("done", reply.text)
    assert 0 < session.messages[-1].usage.completion_tokens <= 12


def recorded(store):
    return [[text for _, text in messages] for messages in transcripts(store).values()]
