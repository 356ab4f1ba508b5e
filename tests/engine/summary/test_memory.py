from datetime import timedelta

import pytest

from tests.support.chats import events, prompt, replay
from tests.support.small_talk import MONDAY, chat, small_talk
from turnkeep.entries import Command, Setup

COMPRESS = Command("compress")


def memory(*items, **changes):
    run = replay(chat(*items), **{"keep_last": 0, "window": 2000, **changes})
    return [item.text for item in run.trace(-1).memory.items]


def test_rules_are_lifted_at_once_and_preferences_when_they_leave():
    said = ("Never use emojis.", "Fine.", "I prefer window seats.", "Fine.")
    assert memory(*said, "So?") == ["Never use emojis."]
    assert memory(*said, COMPRESS, "So?") == ["Never use emojis.", "I prefer window seats."]
    assert memory(*said, COMPRESS, "So?", memory=False) == []


@pytest.mark.parametrize("language", ["en", "zh"])
def test_small_talk_leaves_memory_empty(language):
    assert memory(*small_talk(language, 99)) == []


def test_a_rule_said_twice_is_held_once():
    assert memory("Never use emojis.", "Fine.", "Please, never use emojis!") == ["Never use emojis."]


@pytest.mark.parametrize(
    ("first", "later", "ask"),
    [
        ("My name is Robert.", "Call me Bobby instead.", "What is my name?"),
        ("我叫王建国。", "还是叫我老王吧。", "我叫什么？"),
    ],
)
def test_the_newer_name_is_presented_as_current(first, later, ask):
    run = replay(chat(first, "Hi!", later, "Hi!", *small_talk("en", 80)))
    turn = run.ask(ask)
    assert f"{later} (current)" in turn.trace.memory.text
    assert all("(superseded)" in line for line in prompt(turn).splitlines() if first in line)


def test_a_corrected_constraint_stays_in_memory_with_its_new_value():
    text = replay(chat("My budget is $500.", "Fine.", "Actually, make that $800.")).trace(-1).memory.text
    assert ("budget" in text, "$800" in text, "$500" in text) == (True, True, False)


def test_items_expire():
    said = (
        "For today, keep your answers short.",
        "Fine.",
        Command("remember", "Gate 4", expires=MONDAY + timedelta(3)),
    )
    assert len(memory(*said, "So?")) == 2
    assert memory(*said, timedelta(days=2), "So?") == ["Gate 4"]
    assert memory(*said, timedelta(days=4), "So?") == []


def test_the_lowest_priority_gives_way_and_moves_to_the_summary():
    said = ("I prefer window seats on long flights.", "Fine.", COMPRESS, "Never use emojis in any reply.")
    trace = replay(chat(*said), keep_last=0, memory_cap=22).trace(-1)
    assert [item.text for item in trace.memory.items] == ["Never use emojis in any reply."]
    assert "window seats" in trace.summary.text


def test_items_added_by_hand_rank_by_their_priority():
    added = [
        Command("remember", f"The {name} gate is open all night", priority=p)
        for name, p in (("north", 5), ("south", 1))
    ]
    assert memory(*added, "So?", memory_cap=22) == ["The north gate is open all night"]


def test_what_is_forgotten_by_hand_does_not_come_back_when_its_message_leaves():
    forget = Command("forget", "Never use emojis.")
    trace = replay(chat("Never use emojis.", "Fine.", forget, COMPRESS, "So?"), keep_last=0).trace(-1)
    assert "emojis" not in trace.memory.text + trace.summary.text
    assert memory("Never use emojis.", "Fine.", forget, Command("remember", forget.text), "So?") == [forget.text]


@pytest.mark.parametrize("on", [True, False])
def test_shared_items_are_sent_and_only_the_application_changes_them(on):
    said = (Setup(shared=("We close at five.",)), "Hello", "Hi", Command("forget", "We close at five."), "So?", "So.")
    run = replay(chat(*said, Setup(shared=("We close at six.",)), "And now?"), memory=on)
    assert "We close at five." in prompt(run.turn(2))
    assert [event.code for event in events(run, "warning")] == ["read_only"]
    assert [item.text for item in run.trace(3).memory.items] == ["We close at six."]
