import contextlib
import os
import shutil
import sqlite3
import stat
import subprocess
import sys
import tempfile
import textwrap
import traceback
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from sqlalchemy import event

from tests.support.chats import said, small_talk
from tests.support.postgres import PASSWORD
from tests.support.servers import free_port
from tests.support.stores import SMALL, converse, sql, texts
from turnkeep import Session, Store
from turnkeep.analysis.recorded import recorded_run
from turnkeep.entries import Conversation
from turnkeep.errors import ConflictError, InputError, StoreError
from turnkeep.messages import Message
from turnkeep.store import data_folder

posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions, limits or fork")


def start(script, *arguments):
    command = [sys.executable, "-c", textwrap.dedent(script), *map(str, arguments)]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


def output(process):
    printed = process.communicate(timeout=300)[0]
    assert process.returncode == 0
    return printed


def test_a_stale_writer_gets_a_conflict_and_then_sees_the_other_one(store):
    first = Session(SMALL, store=store)
    second = Session.open(first.id, store=store)
    sent = converse(first, said("From the first"))
    with pytest.raises(ConflictError, match="Someone else wrote"):
        second.prepare("From the second")
    assert second.entries == first.entries and second.engine.transcript.messages == first.messages
    sent += converse(second, said("From the second"))
    assert [turn.request for turn in recorded_run(Session.open(first.id, store=store).engine)] == sent


def test_a_reply_never_lands_on_another_writers_message(store):
    first = Session(SMALL, store=store)
    turn = first.prepare("What is the price?")
    Session.open(first.id, store=store).prepare("What is the colour?")
    for _ in range(2):
        with pytest.raises(ConflictError):
            first.record("It costs $5.", turn)
    assert texts(Session.open(first.id, store=store)) == ["What is the price?", "What is the colour?"]


def test_processes_create_one_store_at_once_and_lose_no_write(store_url):
    script = """
        import sys, alembic.command
        from turnkeep import Session, Sessions, Settings, Store
        from turnkeep.errors import ConflictError
        from turnkeep.messages import Message
        print("ready", flush=True), input()
        store = Store(sys.argv[1])
        session = Sessions(store).get("both", lambda: Session(id="both", store=store))
        sent = 0
        while sent < 40:
            try:
                session.append(Message("user", f"{sys.argv[2]} {sent}"))
                sent += 1
            except ConflictError:
                pass
    """
    writers = [start(script, store_url, name) for name in "abc"]
    assert [writer.stdout.readline() for writer in writers] == ["ready\n"] * 3
    for writer in writers:
        print(file=writer.stdin, flush=True)
    assert [output(writer) for writer in writers] == [""] * 3
    with Store(store_url) as store:
        stored = texts(Session.open("both", store=store))
    assert sorted(stored, key=lambda text: text[0]) == [f"{name} {n}" for name in "abc" for n in range(40)]


def test_threads_share_a_store_and_their_sessions_never_cross(store):
    def chat(name):
        session = Session(SMALL, store=store)
        converse(session, [message for n in range(5) for message in said(f"{name} asks {n}", f"{name} hears {n}")])
        return texts(Session.open(session.id, store=store))

    with ThreadPoolExecutor(20) as pool:
        for name, stored in enumerate(pool.map(chat, range(20))):
            assert stored == [f"{name} {verb} {n}" for n in range(5) for verb in ("asks", "hears")]


@posix
def test_a_forked_worker_and_its_parent_both_go_on_writing(store):
    script = """
        import os, sys
        from turnkeep import Session
        from turnkeep.messages import Message
        Session(id="before", store=sys.argv[1])
        child = os.fork()
        session = Session(id="parent" if child else "child", store=sys.argv[1])
        for n in range(50):
            session.append(Message("user", str(n)))
        sys.exit(os.waitstatus_to_exitcode(os.wait()[1]) if child else 0)
    """
    output(start(script, store.url))
    assert {info.id: info.messages for info in store.sessions()} == {"before": 0, "parent": 50, "child": 50}


