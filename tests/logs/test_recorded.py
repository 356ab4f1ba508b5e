import json

import pytest

from tests.support import logs
from tests.support.logs import CHAT, completion, lines, opened, outline, read, requests, said, say, span
from turnkeep.entries import Failure
from turnkeep.errors import InputError
from turnkeep.messages import Usage

SYSTEM = say("system", "Be brief.")


def exchange(number, who=""):
    return [say("user", f"{who}q{number}"), say("assistant", f"{who}a{number}")]


def calls(build, turns=6, who="", **more):
    """An application's log, where `build(history, question)` gives the messages that it sends."""
    history, log = [], []
    for number in range(turns):
        question, answer = exchange(number, who)
        request = {"model": "m", "messages": build(history, question)}
        log.append({"request": request, "response": completion(answer), "timestamp": 1_750_000_000 + number, **more})
        history += [question, answer]
    return log


def whole(history, question):
    return [SYSTEM, *history, question]


def transcript(turns=6, who=""):
    return ["Be brief.", *(part for n in range(turns) for part in (f"{who}q{n}", "Recorded", f"{who}a{n}"))]


@pytest.mark.parametrize("name", logs.RECORDINGS)
def test_every_recording_gives_one_transcript_with_each_request_after_its_cause(name):
    log = opened(logs.RECORDINGS[name])
    conversation = log.conversation(0)
    assert (log.format, len(log.listing), said(conversation)) == (name.split("/")[0], 1, logs.SAID)
    assert [at for at, part in enumerate(p for p in outline(conversation) if p != "Setup") if part == "Recorded"] == [
        2,
        5,
    ]
    assert [request["messages"] for request in requests(conversation)] == [CHAT[:2], CHAT[:4]]


def test_langfuse_keeps_usage_times_and_the_tools_that_pose_as_messages():
    conversation = read(logs.RECORDINGS["Langfuse/trace"])
    assert conversation.messages[-1].usage == Usage(40, 5, 30)
    assert [message.time.second for message in conversation.messages] == [2, 2, 2, 4, 4]
    assert requests(conversation)[0]["tools"] == [logs.TOOL]


APPLICATIONS = {
    "whole history": whole,
    "last three": lambda history, q: [SYSTEM, *history[-2:], q],
    "cut inside an exchange": lambda history, q: [SYSTEM, *history[-1:], q],
    "first and last": lambda history, q: [SYSTEM, *history[:2], *history[2:][-2:], q],
    "summary as system": lambda h, q: [SYSTEM, *[say("system", f"Summary {len(h)}")] * (len(h) > 2), *h[-2:], q],
    "summary as user": lambda h, q: [SYSTEM, *[say("user", f"Summary {len(h)}")] * (len(h) > 2), *h[-2:], q],
    "summary in the prompt": lambda h, q: [say("system", "Be brief." + f" Known: {len(h)}" * bool(h)), *h[-2:], q],
    "nothing but a summary": lambda h, q: [SYSTEM, *[say("user", f"Summary of {len(h)}")] * bool(h), q],
    "retrieval as system": lambda h, q: [SYSTEM, *h, say("system", f"Found {len(h)}"), q],
    "retrieval as user": lambda h, q: [SYSTEM, *h, say("user", f"Retrieved text: {len(h)}"), q],
    "reminder after": lambda h, q: [SYSTEM, *h, q, say("system", "Mind the rules.")],
    "rewritten replies": lambda h, q: [SYSTEM, *(m | {"content": "(cut)"} if n % 2 else m for n, m in enumerate(h)), q],
}


@pytest.mark.parametrize("application", APPLICATIONS)
def test_what_an_application_trims_or_injects_leaves_the_transcript_whole(application):
    log = calls(APPLICATIONS[application])
    file = opened(lines(*log))
    conversation = file.conversation(0)
    assert (len(file.listing), outline(conversation)) == (1, transcript())
    assert requests(conversation) == [call["request"] for call in log]


