import pytest

from tests.support.chats import prompt, said, small_talk
from tests.support.stores import SMALL, all_rows, converse, texts
from turnkeep import Session
from turnkeep.analysis.recorded import recorded_run

CHAT = said("The frame costs $450.") + small_talk(3)


def test_a_fork_copies_no_entry_and_both_sides_go_on(store):
    parent = Session(SMALL, store=store)
    sent = converse(parent, CHAT)
    rows = len(all_rows(store)["turnkeep_entries"])
    fork = parent.fork(3)
    assert len(all_rows(store)["turnkeep_entries"]) == rows
    assert (fork.title, store.info(fork.id).messages) == ("The frame costs $450. (fork)", 5)
    assert fork.prepare().request == sent[2]
    fork.record("Another reply")
    forked = [*sent[:3], *converse(fork, CHAT[6:] + said("Only in the fork"))]
    sent += converse(parent, said("Only in the parent"))
    for session, requests in ((parent, sent), (fork, forked)):
        assert [turn.request for turn in recorded_run(Session.open(session.id, store=store).engine)] == requests


@pytest.mark.parametrize("location", [None, False], ids=["stored", "in memory"])
def test_an_edit_changes_the_fork_alone_and_its_later_turns_are_not_called_recorded(location):
    parent = Session(SMALL, store=location)
    converse(parent, CHAT)
    fork = parent.fork(4, edit={2: "The saddle costs $30.", -1: "What does the saddle cost?"})
    assert "$30" in prompt(fork.prepare()) and fork.store is parent.store
    assert texts(parent) == [message.text for message in CHAT]
    assert texts(fork)[2::4] == ["The saddle costs $30.", "What does the saddle cost?"]
    assert [recorded_run(fork.engine).recorded(turn) for turn in (1, 2, 3, 4)] == [True, False, False, True]


def test_a_fork_has_the_settings_of_its_turn_and_can_keep_the_reply():
    parent = Session(SMALL, store=False)
    converse(parent, CHAT[:4])
    parent.configure(wider := SMALL.change({"window": 2000}))
    converse(parent, CHAT[4:])
    early, late = parent.fork(2, keep_reply=True), parent.fork(-1)
    assert (early.settings, len(early.messages), early.unanswered) == (SMALL, 4, False)
    assert (late.settings, len(late.messages), late.unanswered) == (wider, 7, True)
