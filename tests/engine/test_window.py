from datetime import UTC, datetime, timedelta

import pytest

from tests.support.chats import events, prompt, replay, said, shown, small_talk
from turnkeep.entries import Command
from turnkeep.messages import Message

NEXT = Message("user", "Anything else of note")
MONDAY = datetime(2026, 3, 2, 9, tzinfo=UTC)
QUIET = {"trigger_a_leaving": 0, "trigger_a_share": 0, "trigger_a_burst": 0}


def classed(grade, ids):
    return [Command("set_class", grade, message=id) for id in ids]


def test_small_talk_leaves_before_facts_and_facts_before_instructions():
    log = [*small_talk(3), *classed("A", [0]), *classed("B", [2]), *small_talk(12, 3), NEXT]
    first = next(
        trace
        for trace in replay(log).traces()
        if trace.full_summary.items or (4 not in shown(trace)[:5] and trace.turn > 3)
    )
    assert shown(first)[:4] == [0, 1, 2, 3]
    assert 0 not in shown(replay(log, by_class=False).trace(first.turn))


def test_an_eviction_gives_the_rule_and_its_numbers():
    evicted = events(replay([*small_talk(15), NEXT]), "evicted")[0]
    assert (evicted.messages, evicted.grade, evicted.rule, evicted.summarised) == ((0, 1), "C", "tokens", True)
    assert evicted.reason.startswith("Class C, oldest; recent turns needed 4")


def test_the_last_messages_stay_whatever_their_class():
    log = [*small_talk(12), *classed("B", range(24)), *small_talk(3, 12), NEXT]
    assert shown(replay(log, compress_to=0, compress_at=0).trace(-1)) == list(range(24, 31))
    assert shown(replay(log, compress_to=0, compress_at=0, keep_last=2).trace(-1)) == [28, 29, 30]


def test_the_newest_exchange_is_clipped_rather_than_lost():
    run = replay([*small_talk(2), *said("Write an essay", "OPENING " + "word " * 3000 + "ENDING"), NEXT])
    assert "OPENING" in prompt(run.turn(-1)) and "ENDING" in prompt(run.turn(-1))
    assert shown(run.trace(-1)) == [4, 5, 6]


def test_a_pin_keeps_a_message_and_brings_back_one_that_left():
    early = [*small_talk(1), Command("pin", message=0), *small_talk(40, 1), NEXT]
    late = [*small_talk(41), Command("pin", message=0), NEXT]
    released = [*early[:-1], Command("unpin", message=0), *small_talk(20, 41), NEXT]
    assert shown(replay(early).trace(-1))[:2] == shown(replay(late).trace(-1))[:2] == [0, 1]
    assert 0 not in shown(replay(released).trace(-1))


@pytest.mark.parametrize(("limit", "most"), [({"max_rounds": 4}, 8), ({"max_messages": 6}, 6), ({"max_rounds": 1}, 2)])
def test_a_limit_by_count_applies_before_the_limit_in_tokens(limit, most):
    run = replay(small_talk(20), "sliding-window", window=8000, **limit)
    assert [len(trace.slots) - 1 for trace in run.traces()[5:]] == [most] * 15


def test_a_limit_evicts_down_to_a_lower_mark_so_that_the_start_stays_the_same():
    marks, exact = replay(small_talk(60)), replay(small_talk(60), compress_at=1, compress_to=1)
    assert len(events(marks, "compressed")) * 2 < len(events(exact, "compressed"))


def test_bare_acknowledgements_leave_without_a_compression():
    run = replay([*small_talk(2), *said("ok", "Great.") * 80, NEXT])
    assert {event.rule for event in events(run, "evicted")} == {"bare"}
    assert not events(run, "compressed")
    assert shown(run.trace(-1))[:4] == [0, 1, 2, 3]


@pytest.mark.parametrize(
    ("trigger", "changes", "important"),
    [
        ("pressure", {}, []),
        ("rounds", {"trigger_rounds": 6, "fold_to_rounds": 4}, []),
        ("size", {"trigger_tokens": 300, "fold_to_rounds": 4}, []),
        ("class_a_leaving", {"trigger_a_leaving": 3}, range(200)),
        ("class_a_share", {"trigger_a_share": 0.6}, range(200)),
        ("class_a_burst", {"trigger_a_burst": 3}, range(200)),
    ],
)
def test_each_trigger_is_named_with_its_numbers(trigger, changes, important):
    log = []
    for id, message in enumerate(small_talk(40)):
        log += [message, *classed("A", [id] * (id in important))]
    first = events(replay(log, window=2000, compress_to=0.4, **{**QUIET, **changes}), "compressed")[0]
    assert first.trigger == trigger
    assert any(character.isdigit() for character in first.reason)


def test_compressing_by_hand_fires_only_if_it_frees_something():
    assert [event.trigger for event in events(replay([*small_talk(6), Command("compress"), NEXT]), "compressed")] == [
        "manual"
    ]
    assert not events(replay([*small_talk(2), Command("compress"), NEXT]), "compressed")


def test_class_a_leaving_with_nowhere_to_go_is_a_warning():
    log = [*small_talk(1), *classed("A", [0]), *small_talk(8, 1), NEXT]
    run = replay(log, summary=False, compress_at=0, compress_to=0)
    assert [(event.code, event.messages) for event in events(run, "warning")] == [("class_a_lost", (0,))]


def test_old_history_folds_at_once_or_at_the_next_compression_and_what_stays_is_dated():
    log = [*small_talk(6, time=MONDAY), Message("user", "Back again", time=MONDAY + timedelta(days=2))]
    at_once, waiting = replay(log, fold_old="at_once", window=4000), replay(log, window=4000)
    assert shown(at_once.trace(-1)) == list(range(6, 13))
    assert {event.rule for event in events(at_once, "evicted")} == {"age"}
    assert shown(waiting.trace(-1)) == shown(replay(log, fold_old="at_once", fold_hours=72, window=4000).trace(-1))
    assert not events(waiting, "evicted")
    assert "[2026-03-02]\n" in prompt(waiting.turn(-1)) and "[2026-03-04]\nBack again" in prompt(waiting.turn(-1))
    assert "2026" not in prompt(replay(log, fold_old="never", window=4000).turn(-1))


def test_a_system_prompt_past_the_compression_mark_does_not_compress_on_every_turn():
    run = replay([Message("system", "word " * 1670), *small_talk(30)], window=2000)
    folded = [id for event in events(run, "compressed") for id in event.messages]
    assert 1 <= len(events(run, "compressed")) <= 6
    assert folded == list(range(1, len(folded) + 1))


def test_a_revoked_rule_does_not_outstay_its_revocation():
    log = [*said("Always answer in French."), *small_talk(4), *said("You no longer need to answer in French."), NEXT]
    run = replay(log, window=4000)
    assert [(event.messages, event.rule) for event in events(run, "evicted")] == [((0, 1), "revoked")]
    assert "Always answer in French" not in prompt(run.turn(-1))
