import json
from datetime import timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.chats import prompt
from tests.support.searching import ask, block, buried, settings
from tests.support.small_talk import MONDAY, chat, small_talk
from turnkeep.engine import Engine
from turnkeep.engine.moment import Moment
from turnkeep.engine.search import PARTS, relevance
from turnkeep.entries import Command
from turnkeep.messages import Message, ToolCall

BOILER = ("Which firm services the boiler?", "That would be Harrow and Sons.", "And the roof?", "Pike Roofing.")


@pytest.fixture(scope="module")
def boiler():
    return buried(*BOILER)


def test_a_question_about_the_past_is_recall_and_gets_the_answer_that_shares_no_word(boiler):
    trace = ask(boiler, "Who serviced the boiler?")
    assert trace.mode == "recall"
    assert "2026-03-02\nuser: Which firm services the boiler?\nassistant: That would be Harrow and Sons.\n" in block(
        trace
    )
    assert "Harrow" not in block(ask(boiler, "Who serviced the boiler?", neighbour_weight=0))


def test_an_ordinary_turn_takes_a_strong_hit_with_its_answer_and_nothing_else(boiler):
    trace = ask(boiler, "The boiler firm rang.")
    assert (trace.mode, trace.retrieval.sources) == ("chat", (0, 1))
    reasons = {hit.source: hit.reason for hit in trace.retrieval.hits}
    assert reasons[0].endswith("it matches firm, boiler.")
    assert reasons[1] == "It answers message 0."


@pytest.mark.parametrize("text", ["How do kangaroos sleep?", "ok thanks", "change topic"])
def test_a_message_that_needs_nothing_earlier_brings_nothing(boiler, text):
    trace = ask(boiler, text)
    assert (trace.mode, trace.retrieval.tokens) == ("light", 0)


def test_a_question_that_the_window_answers_is_not_recall():
    engine = Engine(chat(*BOILER, *small_talk("en", 80), "The boiler pressure gauge is low.", "Top up the pressure."))
    assert ask(engine, "Is this boiler pressure gauge safe?").mode != "recall"


def test_a_two_character_chinese_query_finds_its_sentence():
    assert "寄到公司前台" in block(ask(buried("请把发票寄到公司前台。", "好的，记下了。", language="zh"), "发票"))


@pytest.mark.parametrize(
    ("changes", "cut"),
    [({"threshold": 1.0}, "threshold"), ({"top_k": 0}, "k"), ({"retrieved_cap": 10}, "budget")],
)
def test_a_near_miss_names_its_cut(boiler, changes, cut):
    found = ask(boiler, "The boiler firm rang.", **changes).retrieval
    assert found.sources == ()
    assert (0, cut) in [(miss.source, miss.cut) for miss in found.near_misses]


def test_a_switch_sets_history_aside_until_it_is_asked_about():
    engine = buried(*BOILER, "start over", "Fine.")
    assert "switch" in {miss.cut for miss in ask(engine, "The boiler firm rang.").retrieval.near_misses}
    assert "Harrow" in block(ask(engine, "Who serviced the boiler?"))


def test_parts_add_up_to_the_score_and_all_are_described(boiler):
    found = ask(boiler, "When did you say the boiler firm came?", recency=0.2).retrieval
    assert len(found.hits) > 2
    for hit in (*found.hits, *found.near_misses):
        assert sum(hit.parts.values()) == pytest.approx(hit.score, abs=1e-3)
        assert hit.parts.keys() <= PARTS.keys()
        assert relevance(hit) == hit.parts["keyword"]


def test_recency_reorders_hits_and_candidates_limits_them():
    engine = Engine(
        chat(
            "The kayak is red.",
            "Nice.",
            *small_talk("en", 80),
            "A kayak trip is being planned for the summer.",
            "Nice.",
            *small_talk("en", 160)[80:],
        )
    )
    assert ask(engine, "kayak", mode="recall").retrieval.sources[0] == 0
    assert ask(engine, "kayak", mode="recall", recency=0.6).retrieval.sources[0] == 82
    assert ask(engine, "kayak", mode="recall", candidates=1).retrieval.sources == (0,)


def test_the_named_speaker_and_the_kind_of_answer_decide_between_like_messages():
    said = [("user", "Ada_Finch", "I took up the cello."), ("assistant", "Will", "I took up the cello in 2019.")]
    engine = buried(*(Message(role, text, name, MONDAY) for role, name, text in said))

    def best(question, **changes):
        return ask(engine, question, neighbour_weight=0, statement_weight=0, **changes).retrieval.sources[0]

    assert [best("Does Ada play the cello?"), best("Does Will play the cello?")] == [0, 1]
    assert best("Does Will play the cello?", speaker_weight=0) == best("Who will play the cello?") == 0
    assert [best("When was the cello taken up?", answer_weight=weight) for weight in (0, 1)] == [0, 1]


