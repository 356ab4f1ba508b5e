from dataclasses import replace
from datetime import UTC, datetime, timedelta
from typing import get_args

import pytest

from tests.support.forgetting import ASKING, ORDER, balanced, forgetful, replayed, said, sliding, small_talk
from turnkeep.analysis.recorded import recorded_run
from turnkeep.analysis.tracing import HEADLINES, Verdict, why
from turnkeep.engine import Engine
from turnkeep.entries import Command, Recorded, Setup
from turnkeep.errors import InputError
from turnkeep.messages import Message, ToolCall

ANECDOTE = "Our parrot once whistled at the postman all afternoon."
PARROT = "whistled at the postman"
PRICED = [
    *said("How much is the oak table?", "The oak table costs $480."),
    *said("Are you sure?", "Sorry, correction: the oak table costs $455."),
]


def story(entries, settings, text, turn=-1):
    return why(*replayed(entries, settings), text, turn)


def searching(**changes):
    return sliding(retrieval=True, **changes)


def timed(messages, day):
    start = datetime(2026, 3, day, 9, tzinfo=UTC)
    return [replace(message, time=start + timedelta(minutes=n)) for n, message in enumerate(messages)]


def rivals(count):
    return [m for n in range(count) for m in said(f"The parrot and the postman met on street {n}, what a parrot!")]


def many_orders():
    return [m for n in range(8) for m in said(f"My order number for shelf {chr(65 + n)} is QP-{7000 + n * 13}.")]


def long_message():
    padding = " ".join(message.text for message in small_talk(20))
    return [Message("user", f"{padding} {ANECDOTE} {padding}")]


CASES = {
    "never_said": (forgetful(), sliding(), "my ordering numbers"),
    "not_yet_said": ([*small_talk(2), *said("Hello?", ORDER)], sliding(), "ZX-48213"),
    "present": (forgetful(rounds=2), sliding(), "ZX-48213"),
    "only_in_question": (forgetful(question="Has ZX-48213 shipped?"), sliding(), "ZX-48213"),
    "buried": ([*small_talk(40, 1), *forgetful(rounds=40)], sliding(8000), "ZX-48213"),
    "contradicted": ([*PRICED, Message("user", "Thanks.")], sliding(), "$480"),
    "superseded": ([*PRICED, *small_talk(30)], sliding(), "$480"),
    "evicted": (forgetful(), sliding(), "ZX-48213"),
    "dropped_by_summary": ([*many_orders(), *small_talk(20)], sliding(summary=True), "QP-7013"),
    "clipped": (long_message(), sliding(), PARROT),
    "cleared_by_switch": ([*said(ANECDOTE), *said("start over"), *small_talk(1)], balanced(), PARROT),
    "cut_by_threshold": (
        forgetful(ANECDOTE, "I saw a parrot near the old harbour wall."),
        searching(threshold=0.99),
        PARROT,
    ),
    "cut_by_k": (
        [*rivals(3), *forgetful(ANECDOTE, "The parrot and the postman met.")],
        searching(top_k=1, threshold=0, mode="chat"),
        PARROT,
    ),
    "cut_by_budget": (forgetful(ANECDOTE, "What did the parrot do?"), searching(retrieved_cap=20), PARROT),
    "cut_by_time_range": (
        [*timed(said(ANECDOTE), 1), *timed([*small_talk(30), Message("user", "What did the parrot do?")], 20)],
        searching(lookback_days=5),
        PARROT,
    ),
    "not_found": (forgetful(ANECDOTE, "Which bird do we keep?"), searching(), PARROT),
}


def test_every_verdict_has_a_case_and_a_headline():
    assert set(CASES) == set(HEADLINES) == set(get_args(Verdict))


@pytest.mark.parametrize("verdict", CASES)
def test_a_conversation_produces_the_verdict_with_its_numbers(verdict):
    found = story(*CASES[verdict])
    assert found.verdict == verdict, found.reason
    assert any(character.isdigit() for character in found.reason)


@pytest.mark.parametrize(
    ("verdict", "keys"),
    [
        ("evicted", ["memory", "summary"]),
        ("dropped_by_summary", ["summary_weight", "retrieval"]),
        ("clipped", ["window"]),
        ("cleared_by_switch", ["commands", "threshold", "recall_evidence", "mode"]),
        ("cut_by_threshold", ["threshold"]),
        ("cut_by_k", ["top_k"]),
        ("cut_by_budget", ["retrieved_cap"]),
        ("cut_by_time_range", ["lookback_days"]),
        ("not_found", ["window"]),
    ],
)
def test_the_fix_is_the_one_setting_that_the_verdict_blames(verdict, keys):
    entries, settings, text = CASES[verdict]
    fix = story(entries, settings, text).fix
    assert len(fix.changes) == 1 and set(fix.changes) <= set(keys), fix.changes
    assert story(entries, fix.settings, text).in_prompt


def test_the_json_has_the_fixed_keys_and_the_turn_at_which_the_absence_began():
    engine, run = replayed(forgetful(), sliding())
    found = why(engine, run, "ZX-48213").to_json()
    left = next(turn.trace.turn for turn in list(run)[2:] if "ZX-48213" not in str(turn.request))
    assert found == {"in_prompt": False, "verdict": "evicted", "said_at": [2], "left_at": left, "fix": found["fix"]}
    earlier = why(engine, run, "ZX-48213", left - 1).to_json()
    assert (earlier["in_prompt"], earlier["left_at"], earlier["fix"]) == (True, None, None)


