import socket

import psutil

from tests.support.browser import Dashboard
from tests.support.cli import turnkeep


def test_a_port_in_use_is_named():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = turnkeep("--port", taken.getsockname()[1], "--no-browser")
    assert done.returncode == 2
    assert "cannot be used" in done.stderr and "--port" in done.stderr


def test_it_listens_on_loopback_whatever_the_users_own_streamlit_settings_say(tmp_path):
    with Dashboard(tmp_path / "home", {"STREAMLIT_SERVER_ADDRESS": "127.0.0.2"}, launcher=True) as dashboard:
        sockets = psutil.Process(dashboard.process.pid).net_connections()
        assert {each.laddr.ip for each in sockets if each.status == psutil.CONN_LISTEN} == {"127.0.0.1"}
