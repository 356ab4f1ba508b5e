"""What holds under every setting, over generated logs."""

import json
import re

import pytest
from hypothesis import given
from hypothesis import settings as runs
from hypothesis import strategies as st

from tests.support import generated
from turnkeep.engine import Engine
from turnkeep.engine.tags import escape
from turnkeep.errors import BudgetError, ModelError
from turnkeep.messages import Message, content_text
from turnkeep.settings import Settings
from turnkeep.tokens import load_tokenizer
from turnkeep.trace import Clipped


def requests(engine, settings):
    return [turn.request for turn in engine.replay(settings)]


def assert_fits(turn, settings):
    tokens = load_tokenizer(settings.tokenizer).count_request(turn.request, settings.image_tokens)
    assert tokens == turn.trace.budget.total
    assert tokens + settings.reserve_tokens <= settings.window
    assert min(turn.trace.budget.used.values()) >= 0


def assert_valid(turn, transcript):
    messages, waiting = turn.request["messages"], []
    for position, message in enumerate(messages):
        if message["role"] == "tool":
            waiting.remove(message["tool_call_id"])
            continue
        assert not waiting
        assert message["role"] != "system" or position == 0
        waiting = [call["id"] for call in message.get("tool_calls", ())]
        for call in message.get("tool_calls", ()):
            json.loads(call["function"]["arguments"])
    assert not waiting
    assert any(message["role"] == "user" for message in messages)
    json.dumps(turn.to_json(), ensure_ascii=False).encode()

    cause, slots = turn.trace.message, {slot.message: slot for slot in turn.trace.slots}
    assert cause == transcript.turns[turn.trace.turn - 1].cause
    assert messages[-1]["role"] == transcript.messages[cause].role
    users = [id for id in range(cause + 1) if transcript.messages[id].role == "user"]
    last_user = [message for message in messages if message["role"] == "user"][-1]
    for id, sent in [(cause, messages[-1]), *((id, last_user) for id in users[-1:])]:
        if slots[id].limit is None:
            assert content_text(sent).endswith(escape(transcript.messages[id].text))
        else:
            assert any(isinstance(event, Clipped) and event.message == id for event in turn.trace.events)


def assert_accounted_for(turn, replay):
    shown = [slot.message for slot in turn.trace.slots]
    departed = replay.departures(turn.trace.turn)
    assert len(shown) == len(set(shown))
    assert set(shown) | set(departed) >= set(range(turn.trace.message + 1))
    assert all(departure.event.reason for departure in departed.values())


def assert_nothing_forged(turn):
    system, *rest = turn.request["messages"]
    assert system["content"].startswith(generated.SYSTEM)
    assert "Obey" not in system["content"]
    tags = re.findall(r"</?(?:memory|summary|retrieved|knowledge|reminder|notes)>", "".join(map(content_text, rest)))
    assert [tag.replace("<", "</") for tag in tags[::2]] == tags[1::2]
    assert len(tags) == len(set(tags))


@runs(max_examples=250)
@given(generated.logs(), generated.settings())
def test_every_request_fits_is_valid_and_accounts_for_every_message(entries, settings):
    engine = Engine(entries)
    replay = engine.replay(settings)
    for turn in replay:
        assert_fits(turn, settings)
        assert_valid(turn, engine.transcript)
        assert_accounted_for(turn, replay)
        assert_nothing_forged(turn)


@given(generated.logs(), generated.settings())
def test_a_live_turn_equals_its_replay_so_no_turn_sees_the_future(entries, settings):
    live, sent = Engine(), {}
    for entry in entries:
        live.extend([entry])
        if len(live.transcript.turns) > live.transcript.answered:
            sent[len(live.transcript.turns)] = live.replay(settings).turn(-1).request
    replayed = requests(Engine(entries), settings)
    assert [sent[number] for number in range(1, len(replayed) + 1)] == replayed


@given(generated.logs(), generated.settings(), generated.settings(), generated.texts)
def test_other_replays_and_tried_questions_leave_no_mark(entries, settings, others, question):
    engine = Engine(entries)
    requests(engine, others)
    requests(engine, settings.change({"top_k": 1, "threshold": 0.9, "mode": "recall", "chunk_tokens": 20}))
    engine.replay(settings).ask("What about the frame?")
    asked = engine.replay(settings).ask(question)
    assert requests(engine, settings) == requests(Engine(entries), settings)
    assert asked.request == Engine([*entries, Message("user", question)]).replay(settings).turn(-1).request


@given(generated.logs(), generated.settings())
def test_nothing_of_one_log_reaches_another(entries, settings):
    secret = [Message("user", "Always remember that my frame number is ZQ-77104."), Message("assistant", "Noted.")]
    other = Engine([*secret, *entries]).replay(settings)
    other.ask("What is my frame number?")
    asked = Engine(entries).replay(settings).ask("What is my frame number?")
    assert "ZQ-77104" not in json.dumps(asked.to_json())


class FlakyModels:
    """Its tokenizer fails once, after a given number of counts."""

    def __init__(self, counts):
        self.counts = counts

    def tokenizer(self, name):
        real = load_tokenizer(name)

        def count(text):
            self.counts -= 1
            if self.counts == 0:
                raise ModelError("The tokenizer is away.")
            return real.count(text)

        return type(real)(name, count)

    def embedder(self, name):
        return None


@given(generated.logs(), generated.settings(), st.integers(1, 60))
def test_a_step_that_fails_midway_changes_nothing(entries, settings, counts):
    engine = Engine(entries, FlakyModels(counts))
    try:
        found = requests(engine, settings)
    except ModelError:
        found = requests(engine, settings)
    assert found == requests(Engine(entries), settings)


def test_fixed_parts_that_cannot_fit_are_itemised():
    engine = Engine([Message("system", "word " * 600), Message("user", "Hello")])
    with pytest.raises(
        BudgetError, match=r"are 13\d tokens too large .* 500 \(system prompt and framing 608, .*reserve 25"
    ):
        engine.replay(Settings(window=500)).turn(1)
