"""What version 1 wrote must open whole in every later version."""

import hashlib
import shutil
from pathlib import Path

import pytest

from tests.archive.v1 import contents
from tests.support.chats import prompt
from turnkeep import Session, Store
from turnkeep.analysis.recorded import recorded_run
from turnkeep.logs import open_log

FILES = Path(contents.__file__).parent


@pytest.fixture
def old_store(tmp_path):
    with Store(shutil.copy(FILES / "store.db", tmp_path)) as store:
        yield store


def check_whole(session):
    assert (session.entries, session.title, session.source) == (contents.ENTRIES, "Every kind of entry", "proxy")
    assert (session.settings.window, session.metadata("baseline")) == (2000, contents.METADATA["baseline"])
    assert open_log(session.export()).conversation(0).answers == contents.ANSWERS
    assert recorded_run(session.engine).turn(2).request == contents.ENTRIES[8].request
    session.prepare("Still there?")
    assert Session.open(session.id, store=session.store).entries == session.entries


def test_the_files_are_those_that_version_1_wrote():
    hashes = [hashlib.sha256((FILES / name).read_bytes()).hexdigest()[:16] for name in ("store.db", "export.json")]
    assert hashes == ["159dea1c193a97f9", "81463643a403aec8"]


def test_the_export_imports_whole(store):
    check_whole(Session.from_conversation(open_log(FILES / "export.json").conversation(0), store=store))


def test_the_store_opens_whole(old_store):
    assert {info.id: info.messages for info in old_store.sessions()} == {"whole": 5, "fork": 5, "live": 4}
    assert (old_store.documents(), old_store.presets()["small"].window) == ([contents.MANUAL], 1000)
    assert old_store.marked(["mark"]) == [("mark", "whole")]
    session = Session.open("whole", store=old_store)
    assert session.vectors.get_many("an-embedder", list(contents.VECTORS)) == contents.VECTORS
    check_whole(session)


def test_its_fork_outlives_the_parent(old_store):
    old_store.delete("whole")
    expected = contents.ENTRIES[: contents.FORKED_AT] + contents.FORK_ENTRIES
    assert Session.open("fork", store=old_store).entries == expected


def test_its_live_session_keeps_what_was_sent_and_goes_on(old_store):
    session = Session.open("live", store=old_store)
    run = recorded_run(session.engine)
    assert [turn.request for turn in run] == [session.entries[at].request for at in (3, 6)]
    assert session.settings.window == 1000 and "$450" in prompt(session.prepare("And with the fork?"))
