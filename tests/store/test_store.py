import json

import pytest
from alembic.autogenerate import compare_metadata
from alembic.config import Config
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from hypothesis import given, settings
from sqlalchemy import event

from tests.support import generated
from tests.support.chats import said, small_talk
from tests.support.stores import SMALL, ScriptedWriter, all_rows, converse, texts
from turnkeep import Document, Session, Settings
from turnkeep.analysis.recorded import recorded_run
from turnkeep.entries import Conversation, Recorded
from turnkeep.errors import ConflictError, InputError, MissingSessionError
from turnkeep.logs import open_log
from turnkeep.messages import Message
from turnkeep.store import schema

AWKWARD = "nul \0, quotes '\"; DROP TABLE turnkeep_entries; -- 100% :name \\u0000 车架 🚲"


def test_the_migrations_make_the_tables_that_the_code_uses(store):
    config = Config()
    config.set_main_option("script_location", "turnkeep.store:migrations")
    assert ScriptDirectory.from_config(config).get_current_head() == schema.REVISION
    with store._database.reading() as connection:
        context = MigrationContext.configure(connection, opts={"version_table": schema.VERSION_TABLE})
        assert compare_metadata(context, schema.tables) == []


def test_any_log_opens_as_it_was_written(store):
    @settings(max_examples=15)
    @given(generated.logs())
    def check(entries):
        session = Session.from_conversation(Conversation(tuple(entries)), SMALL, store=store)
        assert Session.open(session.id, store=store).entries[1:] == entries

    check()


def test_text_stays_text_in_every_column(store):
    document = Document(AWKWARD, AWKWARD, (AWKWARD,))
    session = Session(SMALL, id=AWKWARD, title=AWKWARD, system=AWKWARD, documents=[document], store=store)
    session.append(
        Message("user", AWKWARD), Recorded({"messages": [{"role": "user", "content": "\0 \ud83d"}]}, AWKWARD)
    )
    session.set_metadata(AWKWARD, {AWKWARD: AWKWARD})
    store.save_document(document)
    store.save_preset(AWKWARD, SMALL)
    opened = Session.open(AWKWARD, store=store)
    assert (opened.entries, opened.title, opened.metadata(AWKWARD)) == (session.entries, AWKWARD, {AWKWARD: AWKWARD})
    assert opened.entries[-1].request["messages"][0]["content"] == "\0 \ud83d"
    assert (store.documents(), store.presets()) == ([document], {AWKWARD: SMALL})


def test_sessions_are_listed_by_last_write_and_titled_by_their_first_words(store):
    first, second = Session(SMALL, store=store), Session(SMALL, title="Named", store=store)
    converse(second, said("Hello"))
    converse(first, said("Where is\n my order? " + "Really. " * 20) + said("Still there?"))
    listed = store.sessions()
    assert [(info.id, info.messages) for info in listed] == [(first.id, 4), (second.id, 2)]
    assert listed[0].title.startswith("Where is my order?") and len(listed[0].title) == 60
    assert (listed[1].title, listed[0].version) == ("Named", first.version)
    assert store.sessions(limit=1) == listed[:1] and store.sessions(source="proxy") == []


def test_a_rename_reaches_an_open_session_and_is_no_conflict(store):
    session = Session(SMALL, store=store)
    store.rename(session.id, " Refund ")
    converse(session, said("Hello"))
    session.refresh()
    assert session.title == store.info(session.id).title == "Refund"


def test_an_unknown_or_taken_id_is_named(store):
    with pytest.raises(MissingSessionError, match="no session 'nobody'"):
        Session.open("nobody", store=store)
    Session(SMALL, id="taken", store=store)
    before = all_rows(store)
    with pytest.raises(ConflictError, match="already a session taken"):
        Session(SMALL, id="taken", store=store)
    with pytest.raises(InputError, match="1 to 255"):
        Session(SMALL, id="x" * 256, store=store)
    assert all_rows(store) == before and store.info("nobody") is None


def test_metadata_is_replaced_removed_and_kept_to_its_session(store):
    session, other = Session(SMALL, store=store), Session(SMALL, store=store)
    session.set_metadata("checks", [1])
    session.set_metadata("checks", [2, None])
    assert (session.metadata("checks"), other.metadata("checks", "none")) == ([2, None], "none")
    with pytest.raises(InputError, match="Only JSON"):
        session.set_metadata("checks", {1, 2})
    session.set_metadata("checks", None)
    assert store.metadata(session.id) == {}


