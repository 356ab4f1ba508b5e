import pytest

from tests.support.browser import Dashboard, Tab, chromium
from tests.support.servers import SMALL_MODEL
from turnkeep import Session, Settings, Store
from turnkeep.entries import Conversation


@pytest.fixture(scope="module")
def dashboard(tmp_path_factory):
    with Dashboard(tmp_path_factory.mktemp("dashboard"), {"TURNKEEP_LOCAL_MODEL": SMALL_MODEL}) as running:
        yield running


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture
def stored(dashboard):
    """Puts a log in the dashboard's store."""
    with Store(dashboard.home / "turnkeep.db") as store:

        def add(entries, title="", **changes):
            settings = Settings(**{"window": 1000, "embedder": "none", **changes})
            return Session.from_conversation(Conversation(tuple(entries)), settings, title=title, store=store)

        yield add


@pytest.fixture
def visit(dashboard, browser):
    """Opens a tab, on a session or a path. No tab may raise an error or ask for anything outside."""
    tabs = []

    def open_tab(target, **options):
        tabs.append(
            Tab(browser, dashboard.url + (target if isinstance(target, str) else f"/?session={target.id}"), **options)
        )
        return tabs[-1]

    yield open_tab
    for tab in tabs:
        tab.close()
        assert (tab.outside, tab.errors) == ([], [])
