from concurrent.futures import ThreadPoolExecutor

import httpx2
import pytest

from tests.support.postgres import postgres  # noqa: F401
from tests.support.proxies import kill_rounds, running_proxy, say, transcripts
from tests.support.servers import ScriptedServer


@pytest.mark.parametrize("options", [(), ("--manage", "--embedder", "none")], ids=["recording", "managing"])
def test_two_proxies_on_one_postgresql_serve_50_sessions_at_once(postgres, options):  # noqa: F811
    store = postgres.new_database()

    def talk(number):
        """All open with the same words. Calls alternate between the proxies; some clients trim, some are named."""
        messages = []
        for turn, text in enumerate(["Hello", f"I am guest {number}.", "Go on", f"Guest {number} leaves."]):
            messages.append({"role": "user", "content": text})
            sent = messages[-5:] if number % 3 == 0 else messages
            name = f"guest-{number}" if number % 5 == 0 else None
            answer = say(http, proxies[(number + turn) % 2].url, sent, stream=number % 4 < 2, session=name)
            assert answer.endswith(text)
            messages.append({"role": "assistant", "content": answer})
        return [(message["role"], message["content"]) for message in messages]

    with (
        ScriptedServer() as upstream,
        running_proxy(upstream.url, store, *options) as first,
        running_proxy(upstream.url, store, *options) as second,
        httpx2.Client(trust_env=False, limits=httpx2.Limits(max_keepalive_connections=0)) as http,
        ThreadPoolExecutor(50) as pool,
    ):
        proxies = first, second
        talks = list(pool.map(talk, range(50)))
    assert sorted(transcripts(store).values()) == sorted(talks)


@pytest.mark.parametrize("manage", [False, True])
def test_a_killed_proxy_loses_no_call_that_a_client_saw_end(tmp_path, manage):
    acknowledged, lost = kill_rounds(tmp_path / "store.db", 2, manage=manage)
    assert acknowledged >= 2
    assert lost == []
