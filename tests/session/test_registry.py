import gc
import weakref
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.chats import said
from tests.support.stores import SMALL, converse, texts
from turnkeep import Session, Sessions
from turnkeep.analysis.recorded import recorded_run
from turnkeep.errors import MissingSessionError


def starter(store, id):
    return lambda: Session(SMALL, id=id, store=store)


@pytest.mark.parametrize("bound", [{"limit": 1}, {"idle_seconds": 0}])
def test_an_idle_session_leaves_memory_and_reloads_whole(store, bound):
    sessions = Sessions(store, **bound)
    session = sessions.get("idle", starter(store, "idle"))
    converse(session, said("Remember me"))
    recorded_run(session.engine).traces()
    gone = [weakref.ref(session), weakref.ref(session.engine)]
    del session
    sessions.get("busy", starter(store, "busy"))
    gc.collect()
    assert [each() for each in gone] == [None, None] and len(sessions) == 1
    assert texts(sessions.get("idle")) == ["Remember me", "Noted."]


def test_a_session_in_use_stays_one_object_and_follows_other_processes(store):
    sessions = Sessions(store, limit=0)
    with ThreadPoolExecutor(8) as pool:
        (held,) = set(pool.map(lambda _: sessions.get("chat", starter(store, "chat")), range(8)))
    converse(Session.open("chat", store=store), said("From elsewhere"))
    assert sessions.get("chat") is held and held.engine.transcript.messages[0].text == "From elsewhere"


def test_a_deleted_session_is_not_served_from_memory(store):
    sessions = Sessions(store)
    converse(old := sessions.get("chat", starter(store, "chat")), said("Old"))
    store.delete("chat")
    assert sessions.get("chat", starter(store, "chat")) is not old and texts(sessions.get("chat")) == []
    sessions.delete("chat")
    assert len(sessions) == 0
    with pytest.raises(MissingSessionError):
        sessions.get("chat")
