import json

from tests.support.chats import events, look_up, prompt, replay, said, shown, small_talk
from turnkeep.entries import Command
from turnkeep.messages import Message, ToolCall

ROWS = json.dumps([{"sku": f"ZX-{n}", "stock": n * 7} for n in range(12)])
TASK = [Message("user", "Check the saddle stock"), *look_up("a", ROWS), Message("assistant", "Saddles are plentiful.")]


def roles(turn):
    return [message["role"] for message in turn.request["messages"]]


def test_a_call_and_its_result_leave_together():
    run = replay([*TASK, Message("user", "Go on")], "sliding-window", window=150)
    assert roles(run.turn(2)) == ["user", "assistant", "tool"]
    assert roles(run.turn(3)) == ["user", "assistant", "user"]


def test_an_orphan_result_is_reported_and_a_reused_id_pairs_with_the_nearest_call():
    log = [Message("user", "Go"), Message("tool", "stray", call_id="a"), *look_up("a", "one"), *look_up("a", "two")]
    run = replay(log)
    assert [m["content"] for m in run.turn(-1).request["messages"] if m["role"] == "tool"] == ["one", "two"]
    assert [(event.messages, event.rule) for event in events(run, "evicted")] == [((1,), "unpaired")]


def test_a_call_that_never_got_its_result_is_left_out_and_its_sibling_stays():
    calls = (ToolCall("a", "first", "{}"), ToolCall("b", "second", "{}"))
    log = [Message("user", "Go"), Message("assistant", calls=calls), Message("tool", "done", call_id="b")]
    assert [call["id"] for call in replay(log).turn(-1).request["messages"][1]["tool_calls"]] == ["b"]


def test_a_long_tool_loop_compacts_and_keeps_the_task_and_the_open_round():
    log = [Message("user", "Audit every warehouse.")]
    for n in range(30):
        log += look_up(f"c{n}", f"warehouse {n}: " + "crate of spokes, " * 118)
    run = replay(log, window=4000)
    *_, caller, result = run.turn(-1).request["messages"]
    assert "Audit every warehouse." in prompt(run.turn(-1))
    assert (caller["reasoning_content"], result["content"]) == ("I need c29.", log[-1].text)
    assert {event.rule for event in events(run, "evicted")} == {"scratch"}
    assert 1 < len(events(run, "compressed")) < 15
    assert run.trace(-1).mode == "tool"


def test_results_leave_scratch_when_the_task_closes():
    closed = replay([*TASK, Command("close_task"), Message("user", "And the saddle stock in the other shop?")])
    assert shown(closed.trace(-1)) == [0, 3, 4]
    assert [event.rule for event in events(closed, "evicted")] == ["task_closed"]
    assert shown(replay([*TASK, Message("user", "Thanks!")]).trace(-1)) == [0, 3, 4]
    assert shown(replay([*TASK, Message("user", "Thanks!")], scratch=False).trace(-1)) == [0, 1, 2, 3, 4]


def test_retrieved_text_stays_through_its_tool_loop_and_no_longer():
    log = [*said("The locker code word is marmalade."), *small_talk(30)]
    log += [Message("user", "What was the locker code word?"), *look_up("a", "ok"), Message("assistant", "Found it.")]
    run = replay([*log, Message("user", "Lovely weather today")])
    asked, looped, after = run.turn(-3), run.turn(-2), run.turn(-1)
    assert 0 in asked.trace.retrieval.sources
    assert looped.trace.retrieval.sources == asked.trace.retrieval.sources
    assert "What was the locker code word?" in [message["content"] for message in after.request["messages"]]


def test_a_log_with_no_user_message_still_makes_a_valid_request():
    assert roles(replay(look_up("a", "ready")).turn(1)) == ["user", "assistant", "tool"]