def test_a_current_store_opens_without_alembic_and_no_store_needs_no_sql(home):
    Store().close()
    script = """
        import sys, turnkeep
        print("pydantic" in sys.modules)
        turnkeep.Session(turnkeep.Settings(embedder="none"), store=False).prepare("Hi")
        print("sqlalchemy" in sys.modules)
        turnkeep.Session()
        print("sqlalchemy" in sys.modules, "alembic" in sys.modules, "torch" in sys.modules)
    """
    assert output(start(script)).split() == ["False", "False", "True", "False", "False"]


def test_a_store_from_a_newer_version_is_refused_and_untouched(store_url):
    with Store(store_url) as store:
        converse(Session(SMALL, store=store), said("Keep this."))
    sql(store_url, "UPDATE turnkeep_version SET version_num = '2'")

    def contents():
        files = [] if "://" in store_url else [path.read_bytes() for path in Path(store_url).parent.iterdir()]
        return files, [sql(store_url, f"SELECT * FROM turnkeep_{name}") for name in ("version", "sessions", "entries")]

    before = contents()
    with pytest.raises(StoreError, match="format version 2, from a newer Turnkeep"):
        Store(store_url)
    assert contents() == before


@pytest.mark.parametrize("damage", [lambda data: b"Not a database. " * 99, lambda data: data[: len(data) // 2]])
def test_a_corrupt_file_is_named_and_left_as_it_is(tmp_path, damage):
    path = tmp_path / "store.db"
    with Store(path) as store:
        converse(Session(SMALL, id="chat", store=store), small_talk(20))
    path.write_bytes(damaged := damage(path.read_bytes()))
    with pytest.raises(StoreError, match=r"store\.db could not be .* backup"), Store(path) as store:
        Session.open("chat", store=store)
    assert path.read_bytes() == damaged


@pytest.mark.parametrize("change", ["SET record = '{'", "SET record = '{}'", "SET position = 99"])
def test_a_damaged_entry_is_reported_and_other_sessions_still_open(store, change):
    converse(Session(SMALL, id="damaged", store=store), said("Hello"))
    sql(store.url, f"UPDATE turnkeep_entries {change} WHERE position = 1")
    Session(SMALL, id="sound", store=store)
    with pytest.raises(StoreError, match="damaged"):
        Session.open("damaged", store=store)
    assert Session.open("sound", store=store).settings == SMALL
    store.delete("damaged")


def test_a_full_disk_changes_nothing_and_the_turn_can_be_repeated(tmp_path):
    with Store(tmp_path / "store.db") as store:
        session = Session(SMALL, store=store)
        sent, before = converse(session, said("Before")), list(session.entries)

        def no_room(connection, *_):
            connection.execute("PRAGMA max_page_count = 1")  # SQLite raises this to the file's present size.

        event.listen(store._database._engine, "checkout", no_room)
        with pytest.raises(StoreError, match="disk is full"):
            session.prepare("A long message. " * 2000)
        with pytest.raises(StoreError, match="disk is full"):
            Session.from_conversation(Conversation(tuple(small_talk(200))), store=store)
        session.vectors.put_many("model", {"key": bytes(50_000)})
        assert session.entries == session.engine.entries == before and len(store.sessions()) == 1

        event.remove(store._database._engine, "checkout", no_room)
        store.close()
        sent += converse(session, said("A long message. " * 2000))
        opened = Session.open(session.id, store=store)
        assert [turn.request for turn in recorded_run(opened.engine)] == sent
        assert opened.vectors.get_many("model", ["key"]) == {"key": bytes(50_000)}


@posix
def test_a_write_that_the_system_cuts_short_loses_no_earlier_one(tmp_path):
    script = """
        import itertools, resource, sys
        from turnkeep import Session
        from turnkeep.errors import StoreError
        from turnkeep.messages import Message
        session = Session(id="chat", store=sys.argv[1])
        resource.setrlimit(resource.RLIMIT_FSIZE, (600_001, 600_001))
        try:
            for n in itertools.count():
                session.append(Message("user", f"{n} " * 500))
        except StoreError as error:
            print(n, error)
    """
    count, error = output(start(script, tmp_path / "store.db")).split(" ", 1)
    assert "could not be written" in error and int(count) > 0
    assert texts(Session.open("chat", store=tmp_path / "store.db")) == [f"{n} " * 500 for n in range(int(count))]


@posix
def test_a_read_only_folder_is_named():
    script = """
        import os, sys
        from turnkeep import Store
        from turnkeep.errors import StoreError
        Store(sys.argv[1] + "/old.db").close()
        os.chmod(sys.argv[1] + "/old.db", 0o444), os.chmod(sys.argv[1], 0o555)
        if os.geteuid() == 0:  # Root ignores permissions.
            os.setuid(65534)
        for name in ("old.db", "new.db", "deeper/new.db"):
            try:
                Store(f"{sys.argv[1]}/{name}")
            except StoreError as error:
                print(error)
    """
    folder = Path(tempfile.mkdtemp())
    try:
        errors = output(start(script, folder)).splitlines()
    finally:
        folder.chmod(0o700)
        shutil.rmtree(folder)
    assert len(errors) == 3 and all(f"{folder} is read-only. TURNKEEP_HOME" in error for error in errors)


@posix
def test_the_default_store_is_in_wal_mode_and_private(home):
    previous = os.umask(0)
    try:
        converse(Session(SMALL), said("Private"))
    finally:
        os.umask(previous)
    modes = {path.name: stat.S_IMODE(path.stat().st_mode) for path in [data_folder(), *home.iterdir()]}
    assert modes == {"home": 0o700, "turnkeep.db": 0o600, "turnkeep.db-wal": 0o600, "turnkeep.db-shm": 0o600}
    with contextlib.closing(sqlite3.connect(home / "turnkeep.db")) as connection:
        assert connection.execute("PRAGMA journal_mode").fetchone() == ("wal",)


@pytest.mark.parametrize(
    "form",
    [
        "postgresql://ana:{secret}@127.0.0.1:{port}/db",
        "postgres://ana@127.0.0.1:{port}/db?password={secret}",
        "postgresql://ana:x@{secret}@127.0.0.1:{port}/db",
        "postgresql://127.0.0.1:{port}/db?password=x@{secret}",
        "postgresql://ana:{secret}/db",
        "postgresql:/ana:{secret}@127.0.0.1/db",
        "mysql://ana:{secret}@127.0.0.1:{port}/db",
        "ana:{secret}@127.0.0.1:{port}/db",
        "host=127.0.0.1 password={secret}",
    ],
)
def test_a_password_reaches_no_error(form):
    secret = "hunter" + "2hunter2"
    with pytest.raises((StoreError, InputError)) as caught:
        Store(form.format(secret=secret, port=free_port()))
    assert secret not in "".join(traceback.format_exception(caught.value))


def test_a_wrong_password_is_named_and_not_shown(postgres):
    url = postgres.new_database()
    with pytest.raises(StoreError, match="password authentication failed") as caught:
        Store(url.replace(PASSWORD, f"not-{PASSWORD}"))
    with Store(url) as store:
        assert PASSWORD not in f"{caught.value} {store!r} {store.name}"


def test_a_server_that_goes_away_costs_one_clear_error(postgres):
    with Store(postgres.new_database()) as store:
        session = Session(SMALL, store=store)
        postgres.stop()
        try:
            with pytest.raises(StoreError, match="could not be written"):
                session.append(Message("user", "Lost?"))
        finally:
            postgres.start()
        session.append(Message("user", "Kept"))
        assert texts(Session.open(session.id, store=store)) == ["Kept"]
