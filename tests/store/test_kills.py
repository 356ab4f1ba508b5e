import pytest

from tests.support import kills
from tests.support.chats import said
from tests.support.dashboard_kills import dashboard_kill_rounds
from tests.support.stores import SMALL, converse
from turnkeep import Session, Store
from turnkeep.entries import Conversation


@pytest.mark.parametrize("workload", [kills.create, kills.chat, kills.compress, kills.import_logs])
def test_a_killed_application_loses_nothing_that_was_acknowledged(tmp_path, workload):
    acknowledged, faults = kills.kill_rounds(workload, tmp_path, 3)
    assert faults == []
    assert acknowledged or workload is kills.create


def test_a_killed_dashboard_loses_nothing_that_it_showed(home):
    acknowledged, faults = dashboard_kill_rounds(home, 2)
    assert faults == [] and acknowledged >= 2


def test_the_search_for_losses_finds_each_kind(tmp_path):
    with Store(path := tmp_path / "store.db") as store:
        converse(Session(SMALL, id="chat", store=store), said("One") + said("Two"))
        Session.from_conversation(Conversation(kills.IMPORTED.entries[:5], format="import"), id="half", store=store)
    lost = [("message", "chat", "One"), ("request", "chat", {"messages": []}), ("import", "gone")]
    found = kills.missing(path, [("message", "chat", "Two"), *lost])
    assert found == ["part of an import: half", "a doubled message: chat", *lost]
