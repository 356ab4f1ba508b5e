import pytest

from tests.support.chats import events, look_up, prompt, replay, said, shown, small_talk
from turnkeep.entries import Command
from turnkeep.messages import Message

NEXT = Message("user", "Anything else of note")
RULE = said("Always answer in French.")


def switches(run):
    return [event for event in events(run, "switched") if event.trigger not in ("search", "tool")]


@pytest.mark.parametrize(("away", "back"), [("Change topic", "Go back"), ("换个话题", "回到刚才的话题")])
def test_a_change_of_topic_parks_the_window_and_going_back_restores_it(away, back):
    log = [*small_talk(2), *said(away), *small_talk(1, 2), Message("user", back)]
    run = replay(log)
    assert (shown(run.trace(3)), shown(run.trace(5))) == ([4], [0, 1, 2, 3, 8])
    assert [(event.trigger, event.version) for event in switches(run)] == [("change_topic", 1), ("go_back", 2)]
    assert (switches(run)[0].before.window, switches(run)[0].after.parked) == ((0, 1, 2, 3), 1)
    assert not switches(replay(log, commands=False))


def test_starting_over_clears_rolling_state_keeps_memory_and_can_be_undone():
    log = [*RULE, *said("The frame costs $450."), *small_talk(30), Command("start_over"), *small_talk(1, 30)]
    run = replay([*log, Command("undo"), NEXT], compress_to=0.3)
    before, cleared, undone = run.trace(-3), run.trace(-2), run.trace(-1)
    assert (shown(cleared), cleared.summary.items) == ([64], ())
    assert "French" in cleared.memory.text
    assert set(shown(undone)) >= {62, 63, 64, 65}
    assert set(undone.full_summary.items) >= set(before.full_summary.items) != set()


@pytest.mark.parametrize("command", [Command("go_back"), Command("undo"), Command("set_stage", "word " * 2000, "big")])
def test_a_switch_that_is_not_valid_is_rolled_back_and_recorded(command):
    run = replay([*small_talk(2), command, NEXT])
    assert [(event.rolled_back, event.version) for event in switches(run)] == [(True, 0)]
    assert run.turn(-1).request == replay([*small_talk(2), NEXT]).turn(-1).request


def test_a_stage_installs_its_instructions_and_clears_ephemeral_items():
    log = [Message("user", "Find a saddle"), *look_up("a", "saddle S-1"), Message("assistant", "Will S-1 do?")]
    run = replay([*log, Command("note", "coupon"), Command("set_stage", "Take the payment.", "checkout"), NEXT])
    assert run.turn(-1).request["messages"][0] == {"role": "system", "content": "Take the payment."}
    assert (switches(run)[0].before.scratch, switches(run)[0].after.scratch) == ((1, 2), ())
    assert "coupon" not in prompt(run.turn(-1))


def test_a_note_lasts_for_one_request_and_its_tool_loop():
    log = [Command("note", "2 saddles", "basket"), Message("user", "Pay"), *look_up("a", "paid")]
    run = replay([*log, Message("assistant", "Done."), NEXT])
    assert ["basket: 2 saddles" in prompt(turn) for turn in run] == [True, True, False]


def test_a_failed_call_rolls_back_ephemeral_state_and_leaves_with_its_exchange():
    log = [Command("note", "draft order"), Message("user", "Order it"), *look_up("a", "Error: out of stock")]
    run = replay([*log, Message("assistant", "It failed. Shall I try another?"), Message("user", "Yes, another")])
    assert [(event.trigger, event.rolled_back) for event in switches(run)] == [("tool_failure", True)]
    assert "draft order" not in prompt(run.turn(2)) and "out of stock" in prompt(run.turn(2))
    assert shown(run.trace(3)) == [0, 3, 4]


def test_a_failure_straight_after_a_switch_restores_the_whole_snapshot():
    stage = [*small_talk(1), Command("set_stage", "Take the payment.", "checkout")]
    at_once = replay([*stage, Message("user", "Pay"), *look_up("a", "Error: declined")])
    malformed = replay([*stage, Message("user", "Pay"), Command("rollback")])
    later = replay([*stage, *small_talk(1, 1), Message("user", "Pay"), *look_up("a", "Error: declined")])
    assert [run.trace(-1).stage for run in (at_once, malformed, later)] == ["", "", "checkout"]


def test_a_context_length_error_makes_the_retry_smaller_and_only_that_turn():
    log = [*small_talk(12), NEXT]
    refused, retried = replay(log, window=4000).trace(-1), replay([*log, Command("overflow")], window=4000).trace(-1)
    assert retried.turn == refused.turn
    assert retried.budget.total < 0.7 * refused.budget.total
    pasted = [Message("user", "long " * 3000)]
    run = replay([*pasted, Command("overflow"), Message("assistant", "Read."), *pasted], window=4000)
    assert [trace.slots[-1].limit is None for trace in run.traces()] == [False, True]


def test_a_command_shows_before_any_turn_has_followed_it():
    run = replay([*small_talk(2), Command("start_over")])
    assert run.upcoming().lifetimes().window == ()
    assert shown(run.trace(-1)) == [0, 1, 2]
