import itertools
import random
from pathlib import Path

import pytest

from tests.support.chats import said, small_talk
from tests.support.stores import SMALL, ScriptedWriter, all_rows, converse, texts
from turnkeep import Document, Session, Store
from turnkeep.entries import Conversation
from turnkeep.errors import InputError, MissingSessionError
from turnkeep.messages import Message


def test_nothing_of_a_deleted_session_stays_in_any_table(store):
    modelled, manual = SMALL.change({"summariser": "model"}), Document("m.md", "Steel.")
    session = Session(modelled, documents=[manual], store=store, writer=ScriptedWriter())
    converse(session, small_talk(25))
    session.vectors.put_many("model", {"key": b"12"})
    session.set_metadata("checks", ["x"])
    session.append(marks=["mark"])
    empty = {name for name, rows in all_rows(store).items() if not rows}
    assert empty == {"turnkeep_documents", "turnkeep_presets"}
    store.delete(session.id, "one that is already gone")
    assert not any(all_rows(store).values())


def test_a_deleted_session_takes_no_more_writes_even_when_its_id_is_used_again(store):
    old = Session(SMALL, id="chat", store=store)
    store.delete("chat")
    Session(SMALL, id="chat", store=store)
    before = all_rows(store)
    old.vectors.put_many("model", {"key": b"12"})
    with pytest.raises(MissingSessionError, match="has been deleted"):
        old.prepare("Anyone there?")
    assert all_rows(store) == before


def test_writes_are_still_all_or_nothing_after_a_delete(store):
    """Compacting needs a connection outside any transaction, and that connection goes back to the pool."""
    store.delete(Session(SMALL, store=store).id)
    for _ in range(3):
        with pytest.raises(InputError):
            Session.from_conversation(Conversation(()), metadata={"bad": object()}, store=store)
    assert not any(all_rows(store).values())


def test_a_fork_stays_whole_and_keeps_only_what_it_shares(store):
    parent = Session(SMALL.change({"summariser": "model"}), store=store, writer=ScriptedWriter())
    converse(parent, small_talk(25))
    fork = parent.fork()
    parent.configure(documents=[Document("late.md", "Zanzibar has a manual.")])
    for n in range(25):
        converse(parent, said(f"Zanzibar order {n} costs ${n}5, and is the one that we have to ship first."))
    assert "Zanzibar" in repr(all_rows(store)["turnkeep_answers"])
    expected = [turn.request for turn in fork.engine.replay(fork.settings)]
    store.delete(parent.id)
    assert "Zanzibar" not in repr(all_rows(store))
    opened = Session.open(fork.id, store=store)
    assert opened.entries == fork.entries
    assert [turn.request for turn in opened.engine.replay(opened.settings)] == expected


@pytest.mark.parametrize("order", list(itertools.permutations(range(4)))[::5])
def test_a_family_of_forks_can_be_deleted_in_any_order(store, order):
    root = Session(SMALL, store=store)
    converse(root, said("root one") + said("root two") + said("root three"))
    converse(child := root.fork(2, keep_reply=True), said("child one") + said("child two"))
    converse(late := child.fork(3, keep_reply=True), said("late one"))
    converse(early := child.fork(1, keep_reply=True), said("early one"))
    left, everything = (
        dict(enumerate([root, child, late, early])),
        {*texts(root), *texts(child), "late one", "early one"},
    )
    for number in order:
        store.delete(left.pop(number).id)
        assert all(Session.open(each.id, store=store).entries == each.entries for each in left.values())
        held = repr(all_rows(store)["turnkeep_entries"])
        assert {text for text in everything if text in held} == {text for each in left.values() for text in texts(each)}
    assert not any(all_rows(store).values())


def test_deleted_text_is_in_no_file_even_while_another_store_is_open(tmp_path):
    draw = random.Random(1)
    with Store(tmp_path / "store.db") as store, Store(tmp_path / "store.db") as other:
        sessions = [Session(SMALL, store=store) for _ in range(6)]
        for _ in range(400):
            session = draw.choice(sessions)
            session.append(Message("user", f"<secret {session.id}>" * draw.choice([1, 3, 9, 400])))
        for session in sessions:
            secret = f"<secret {session.id}>".encode()
            assert secret in b"".join(map(Path.read_bytes, tmp_path.glob("store.db*")))
            other.delete(session.id)
            assert secret not in b"".join(map(Path.read_bytes, tmp_path.glob("store.db*")))