def test_marks_find_a_session_and_are_replaced_with_its_entries(store):
    first = Session.from_conversation(Conversation(()), marks=["a", "b"], store=store)
    second = Session.from_conversation(Conversation(()), marks=["b"], store=store)
    assert store.marked(["b", "z"]) == [("b", second.id), ("b", first.id)]
    first.append(Message("user", "Hi"), marks=["c"])
    assert store.marked(["a", "b", "c"]) == [("c", first.id), ("b", second.id)]


def test_a_document_is_stored_once_and_sessions_keep_their_version(store):
    manual = Document("manual.md", "The frame is steel.", ("frames",))
    store.save_document(manual)
    attached = [Session(SMALL, documents=[manual], store=store) for _ in range(3)]
    assert repr(all_rows(store)).count(manual.text) == 1
    store.save_document(newer := Document("manual.md", "The frame is carbon."))
    assert store.documents() == [newer]
    store.delete_document("manual.md")
    assert Session.open(attached[0].id, store=store).entries[-1].documents == (manual,)
    store.delete(*(session.id for session in attached))
    assert "The frame" not in repr(all_rows(store))


def test_presets_are_saved_by_name_but_never_over_a_built_in_one(store):
    store.save_preset("mine", Settings(window=500))
    store.save_preset("mine", SMALL)
    assert store.presets() == {"mine": SMALL}
    with pytest.raises(InputError, match="built-in"):
        store.save_preset("balanced", SMALL)
    store.delete_preset("mine")
    assert store.presets() == {}


def test_vectors_belong_to_one_session_and_its_forks(store):
    session, other = Session(SMALL, store=store), Session(SMALL, store=store)
    values = {f"{n:024x}": bytes([n % 256, 0]) for n in range(5100)}
    session.vectors.put_many("model", values)
    keys = [*values, "missing"]
    assert Session.open(session.id, store=store).vectors.get_many("model", keys) == values
    assert session.fork().vectors.get_many("model", keys) == values
    assert other.vectors.get_many("model", keys) == session.vectors.get_many("another", keys) == {}


def test_a_live_turn_is_two_commits_of_two_statements(store):
    session, counts = Session(SMALL, title="Counted", store=store), {"before_cursor_execute": 0, "commit": 0}
    for name in counts:
        event.listen(store._database._engine, name, lambda *_, name=name: counts.update({name: counts[name] + 1}))
    converse(session, small_talk(10))
    assert counts == {"before_cursor_execute": 40, "commit": 20}


@pytest.mark.parametrize("keep", [slice(None), slice(-20, None)], ids=["whole history", "sliding window"])
def test_recorded_requests_take_the_same_room_on_every_turn(store, keep):
    session, history = Session(SMALL, store=store), []
    for n in range(120):
        history += [{"role": "user", "content": f"Question {n:03}"}]
        changing = {"role": "system", "content": f"The time is {n:03}."}
        session.append(Recorded({"model": "m", "messages": [changing, *history[keep]]}, "proxy"))
        history += [{"role": "assistant", "content": f"Answer {n:03}"}]
    sizes = [len(json.dumps(row.record)) for row in sorted(all_rows(store)["turnkeep_entries"])]
    assert sizes[-1] <= sizes[20] + 2
    assert Session.open(session.id, store=store).entries[-1].request["messages"][1:] == history[:-1][keep]


def test_an_export_imports_with_the_same_requests_and_calls_no_model(store):
    modelled = SMALL.change({"summariser": "model"})
    manual = Document("manual.md", "The frame is steel.")
    session = Session(modelled, system="Be brief.", documents=[manual], store=store, writer=ScriptedWriter())
    sent = converse(session, said("The frame costs $450.") + small_talk(25))
    session.set_metadata("checks", ["$450"])
    assert session.writer.calls and store.export(session.id) == session.export()

    copy = Session.from_conversation(open_log(store.export(session.id)).conversation(0), store=store)
    copy = Session.open(copy.id, store=store)
    assert copy.id != session.id
    assert (copy.entries, copy.title, copy.metadata("checks")) == (session.entries, session.title, ["$450"])
    assert [turn.request for turn in recorded_run(copy.engine)] == sent
    assert [turn.request for turn in copy.engine.replay(copy.settings)] == sent
    assert texts(copy) == texts(session)
