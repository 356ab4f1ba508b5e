import contextlib

import pytest
from hypothesis import given, settings

from tests.support import generated
from tests.support.chats import events, look_up, said, small_talk
from tests.support.generated import TOOL
from tests.support.stores import SMALL, converse
from turnkeep import Session
from turnkeep.analysis.cost import cost
from turnkeep.analysis.kept import facts_kept
from turnkeep.analysis.recorded import Origin, recorded_run
from turnkeep.engine import Engine
from turnkeep.entries import Conversation, Recorded, Setup
from turnkeep.errors import InputError
from turnkeep.messages import Message, ToolCall
from turnkeep.tokens import load_tokenizer

SYSTEM = {"role": "system", "content": "You sell bicycles."}
PRICE = "The steel touring frame costs $450 with its fork"
CHAT = said(f"{PRICE}.") + small_talk(4)


def application(build, chat=CHAT):
    """The run of an application that makes each request from its whole history with `build`."""
    entries, requests = [Setup(system=SYSTEM["content"])], []
    for id, message in enumerate(chat):
        entries.append(message)
        if message.role != "assistant":
            built = build([each.to_openai() for each in chat[: id + 1]])
            requests.append(built if isinstance(built, dict) else {"model": "theirs", "messages": built})
            entries.append(Recorded(requests[-1], "proxy"))
    run = recorded_run(Engine(entries))
    for turn, request in zip(run, requests, strict=True):
        assert turn.request == request and turn.trace.inferred
        assert turn.trace.budget.total == load_tokenizer("o200k_base").count_request(request)
        assert min(turn.trace.budget.used.values()) >= 0
        assert all(event.reason.startswith("Inferred") for event in turn.trace.events if hasattr(event, "reason"))
    return run


def codes(trace):
    return [event.code for event in trace.events if event.kind == "warning"]


def test_a_log_with_no_request_has_no_recorded_run_until_one_is_sent():
    session = Session.from_conversation(Conversation(tuple(CHAT)), SMALL, store=False)
    assert recorded_run(session.engine) is None
    session.prepare("And now?")
    run = recorded_run(session.engine)
    assert run is recorded_run(session.engine)
    assert [run.recorded(turn) for turn in range(1, 7)] == [False] * 5 + [True]
    assert run.origin(1) == Origin(False, "", 0, (), False)
    assert (codes(run.trace(5)), codes(run.turn(5).trace), codes(run.trace(6))) == (["not_recorded"],) * 2 + ([],)
    with pytest.raises(InputError, match="no turn 7"):
        run.trace(7)


def test_our_own_turns_have_the_engines_trace_under_the_settings_of_their_time():
    session, live = Session(SMALL, store=False), []
    for n in range(30):
        if n == 22:
            session.configure(SMALL.change({"window": 600}))
        live.append(session.prepare(small_talk(1, n)[0]))
        session.record(small_talk(1, n)[1])
    run = recorded_run(Session.from_conversation(Conversation(tuple(session.entries)), store=False).engine)
    assert [turn.to_json() for turn in run] == [turn.to_json() for turn in live]
    assert [trace.budget.window for trace in run.traces()] == [1000] * 22 + [600] * 8
    assert run.departures(-1) == session.engine.replay(session.settings).departures(-1) != {}


def test_a_retried_turn_gives_its_last_request_and_counts_the_rest():
    session = Session(SMALL, store=False)
    converse(session, small_talk(12))
    first = session.prepare("And now?")
    run = recorded_run(session.engine)
    assert run.turn(-1).request == first.request
    session.fail("Too long.", too_long=True)
    second = session.prepare()
    assert run.turn(-1).request == second.request != first.request
    assert run.trace(-1).budget == second.trace.budget
    assert run.origin(-1) == Origin(True, "turnkeep", 2, ("Too long.",), False)
    session.append(Message("user", "Never mind"))
    assert not run.recorded(-1)


def test_our_own_request_is_never_replaced_by_what_we_would_build_now():
    summary = "<summary>\n- The frame costs $450\n</summary>\n"
    sent = [{"role": "user", "content": summary + CHAT[2].text}, CHAT[3].to_openai(), CHAT[4].to_openai()]
    session = Session(SMALL, store=False)
    session.append(*CHAT[:5], Recorded({"messages": sent}))
    run = recorded_run(session.engine)
    trace = run.trace(3)
    assert run.turn(3).request == {"messages": sent} and run.origin(3).inferred and codes(trace) == ["replay_differs"]
    assert [slot.message for slot in trace.slots] == [2, 3, 4]
    assert [item.text for item in trace.summary.items] == ["- The frame costs $450"]


def test_a_whole_history_drops_nothing_and_keeps_its_prefix():
    run = application(lambda history: [SYSTEM, *history])
    assert not any(trace.events or trace.prefix.cause for trace in run.traces())
    assert run.trace(5).prefix.tokens == run.trace(4).budget.total - 3
    assert [slot.section for slot in run.trace(2).slots] == ["recent", "recent", "task"]


def test_a_sliding_window_shows_when_each_message_was_dropped():
    run = application(lambda history: [SYSTEM, *history[-3:]])
    assert {id: gone.turn for id, gone in run.departures(4).items()} == {0: 3, 1: 3, 2: 4, 3: 4}
    assert {(event.rule, event.summarised) for event in events(run, "evicted")} == {("inferred", False)}
    assert [(each.cause, each.turns) for each in cost(run).breaks] == [("eviction", (3, 4, 5))]
    assert (facts_kept(run, 2).held, facts_kept(run, 3).held) == (1, 0)


