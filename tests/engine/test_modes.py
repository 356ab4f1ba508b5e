from itertools import pairwise

from tests.support.chats import events, prompt, replay, said, shown, small_talk
from turnkeep.entries import Command
from turnkeep.messages import Message

LOG = [
    Message("system", "Be kind."),
    *said("Always answer in French."),
    *said("The locker code word is marmalade."),
    *said("The frame costs $450."),
    *small_talk(60),
]
QUESTION = "What was the locker code word?"


def test_the_mode_follows_from_the_search():
    run = replay(LOG)
    assert run.ask("Zip zap zop").trace.mode == "light"
    asked = run.ask(QUESTION)
    assert asked.trace.mode == "recall"
    assert [(e.source, e.target) for e in asked.trace.events if e.kind == "switched"] == [
        (run.trace(-1).mode, "recall")
    ]


def test_in_recall_older_turns_lend_their_room_for_that_turn_only():
    question = "What did we say earlier about owls, rivers and clouds?"
    lending, keeping = (replay(LOG, mode="recall", recall_tokens=n, compress_to=0.8).ask(question) for n in (3000, 0))
    assert "lent" in {event.rule for event in lending.trace.events if event.kind == "evicted"}
    assert lending.trace.budget.used["recent"] < keeping.trace.budget.used["recent"]
    assert lending.trace.retrieval.tokens > keeping.trace.retrieval.tokens
    assert shown(lending.trace)[-6:] == shown(keeping.trace)[-6:]


def test_plain_mode_sends_only_the_system_prompt_and_the_task():
    expected = [{"role": "system", "content": "Be kind."}, {"role": "user", "content": QUESTION}]
    assert replay(LOG, mode="plain").ask(QUESTION).request["messages"] == expected
    assert replay([*LOG, Command("set_mode", "plain")]).ask(QUESTION).request["messages"] == expected


def test_a_plain_start_lasts_until_the_user_refers_back_or_asks_for_context():
    run = replay(small_talk(2), start_plain=True)
    assert shown(run.ask("How tall is a giraffe?").trace) == [4]
    for text in ("What did you say earlier?", "context mode on", "打开上下文模式"):
        assert shown(run.ask(text).trace) == [0, 1, 2, 3, 4]


def test_sections_stand_in_a_fixed_order_and_a_setting_moves_retrieved_text_ahead():
    system, first, *_, last = replay(LOG, closing_line=True).ask(QUESTION).request["messages"]
    assert system["content"] == "Be kind."
    assert first["content"].startswith("<memory>") and "<summary>" in first["content"]
    assert last["content"].startswith("<retrieved>") and last["content"].endswith(f"guessing.\n{QUESTION}")
    _, first, *_, last = replay(LOG, reference_first=True).ask(QUESTION).request["messages"]
    assert "<retrieved>" in first["content"] and last["content"] == QUESTION


def test_standing_rules_are_repeated_on_a_schedule_and_on_drift():
    log = [*said("Always answer in French."), *small_talk(11)]
    reminded = [turn.trace.turn for turn in replay(log) if "<reminder>" in prompt(turn)]
    assert reminded == [5, 10]
    assert not events(replay(log, remind_every=0), "reminded")
    assert "French" in replay(log).ask("No, that's wrong.").request["messages"][-1]["content"]
    assert "French" in replay([*log, Command("drift")]).ask("Go on").request["messages"][-1]["content"]
    assert (
        "French" not in replay(log, remind_on_drift=False).ask("No, that's wrong.").request["messages"][-1]["content"]
    )


def test_the_reused_prefix_in_the_trace_is_what_the_requests_share():
    run = replay(LOG, window=2000)
    turns, tokenizer = list(run), run.meter.tokenizer
    for before, after in pairwise(turns):
        same = 0
        for old, new in zip(before.request["messages"], after.request["messages"], strict=False):
            if old != new:
                break
            same += tokenizer.count_message(old)
        head = before.trace.memory.tokens + before.trace.summary.tokens
        assert same <= after.trace.prefix.tokens <= same + head + tokenizer.per_request
    assert {"", "summary", "eviction"} <= {turn.trace.prefix.cause for turn in turns}


def test_class_a_messages_do_not_lend_their_room():
    log = [*small_talk(60), Command("set_class", "A", message=110)]
    asked = replay(log, mode="recall", compress_to=0.8).ask("What did we say earlier about owls, rivers and clouds?")
    assert shown(asked.trace) == [110, 111, *range(114, 121)]


def test_a_message_with_two_stale_values_brings_both_corrections():
    log = said("The frame costs $450. The saddle costs $80.")
    for n, text in enumerate(["Sorry, the frame costs $480.", "Sorry, the saddle costs $95."]):
        log += [*small_talk(3, 3 * n), *said(text)]
    asked = replay(
        [*log, *small_talk(60, 6)], summary=False, by_class=False, fill_recall=False, top_k=1, chain_records=0
    )
    retrieved = "".join(asked.ask("Was the frame $450 and the saddle $80?").trace.retrieval.lines)
    assert all(value in retrieved for value in ("$450", "$480", "$95"))