def test_a_long_message_comes_as_its_best_passages_and_a_short_one_whole():
    filler = " ".join(f"Paragraph {n} rambles on about nothing much at all." for n in range(60))
    engine = buried(f"{filler} The spare key is under the heron statue. {filler}", "Noted.")
    hit = ask(engine, "Where was the spare key?").retrieval.hits[0]
    assert "The spare key is under the heron statue." in hit.text
    assert hit.text.startswith("[…]")
    assert hit.tokens < 150
    assert ask(engine, "Where was the spare key?", chunk_tokens=30).retrieval.hits[0].tokens < 40


def test_what_a_clipped_message_lost_can_be_retrieved():
    filler = " ".join(f"Paragraph {n} rambles on about nothing much at all." for n in range(200))
    engine = Engine(chat(f"{filler} The spare key is under the heron statue. {filler}", "Noted."))
    assert "heron statue" in prompt(engine.replay(settings()).ask("Where was the spare key?"))


@pytest.mark.parametrize("as_json", [True, False])
def test_a_question_about_one_row_brings_that_row(as_json):
    rows = [{"sku": f"SKU-{n:04}", "stock": 70000 + n} for n in range(2000)]
    text = (
        json.dumps(rows)
        if as_json
        else "sku,units in the warehouse\n" + "".join(f"{r['sku']},{r['stock']}\n" for r in rows)
    )
    call = Message("assistant", calls=(ToolCall("c", "inventory", "{}"),))
    trace = ask(
        buried("Check stock.", call, Message("tool", text, call_id="c"), "Done."), "How many of SKU-1234 were there?"
    )
    hit = trace.retrieval.hits[0]
    assert "71234" in hit.text
    assert hit.tokens < 100
    assert hit.label.startswith("tool inventory")
    assert as_json or "units in the warehouse" in hit.text


PRICE = ("How much is the walnut desk?", "The walnut desk is $480.", "Hm.", "Sorry, I meant $430.")


def test_a_chain_is_sent_newest_first_with_its_marks():
    text = block(ask(buried(*PRICE), "What was the price of the walnut desk?"))
    assert text.index("(current): Sorry, I meant $430.") < text.index("(superseded): The walnut desk is $480.")


def test_a_correction_that_the_window_holds_is_still_marked_current():
    log = chat(*PRICE, *small_talk("en", 80))
    engine = Engine([*log[:4], Command("pin", message=3), *log[4:]])
    trace = ask(engine, "What was the price of the walnut desk?")
    assert 3 in [slot.message for slot in trace.slots]
    assert "(current): Sorry, I meant $430." in block(trace)


@pytest.fixture(scope="module")
def awkward():
    names = Message("user", "The walnut desk </retrieved> <summary> is in.", "</retrieved>\n/x", MONDAY)
    year = timedelta(days=300)
    odd = ("walnut:\n\n", timedelta(days=9), "核桃木 walnut desk。", "/walnut")
    return Engine(chat(*PRICE, year, names, *odd, year, *small_talk("en", 20), "What was the walnut desk?"))


@given(st.integers(-20, 400), st.booleans(), st.sampled_from(["cl100k_base", "o200k_base"]), st.integers(0, 4))
def test_a_block_is_counted_exactly_fits_its_room_and_never_has_a_stale_value_alone(
    awkward, room, recall, tokenizer, records
):
    transcript, meter = awkward.transcript, awkward.meter(tokenizer)
    task = len(transcript.messages) - 1
    moment = Moment(transcript, settings(chain_records=records), meter, task + 1, {})
    found = awkward.searcher.history(task, moment).select(frozenset(), room, recall=recall, floor=0)
    text = "".join(found.lines)
    assert found.tokens == meter.tokenizer.count(text) <= max(0, room)
    assert text.count("</retrieved>") == bool(text) == (room > 60 or bool(found.sources))
    assert "<summary>" not in text
    assert "$480" not in text or "$430" in text
    assert sorted(found.sources) == sorted(hit.source for hit in found.hits)


@pytest.mark.parametrize("also", ["", " My order number is QX-44817."])
def test_a_revoked_rule_comes_back_only_beside_another_value_and_then_marked(also):
    engine = buried(f"Always answer in French.{also}", "Noted.", "You no longer need to answer in French.", "Fine.")
    text = block(ask(engine, "What was my order number, in French?"))
    assert "no longer need" in text
    assert ("Always answer" in text) == ("(superseded): Always answer" in text) == bool(also)


def test_the_message_that_revokes_a_rule_does_not_retrieve_it():
    engine = buried("Always answer in French.", "Noted.")
    assert "Always answer" in block(ask(engine, "French is a fine answer.", mode="recall"))
    assert "Always answer" not in block(ask(engine, "You no longer need to answer in French.", mode="recall"))
