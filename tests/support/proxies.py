"""Real `turnkeep proxy` processes on loopback, and rounds of killing them."""

import contextlib
import itertools
import json
import os
import random
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import httpx2

from tests.support.servers import ScriptedServer, free_port, listening
from turnkeep import Session
from turnkeep.store import Store
from turnkeep.streams import StreamedReply


class Proxy(NamedTuple):
    url: str
    process: object


@contextlib.contextmanager
def running_proxy(upstream, store, *options, env=None):
    port = free_port()
    command = [sys.executable, "-m", "turnkeep", "proxy", "--upstream", upstream, "--port", str(port)]
    with listening([*command, "--store", str(store), *options], port, env=os.environ | (env or {})) as process:
        httpx2.get(f"http://127.0.0.1:{port}/", timeout=300, trust_env=False)  # The port opens before the store does.
        yield Proxy(f"http://127.0.0.1:{port}/v1", process)


def say(http, url, messages, *, stream=False, session=None):
    """The reply's text, as soon as a client can know that it is complete."""
    body = {"model": "m", "messages": messages, "stream": stream}
    headers = {"X-Turnkeep-Session": session} if session else {}
    reply = StreamedReply()
    with http.stream("POST", f"{url}/chat/completions", json=body, headers=headers, timeout=300) as response:
        assert response.status_code == 200, response.read()
        if not stream:
            return reply.add(json.loads(response.read()))
        for line in response.iter_lines():
            if line == "data: [DONE]":
                return reply.message().text
            if line:
                reply.add(json.loads(line.removeprefix("data:")))
    raise httpx2.ReadError("the stream was cut")


def transcripts(store_url):
    """Each session's (role, text) pairs, by its id."""
    with Store(store_url) as store:
        sessions = [Session.open(info.id, store=store) for info in store.sessions()]
        return {session.id: [(message.role, message.text) for message in session.messages] for session in sessions}


def kill_rounds(store_url, rounds, seed=0, *, manage=False):
    """Kill a busy proxy at a random moment, so many times. Returns the count of calls seen to end, and those lost."""
    draw, acknowledged = random.Random(seed), []
    options = ["--manage", "--embedder", "none"] if manage else []
    with ScriptedServer() as upstream, ThreadPoolExecutor(4) as pool:
        for round in range(rounds):
            with running_proxy(upstream.url, store_url, *options) as proxy:
                busy = threading.Event()
                clients = [pool.submit(_talk, proxy.url, f"{seed}-{round}", number, busy) for number in range(4)]
                assert busy.wait(120)
                time.sleep(draw.uniform(0, 0.3))
            acknowledged += [pair for client in clients for pair in client.result()]
            upstream.seen.clear()
    stored = {
        (asked, answer)
        for messages in transcripts(store_url).values()
        for (_, asked), (_, answer) in itertools.pairwise(messages)
    }
    return len(acknowledged), [pair for pair in acknowledged if pair not in stored]


def _talk(url, round, number, busy):
    messages, done = [], []
    name = f"named-{round}-{number}" if number >= 2 else None
    with httpx2.Client(trust_env=False) as http, contextlib.suppress(httpx2.TransportError):
        for turn in itertools.count():
            messages.append({"role": "user", "content": (asked := f"Round {round}, client {number}, turn {turn}.")})
            answer = say(http, url, messages, stream=bool(number % 2), session=name)
            messages.append({"role": "assistant", "content": answer})
            done.append((asked, answer))
            busy.set()
    return done
