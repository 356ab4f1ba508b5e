"""Whole conversations under default settings at a window of 2,000, with 300 unrelated messages before the question."""

import itertools
import json
import tomllib
from datetime import timedelta
from pathlib import Path

import pytest

from tests.support.chats import prompt
from tests.support.small_talk import chat, small_talk
from turnkeep.engine.engine import Engine
from turnkeep.messages import Message, ToolCall
from turnkeep.models import ModelHub
from turnkeep.settings import Settings
from turnkeep.trace import Compressed

WORDINGS = tomllib.loads(Path(__file__).with_name("wordings.toml").read_text("utf-8"))
FINE = {"en": "I see.", "zh": "原来如此。"}


def story(name):
    return pytest.mark.parametrize("w", WORDINGS[name], ids=lambda wording: wording["language"])


@pytest.fixture(scope="module")
def replay():
    hub = ModelHub()

    def replay(*items):
        engine, settings = Engine(chat(*items), hub), Settings(window=2000)
        engine.searcher.warm(settings)
        return engine.replay(settings)

    return replay


@story("price")
def test_a_corrected_price_comes_with_its_qualifier_and_is_marked_current(replay, w):
    lines = prompt(replay(*w["talk"], *small_talk(w["language"])).ask(w["ask"])).splitlines()
    assert any(w["qualifier"] in line for line in lines)
    assert any(w["new"] in line and "(current)" in line for line in lines)
    assert all("(superseded)" in line for line in lines if w["old"] in line and w["new"] not in line)


def test_a_correction_that_outstays_plain_small_talk_is_marked_current():
    talk = small_talk("zh", 120)
    pairs = [pair for pair in zip(talk[::2], talk[1::2], strict=True) if not any(map(str.isdigit, pair[1]))]
    log = chat("企业版多少钱？", "企业版每年12800元。", "好的", "抱歉，说错了，是11800元。", *itertools.chain(*pairs))
    turn = Engine(log).replay(Settings(window=2000, embedder="none")).ask("企业版多少钱？")
    assert 3 in [slot.message for slot in turn.trace.slots]
    assert any("11800" in line and "(current)" in line for line in prompt(turn).splitlines())


@story("constraint")
def test_a_constraint_dropped_in_passing_reaches_a_task_that_shares_no_word_with_it(replay, w):
    talk = small_talk(w["language"])
    assert w["keep"] in prompt(replay(*talk[:6], w["say"], FINE[w["language"]], *talk).ask(w["ask"]))


@story("refund")
def test_a_refund_is_found_the_next_day_among_other_orders(replay, w):
    text = prompt(replay(*w["talk"], timedelta(days=1), *small_talk(w["language"])).ask(w["ask"]))
    assert all(value in text for value in w["keep"])


@story("rule")
def test_a_rule_from_turn_3_is_there_at_turn_150_and_gone_once_revoked(replay, w):
    talk = small_talk(w["language"])
    run = replay(*talk[:4], w["say"], w["accept"], *talk, w["revoke"], FINE[w["language"]], *talk[:40])
    assert w["keep"] in prompt(run.turn(150))
    assert not any(w["keep"] in prompt(run.turn(number)) for number in range(155, len(run) + 1))
    assert prompt(run.ask(w["say"])).count(w["keep"]) <= 2, "only the new message, and memory's copy of it"


@story("discount")
def test_last_time_finds_last_fridays_conversation_and_not_an_older_one(replay, w):
    log = (*w["older"], timedelta(days=18), *w["friday"], timedelta(days=3), *small_talk(w["language"]))
    retrieved = "".join(replay(*log).ask(w["ask"]).trace.retrieval.lines)
    assert w["keep"] in retrieved
    assert w["other"] not in retrieved


@story("lookups")
def test_raw_rows_leave_the_conclusion_stays_and_a_question_brings_one_row_back(replay, w):
    rounds = []
    for n in (1, 2, 3):
        rows = [{"sku": f"SKU-{n}{row:03}", "stock": 7000 + n * 100 + row, "shelf": "north"} for row in range(25)]
        call = ToolCall(f"call{n}", "inventory", json.dumps({"site": n}))
        rounds += [Message("assistant", calls=(call,)), Message("tool", json.dumps(rows), call_id=call.id)]
    talk = small_talk(w["language"])
    run = replay(w["task"], *rounds, w["conclusion"], w["change"], FINE[w["language"]], *talk)
    for text in (prompt(run.turn(5)), prompt(run.turn(-1))):
        assert "SKU-" not in text
        assert w["conclusion"] in text
    assert "7217" in prompt(run.ask(w["ask"]))


@story("acknowledgements")
def test_fifty_bare_acknowledgements_trigger_no_compression(replay, w):
    pairs = zip(itertools.cycle(w["says"]), itertools.cycle(w["replies"]))
    run = replay(*small_talk(w["language"], 6), *itertools.chain(*itertools.islice(pairs, 50)))
    events = [event for trace in run.traces() for event in trace.events]
    assert any(getattr(event, "rule", "") == "bare" for event in events)
    assert not any(isinstance(event, Compressed) for event in events)


@story("requirements")
def test_twelve_requirements_in_two_turns_all_survive(replay, w):
    halves = zip(w["lead"], (w["items"][:6], w["items"][6:]), strict=True)
    first, second = (lead + "".join(map(w["item"].format, items)) for lead, items in halves)
    fine = FINE[w["language"]]
    text = prompt(replay(first, fine, second, fine, *small_talk(w["language"])).ask(w["ask"]))
    assert [item for item in w["items"] if item not in text] == []


@story("phones")
def test_two_peoples_phone_numbers_are_two_facts(replay, w):
    run = replay(*w["talk"], *small_talk(w["language"]))
    text, live = prompt(run.ask(w["ask"])), run.transcript.ledger.live(len(run.transcript.messages))
    assert "superseded" not in text
    for number in w["keep"]:
        assert number in text
        assert any(number in fact.text and not fact.supersedes for fact in live)