@pytest.mark.parametrize(
    "summarise",
    [
        lambda text: [SYSTEM, {"role": "system", "content": f"Summary of the conversation so far:\n{text}"}],
        lambda text: [{"role": "system", "content": f"{SYSTEM['content']}\n\n之前的对话摘要：\n{text}"}],
        lambda text: [SYSTEM, {"role": "assistant", "content": text}],
    ],
    ids=["a message of its own", "inside the system prompt", "unlabelled"],
)
def test_a_summary_is_told_from_the_messages_that_it_replaces(summarise):
    run = application(lambda h: [*summarise("They priced a frame."), *h[4:]] if len(h) > 6 else [SYSTEM, *h])
    (compressed,) = events(run, "compressed")
    assert compressed.messages == (0, 1, 2, 3) and all(event.summarised for event in events(run, "evicted"))
    assert "They priced a frame." in run.trace(5).summary.text and run.trace(5).budget.used["summary"] > 0
    assert events(run, "revised")[0].added[-1].text == "They priced a frame."
    assert run.trace(4).prefix.cause and not run.trace(5).prefix.cause


def test_quoted_history_is_retrieval_and_other_added_text_is_knowledge():
    def build(history):
        recalled = f"Relevant:\nuser: {PRICE}.\n\n{history[-1]['content']}"
        manual = {"role": "system", "content": f"Context: page {len(history)} of the manual."}
        return [SYSTEM, manual, {"role": "user", "content": recalled}] if len(history) > 4 else [SYSTEM, *history]

    run = application(build)
    trace = run.trace(4)
    assert trace.retrieval.sources == (0,) and PRICE in trace.retrieval.hits[0].text
    assert [hit.text for hit in trace.knowledge.hits] == ["Context: page 7 of the manual."]
    assert [(slot.message, slot.section, slot.limit) for slot in trace.slots] == [(6, "task", None)]
    assert trace.prefix.cause == "knowledge"


def test_a_clipped_result_is_reported_once():
    rows = "row, " * 200
    loop = [Message("assistant", calls=(ToolCall("a", "look_up", "{}"),)), Message("tool", rows, call_id="a")]
    chat = [Message("user", "List them"), *loop, Message("assistant", "Many rows."), *small_talk(2)]
    run = application(
        lambda h: [m | {"content": rows[:40]} if m["role"] == "tool" and len(h) > 3 else m for m in h], chat
    )
    (clipped,) = events(run, "clipped")
    assert clipped.message == 2 and clipped.tokens_after < clipped.tokens_before / 10
    assert (run.trace(2).mode, run.trace(3).prefix.cause) == ("tool", "rewritten message")
    assert run.trace(2).budget.used["scratch"] > 400


@pytest.mark.parametrize(
    ("build", "cause"),
    [
        (lambda h: [{"role": "system", "content": f"It is 09:{len(h):02}. {SYSTEM['content']}"}, *h], "system prompt"),
        (lambda h: {"messages": [SYSTEM, *h], "tools": [TOOL] * len(h)}, "tools"),
    ],
)
def test_what_breaks_the_cache_is_named_with_the_tokens_billed_again(build, cause):
    run = application(build)
    assert [trace.prefix.cause for trace in run.traces()] == ["", *[cause] * 4]
    assert run.trace(5).prefix.billed_again >= sum(slot.tokens for slot in run.trace(4).slots)
    assert not events(run, "evicted") and not run.trace(5).summary.text


def test_a_task_inside_a_template_is_found_when_early_rounds_are_dropped():
    chat = [Message("user", "List the frames in stock"), *look_up("a", "Steel"), *look_up("b", "Carbon")]
    run = application(lambda h: [{"role": "user", "content": f"Do this: {h[0]['content']}"}, *h[1:][-2:]], chat)
    assert [(slot.message, slot.section) for slot in run.trace(3).slots] == [
        (0, "task"),
        (3, "scratch"),
        (4, "scratch"),
    ]
    assert set(run.departures(3)) == {1, 2}


@settings(max_examples=15)
@given(generated.logs(), generated.settings())
def test_any_live_session_is_explained_by_the_engine_and_can_be_inferred_too(entries, chosen):
    session = Session(chosen, store=False)
    for entry in entries:
        if getattr(entry, "role", None) == "assistant" and session.unanswered:
            with contextlib.suppress(InputError):
                session.prepare()
        session.append(entry)
    theirs = [Recorded(e.request, "proxy") if isinstance(e, Recorded) else e for e in session.entries]
    own, inferred = recorded_run(Engine(session.entries)), recorded_run(Engine(theirs))
    for turn in filter(own.recorded, range(1, len(own) + 1)) if own else ():
        assert not own.origin(turn).inferred and inferred.origin(turn).inferred
        trace = inferred.trace(turn)
        assert trace.message in [slot.message for slot in trace.slots] and min(trace.budget.used.values()) >= 0


def test_a_message_that_comes_back_is_restored():
    run = application(lambda history: history[-1:] if len(history) == 3 else history)
    assert [event.messages for event in events(run, "restored")] == [(0, 1)]
    assert (set(run.departures(2)), run.departures(3)) == ({0, 1}, {})
