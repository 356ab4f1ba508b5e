from hypothesis import given
from hypothesis import strategies as st

from tests.support.logs import CHAT, TOOL, say
from turnkeep.entries import Recorded, Setup
from turnkeep.logs.align import History
from turnkeep.logs.openai_chat import read_messages
from turnkeep.messages import Message

KNOWN = read_messages(CHAT)
NEXT = Message("user", "And tomorrow?")


def test_a_trimmed_and_summarised_history_continues_the_transcript():
    found = History(KNOWN).align([KNOWN[0], Message("user", "Summary"), KNOWN[4], NEXT])
    assert (found.ids, found.new, found.injected, found.resumes) == ((0, None, 4, None), (3,), (1,), 5)


def test_a_masked_result_is_the_known_one_altered():
    found = History(KNOWN).align([*KNOWN[:3], Message("tool", "[removed]", call_id="c1"), KNOWN[4], NEXT])
    assert (found.ids[:5], found.altered) == ((0, 1, 2, 3, 4), {3})


def test_a_retry_adds_nothing_and_a_regenerated_reply_resumes_earlier():
    assert History(KNOWN[:2]).align(KNOWN[:2]).new == ()
    assert History(KNOWN).align(KNOWN[:2]).resumes == 2


def test_the_system_prompt_alone_is_nothing_shared():
    assert History(KNOWN).align([KNOWN[0], NEXT]).resumes == 0


def test_a_new_system_prompt_and_new_tools_are_logged_as_a_setup():
    request = {"messages": [say("system", "Be kind."), *CHAT[1:], say("user", NEXT.text)], "tools": [TOOL]}
    assert History(KNOWN).entries_for(request, "proxy") == [
        Setup("Be kind.", (TOOL,)),
        NEXT,
        Recorded(request, "proxy"),
    ]


@given(st.lists(st.tuples(st.sampled_from("abc"), st.sampled_from("xy"), st.integers(1, 9)), min_size=1, max_size=15))
def test_any_trimming_of_a_repetitive_chat_rebuilds_it_exactly(turns):
    history, truth = History(), []
    for question, answer, kept in turns:
        request = {"messages": [*truth[-kept:], say("user", question)]}
        history.extend([*history.entries_for(request, "proxy"), Message("assistant", answer)])
        truth += [say("user", question), say("assistant", answer)]
    assert history.messages == read_messages(truth)
