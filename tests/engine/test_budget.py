import json

import pytest

from tests.support.chats import events, look_up, prompt, replay, said, shown, small_talk
from tests.support.generated import IMAGE, TOOL
from turnkeep.engine.budget import divide
from turnkeep.entries import Document, Setup
from turnkeep.messages import Message
from turnkeep.settings import Settings

SECTIONS = ("recent", "summary", "retrieved")
EVEN = Settings(recent_weight=1, summary_weight=1, retrieved_weight=1)


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({}, [400, 400, 400]),
        ({"recent_weight": 2}, [600, 300, 300]),
        ({"recent_cap": 200}, [200, 500, 500]),
        ({"summary_floor": 800}, [200, 800, 200]),
        ({"summary_floor": 1800, "recent_floor": 600}, [300, 900, 0]),
        ({"recent_weight": 0, "summary_weight": 0, "retrieved_weight": 0}, [0, 0, 0]),
    ],
)
def test_room_is_divided_by_weight_within_floors_and_caps(changes, expected):
    assert list(divide(1200, SECTIONS, EVEN.change(changes)).values()) == expected


def test_reserve_and_usable_share_come_off_first():
    assert replay(said("Hi"), reserve=0.15).trace(1).budget.limit == 850
    assert replay(said("Hi"), usable=0.7).trace(1).budget.limit == 700


def test_unspent_room_is_lent_and_the_trace_says_by_whom():
    budget = replay([Message("user", "Look it up"), *look_up("a", "row " * 600)]).trace(-1).budget
    assert {loan.borrower for loan in budget.loans} == {"scratch"}
    assert budget.loans[0].lender == "recent"
    assert sum(loan.tokens for loan in budget.loans) == budget.used["scratch"] - budget.allowed["scratch"]


def test_the_order_of_cuts_is_a_setting():
    log = [*said("Always answer in French."), *small_talk(6), Message("user", "long " * 790)]
    default, memory_first = replay(log).trace(-1), replay(log, cut_order="memory").trace(-1)
    assert default.memory.items
    assert not memory_first.memory.items
    assert default.slots[-1].limit is None


def test_a_message_larger_than_the_window_keeps_both_ends():
    text = "FIRST " + "汉字和 words " * 50_000 + " LAST"
    run = replay([Message("user", text)])
    sent = prompt(run.turn(1))
    assert sent.startswith("FIRST") and sent.endswith("LAST") and "characters cut" in sent
    assert 900 < run.trace(1).budget.total <= 950
    assert run.transcript.messages[0].text == text


def test_one_outsized_turn_displaces_history_for_that_turn_only():
    run = replay([*small_talk(3), *said("long " * 2000), Message("user", "Next")], "sliding-window")
    assert shown(run.trace(4)) == [6]
    assert {event.rule for event in run.trace(4).events if event.kind == "evicted"} == {"squeezed"}
    assert [exchange.start for exchange in run.state(4).window] == [0, 2, 4]


def test_clipped_call_arguments_stay_valid_json_and_keep_their_short_values():
    log = [Message("user", "Save it"), *look_up("a", "saved", path="notes.txt", body="line of text\n" * 3000)]
    call = replay(log).turn(-1).request["messages"][-2]["tool_calls"][0]
    arguments = json.loads(call["function"]["arguments"])
    assert arguments["path"] == "notes.txt"
    assert "characters cut" in arguments["body"]


def test_an_image_costs_a_flat_estimate():
    log = [Message("user", "What is this?", parts=(IMAGE,))]
    plain = replay([Message("user", "What is this?")]).trace(1).budget.total
    assert replay(log).trace(1).budget.total == plain + 500
    assert replay(log, image_tokens=85).trace(1).budget.total == plain + 85
    assert replay(log).turn(1).request["messages"][0]["content"][1] == IMAGE.content


def test_tool_definitions_count_and_are_sent():
    turn = replay([Setup(tools=(TOOL,)), Message("user", "Hi")]).turn(1)
    assert turn.request["tools"] == [TOOL]
    assert turn.trace.budget.used["tools"] > 15


def test_examples_over_their_cap_go_in_pairs_with_a_warning():
    run = replay([Setup(examples=tuple(small_talk(3))), Message("user", "Hi")], examples_cap=60)
    assert [message["role"] for message in run.turn(1).request["messages"]] == ["user", "assistant", "user"]
    assert [event.code for event in events(run, "warning")] == ["examples_cut"]


def test_knowledge_adds_the_instruction_to_cite_and_the_closing_line():
    manual = Setup(system="Be kind.", documents=(Document("m.md", "The frame is made of steel."),))
    system, user = replay([manual, Message("user", "What is the frame made of?")]).turn(1).request["messages"]
    assert system["content"].startswith("Be kind.") and "cite" in system["content"]
    assert "made of steel" in user["content"] and "instead of guessing" in user["content"]
