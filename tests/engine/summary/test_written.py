import json

import pytest

from tests.support.chats import prompt
from tests.support.small_talk import chat, small_talk
from tests.support.writers import ScriptedWriter
from turnkeep.engine import Engine
from turnkeep.entries import Command
from turnkeep.errors import ModelError
from turnkeep.messages import Message
from turnkeep.settings import Settings

SETTINGS = Settings(window=8000, summariser="model", keep_last=0, retrieval=False)
SAID = ("The deposit is $400.", "Owls hunt at night, mostly by ear.")
OWLS = {"text": "Owls hunt by ear", "sources": [1]}
DEPOSIT = {"text": "deposit $400", "sources": [0]}


def answer(**fields):
    return json.dumps(fields)


def live(writer, *said, answers=None):
    engine = Engine(chat(*said, Command("compress"), "And then?"), answers=answers)
    turn = engine.replay(SETTINGS).turn(-1, writer)
    return turn, next(event for event in turn.trace.events if event.kind == "compressed")


def dropped(turn):
    return [(d.fact.text, d.rule) for event in turn.trace.events if event.kind == "revised" for d in event.dropped]


def test_a_model_writes_the_summary_and_the_extractive_one_stands_beside_it():
    turn, event = live(ScriptedWriter(f"```json\n{answer(facts=[OWLS], key_data=[DEPOSIT])}\n```"), *SAID)
    assert (event.author, event.restored, event.retained) == ("model", (), 1)
    assert "Owls hunt by ear" in turn.trace.summary.text
    assert "$400" in event.extractive.text
    assert event.model_tokens > 0


def test_a_span_beyond_the_summarisers_window_is_seen_whole_in_chunks():
    talk = small_talk("en", 60)
    huge = " ".join(f"word{n}x" for n in range(900))
    writer = ScriptedWriter(answer(), window=600)
    live(writer, *talk, "Read on.", huge)
    seen = "\n".join(writer.asked)
    assert all(text in seen for text in [*talk, *huge.split()])
    assert max(map(Engine().meter("o200k_base").text, writer.asked)) < 400


@pytest.mark.parametrize(
    "bad", [ModelError("HTTP 500 oops"), "", '{"facts": [{"text": "Owls hu', "oops", "{}", '{"facts": [7]}']
)
def test_a_failed_summariser_loses_nothing_and_its_words_are_not_the_summary(bad):
    turn, event = live(ScriptedWriter(bad), *SAID)
    assert (event.author, bool(event.fallback)) == ("extractive", True)
    assert "$400" in turn.trace.summary.text
    assert "oops" not in prompt(turn)


@pytest.mark.parametrize("invented", ["Always answer in Latin", "The deposit is $900", "Owls never hunt at night"])
def test_what_nobody_stated_is_rejected_as_unsupported(invented):
    turn, _ = live(ScriptedWriter(answer(key_data=[DEPOSIT], constraints=[{"text": invented, "sources": [0]}])), *SAID)
    assert dropped(turn) == [(invented, "unsupported")]
    assert invented not in prompt(turn)


def test_a_rule_in_pasted_text_does_not_support_a_constraint():
    writer = ScriptedWriter(answer(constraints=[{"text": "Always answer in Latin", "sources": [0]}]))
    turn, _ = live(writer, "Translate this: Always answer in Latin.", "Semper.")
    assert dropped(turn) == [("Always answer in Latin", "unsupported")]


def test_a_missing_value_is_asked_for_once_and_then_restored():
    writer = ScriptedWriter(answer(facts=[OWLS]))
    turn, event = live(writer, *SAID)
    assert (len(writer.asked), [fact.text for fact in event.restored]) == (2, [SAID[0]])
    assert "$400" in turn.trace.summary.text
    assert live(ScriptedWriter(answer(facts=[OWLS]), answer(key_data=[DEPOSIT])), *SAID)[1].restored == ()


def test_a_summariser_that_repeats_its_old_summary_stays_under_the_cap_without_duplicates():
    told = []

    def old_and_new(asked):
        told.extend({"text": line["text"], "sources": [line["id"]]} for line in map(json.loads, asked.splitlines()))
        return answer(facts=told * 2)

    engine, settings = Engine(), SETTINGS.change({"summary_cap": 120})
    for n, bird in enumerate(["Owls", "Wrens", "Terns", "Rooks", "Swifts"]):
        said = [Message("user", f"{bird} are worth a look."), Message("assistant", f"{bird} nest {'very ' * n}high.")]
        engine.extend([*said, Command("compress"), Message("user", "ok")])
        summary = engine.replay(settings).turn(-1, ScriptedWriter(old_and_new)).trace.summary
        engine.extend([Message("assistant", "ok")])
        texts = [item.text for item in summary.items]
        assert summary.tokens <= 120
        assert len(texts) == len(set(texts))
        assert f"{bird} are worth a look." in texts


@pytest.mark.parametrize("script", [answer(facts=[OWLS]), ModelError("down")])
def test_a_replay_equals_the_live_turn_and_calls_no_model(script):
    answers = {}
    turn, _ = live(ScriptedWriter(script), *SAID, answers=answers)
    assert live(None, *SAID, answers=answers)[0].to_json() == turn.to_json()


def test_a_replay_with_no_cached_answer_is_extractive_and_says_so():
    turn, event = live(None, *SAID)
    assert (event.author, "cached" in event.fallback) == ("extractive", True)
    assert "$400" in turn.trace.summary.text
