import pytest

from tests.support.browser import Dashboard, chromium
from turnkeep import Store


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    """A store, a dashboard on it that has no model to load, and a browser."""
    home = tmp_path_factory.mktemp("running") / "home"
    home.mkdir()
    path = home / "store.db"
    env = {"TURNKEEP_STORE": str(path), "HF_HOME": str(home / "no-models"), "HF_HUB_OFFLINE": "1"}
    with Store(path) as store, Dashboard(home, env) as dashboard, chromium() as browser:
        yield store, dashboard, browser