def test_left_at_is_the_latest_absence_when_the_search_brought_it_back_between():
    entries = [*forgetful(ANECDOTE, "What did the parrot do?"), Message("assistant", "It made noise."), *small_talk(3)]
    found = story(entries, searching(neighbour_weight=0), PARROT)
    assert [stretch.sections for stretch in found.timeline] == [("task",), ("recent",), (), ("retrieved",), ()]
    assert found.left_at == found.timeline[-1].first == 34


def test_a_user_message_or_result_belongs_to_its_turn_and_a_reply_to_the_next():
    entries = [
        Message("user", "Find the kiwi."),
        Message("assistant", calls=(ToolCall("1", "find", '{"what": "kiwi"}'),)),
        Message("tool", "kiwi: aisle 4", call_id="1"),
        Message("assistant", "The kiwi is in aisle 4."),
        *said("Thanks.", "Enjoy the kiwi."),
    ]
    assert story(entries, sliding(), "kiwi").to_json()["said_at"] == [1, 2, 2, 3, 4]


@pytest.mark.parametrize("text", ["ｚｘ－４８２１３", "ORDER   number\nis zx"])
def test_matching_folds_width_case_and_whitespace(text):
    assert story(forgetful(rounds=1), sliding(), text).verdict == "present"


def test_a_phrase_does_not_match_across_two_messages():
    assert story(said("the red", "fox ran") + small_talk(1), sliding(), "red fox").verdict == "never_said"


def test_chinese_is_traced_and_fixed():
    entries = forgetful("我的订单号是DH-20931，请记住。", "我的订单号是多少？")
    found = story(entries, sliding(), "订单号是ＤＨ-20931")
    assert (found.verdict, found.in_prompt) == ("evicted", False)
    assert story(entries, found.fix.settings, "订单号是DH-20931").in_prompt


def test_a_phrase_in_the_question_alone_is_in_the_prompt_but_still_missing():
    found = story(*CASES["only_in_question"])
    assert list(found.to_json().values()) == [True, "only_in_question", [2, 33], None, None]
    assert found.missing and found.fix.copy.section != "task"


def test_what_was_never_said_offers_the_closest_messages():
    found = story(*CASES["never_said"])
    assert {forgetful()[id].text for id in found.closest[:2]} == {ORDER, ASKING}
    assert (found.timeline, found.fix, found.advice) == ((), None, "")


@pytest.mark.parametrize(
    ("opening", "section"),
    [
        (Message("system", "Sign off as Bramble."), "system"),
        (Setup(system="Sign off as Bramble."), "system"),
        (
            Setup(tools=({"type": "function", "function": {"name": "f", "description": "Sign off as Bramble."}},)),
            "tools",
        ),
        (Setup(examples=tuple(said("Sign off as Bramble."))), "examples"),
    ],
)
def test_what_the_application_supplies_is_present_on_every_turn(opening, section):
    found = story([opening, *small_talk(3)], sliding(), "as bramble")
    assert (found.verdict, found.timeline) == ("present", ((1, 3, (section,)),))


def test_a_current_value_beside_its_marked_predecessor_is_simply_present():
    entries = [*PRICED, *small_talk(40), Message("user", "How much is the oak table?")]
    engine, run = replayed(entries, searching(window=700))
    assert "(superseded)" in str(run.turn(-1).request)
    assert why(engine, run, "$455").verdict == "present"
    assert story(CASES["contradicted"][0], sliding(), "$455").verdict == "contradicted"


def test_when_no_setting_helps_it_says_so():
    found = story([*said(ANECDOTE), Command("set_mode", "plain"), *small_talk(1)], balanced(), PARROT)
    assert (found.verdict, found.fix) == ("cleared_by_switch", None)
    assert found.advice.startswith("No setting")


def test_a_recorded_run_is_traced_as_it_was_sent_and_fixed_by_replay():
    entries, history = [], []
    for message in forgetful(rounds=6):
        history.append(message.to_openai())
        entries += [message, Recorded({"messages": history[-5:]}, "proxy")] if message.role == "user" else [message]
    engine = Engine(entries)
    found = why(engine, recorded_run(engine), "ZX-48213", settings=balanced(2000))
    assert (found.verdict, found.left_at, found.fix.changes) == ("evicted", 5, {})
    assert "Your application" in found.reason


def test_a_new_question_can_be_traced_without_changing_the_log():
    engine, run = replayed([*said(ANECDOTE), *small_talk(30)], searching())
    verdicts = []
    for question in ("What did the parrot do?", "Which bird do we keep?"):
        with engine.asking(question):
            verdicts.append(why(engine, run, PARROT).verdict)
    assert (verdicts, len(run)) == (["present", "not_found"], 31)


@pytest.mark.parametrize(
    ("entries", "text", "turn", "cause"),
    [(forgetful(), " \n", -1, "empty"), (forgetful(), "x", 99, "no turn 99"), ([], "x", -1, "no turns")],
)
def test_bad_input_names_its_cause(entries, text, turn, cause):
    with pytest.raises(InputError, match=cause):
        story(entries, sliding(), text, turn)
