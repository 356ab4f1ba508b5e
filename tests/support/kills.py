"""Kills a process that is using the Python API, at a random moment, and looks for what the store has lost."""

import itertools
import multiprocessing
import random
import time
from pathlib import Path

from tests.support.chats import said, small_talk
from tests.support.stores import SMALL, ScriptedWriter, sql, texts
from turnkeep import Session, Sessions, Store
from turnkeep.entries import Conversation, Recorded
from turnkeep.tokens import load_tokenizer

IMPORTED = Conversation(tuple(small_talk(400)), format="import")
load_tokenizer(SMALL.tokenizer)  # Each worker is forked from a process that has imported this module.


def _chat(store, id, tell, settings=SMALL, writer=None):
    session = Sessions(store, writer=writer).get(id, lambda: Session(settings, id=id, store=store, writer=writer))
    for n in itertools.count(session.version):
        asked, answered = said(f"Order {n} costs ${n}5, and has to ship by Friday.", f"I have booked order {n}.")
        tell("request", id, session.prepare(asked).request)
        tell("message", id, asked.text)
        tell("message", id, session.record(answered).text)


def create(path, id, tell):
    tell("busy")
    _chat(Store(path), id, tell)


def chat(path, id, tell):
    store = Store(path)
    _chat(store, id, lambda *told: (tell(*told), tell("busy")))


def compress(path, id, tell):
    class Announcing(ScriptedWriter):
        def write(self, *arguments, **options):
            tell("busy")
            time.sleep(0.005)
            return super().write(*arguments, **options)

    _chat(Store(path), id, tell, SMALL.change({"summariser": "model", "window": 500}), Announcing())


def import_logs(path, id, tell):
    """Every other import is forked and then deleted, which rewrites the file."""
    store = Store(path)
    for n in itertools.count():
        session = Session.from_conversation(IMPORTED, SMALL, store=store)
        tell("import", (session.fork() if n % 2 else session).id)
        tell("busy")
        if n % 2:
            store.delete(session.id)


LONGEST_WAIT_SECONDS = {create: 0.2, chat: 0.2, compress: 0.02, import_logs: 0.2}
"""From when a workload says that it is busy."""


def _work(workload, path, id, pipe):
    workload(path, id, lambda *told: pipe.send(told))


def kill_rounds(workload, folder, rounds, seed=0):
    """Returns how many writes were acknowledged, and the faults. Three rounds in a row go on with one store."""
    forks = "forkserver" in multiprocessing.get_all_start_methods()
    context, draw = multiprocessing.get_context("forkserver" if forks else "spawn"), random.Random(seed)
    context.set_forkserver_preload([__name__, "alembic.command"])
    told, faults = {}, []
    for round in range(rounds):
        path = Path(folder) / f"{workload.__name__}-{round if workload is create else round // 3}.db"
        reader, writer = context.Pipe(duplex=False)
        (process := context.Process(target=_work, args=(workload, path, "killed", writer))).start()
        writer.close()
        try:
            told.setdefault(path, []).extend(_listen(reader, process, draw.uniform(0, LONGEST_WAIT_SECONDS[workload])))
        finally:
            process.kill()
            process.join()
        faults += missing(path, told[path])
    return sum(map(len, told.values())), faults


def _listen(reader, process, seconds):
    """What the process acknowledged, up to its death some seconds after it got busy."""
    told, deadline = [], None
    while deadline is None or (time.monotonic() < deadline and reader.poll(deadline - time.monotonic())):
        told.append(reader.recv())
        deadline = deadline or (time.monotonic() + seconds if told[-1] == ("busy",) else None)
    assert process.is_alive(), "it ended by itself"
    process.kill()
    try:
        while True:
            told.append(reader.recv())
    except (EOFError, OSError):
        return [each for each in told if each != ("busy",)]


def missing(path, told):
    """What is wrong with a store, given what was acknowledged: ("message" | "request", id, value) or ("import", id)."""
    with Store(path) as store:
        sessions = {info.id: Session.open(info.id, store=store) for info in store.sessions()}
    faults = [f"the file: {row[0]}" for row in sql(path, "PRAGMA integrity_check") if row[0] != "ok"]
    whole = [message.text for message in IMPORTED.messages]
    held = {}
    for id, session in sessions.items():
        requests = [entry.request for entry in session.entries if isinstance(entry, Recorded)]
        held[id] = {"message": iter(texts(session)), "request": iter(requests)}
        if session.source and texts(session) != whole:
            faults.append(f"part of an import: {id}")
        if not session.source and len(set(texts(session))) < len(session.messages):
            faults.append(f"a doubled message: {id}")
    # Looking in an iterator uses it up to the match, so this checks the order too.
    return faults + [
        each for each in told if each[1] not in held or (each[2:] and each[2] not in held[each[1]][each[0]])
    ]