def test_a_question_wrapped_in_a_template_is_known_from_the_next_request():
    log = calls(lambda history, q: [SYSTEM, *history, say("user", f"Context: {len(history)}\n{q['content']}")])
    assert outline(read(lines(*log)))[:-3] == transcript(5)


def test_a_session_id_joins_calls_that_carry_no_history():
    assert outline(read(lines(*calls(lambda _, q: [SYSTEM, q], session_id="s")))) == transcript()
    assert len(opened(lines(*calls(lambda _, q: [SYSTEM, q]))).listing) == 6


def test_interleaved_users_and_a_summariser_each_get_their_own_conversation():
    ann, bob = calls(whole, who="ann "), calls(whole, who="bob ")
    aside = {"messages": [say("system", "Summarise."), *exchange(0, "ann "), say("user", "Now.")]}
    log = [call for pair in zip(ann, bob, strict=True) for call in pair]
    log.insert(2, {"request": aside, "response": completion(say("assistant", "Short.")), "timestamp": 1_750_000_000})
    file = opened(lines(*log))
    assert [outline(file.conversation(n)) for n in (0, 1)] == [transcript(who="ann "), transcript(who="bob ")]
    assert (len(file.listing), said(file.conversation(2))[-1]) == (3, "assistant: Short.")


@pytest.mark.parametrize("kept", [2, 100])
def test_the_same_words_again_and_again_are_all_kept(kept):
    pair = [say("user", "yes"), say("assistant", "OK")]
    log = [{"request": {"messages": [*(pair * n)[-kept:], pair[0]]}, "response": completion(pair[1])} for n in range(5)]
    assert outline(read(lines(*log))) == ["yes", "Recorded", "OK"] * 5


def test_a_failed_call_and_its_retry_are_one_turn_and_no_key_is_kept():
    log = calls(whole, 2)
    refused = {"status_code": 401, "body": {"error": {"message": "Bad key sk-abcdefgh12345678"}}}
    log.insert(1, log[1] | {"response": refused})
    log[0]["request"]["api_key"] = "sk-abcdefgh12345678"
    conversation = read(lines(*log))
    assert outline(conversation)[4:] == ["q1", "Recorded", "Failure", "Recorded", "a1"]
    assert Failure("Bad key [key]") in conversation.entries
    assert "sk-" not in repr(conversation)


def test_a_reply_that_was_asked_for_again_is_counted():
    log = calls(whole, 3)
    log.insert(1, log[1] | {"response": completion(say("assistant", "Rejected"))})
    conversation = read(lines(*log))
    assert (outline(conversation), conversation.left_out) == (transcript(3), {"replies that were asked for again": 1})


def test_a_streamed_response_is_put_together():
    deltas = [{"delta": {"content": "It "}}, {"delta": {"content": "rains."}, "finish_reason": "length"}]
    events = "".join(f"data: {json.dumps({'choices': [delta]})}\n\n" for delta in deltas) + "data: [DONE]\n\n"
    reply = read({"request": {"messages": CHAT[:2]}, "response": events}).messages[-1]
    assert (reply.text, reply.finish_reason) == ("It rains.", "length")


def test_spans_without_input_go_on_from_their_tools_and_wrappers_are_counted():
    first = {"gen_ai.input.messages": json.dumps(CHAT[:2]), "gen_ai.output.messages": json.dumps(CHAT[2:3])}
    tool = {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": "weather", "gen_ai.tool.call.result": "Rain"}
    spans = [span(0, first), span(1, first, parentSpanId="s0"), span(2, tool), span(3, {"gen_ai.output": "It rains."})]
    conversation = read([*spans, span(4, {"http.method": "GET"})])
    assert (said(conversation), len(requests(conversation))) == (logs.SAID, 1)
    assert conversation.left_out == {"spans around other calls": 1, "spans that are not model calls": 1}


def test_a_trace_without_content_says_so():
    with pytest.raises(InputError, match="capture of content"):
        opened([span(0, {"gen_ai.request.model": "m"})])
