import os
import socket
import subprocess
import sys

import psutil
import pytest
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from tests.support.browser import Dashboard
from tests.support.cli import turnkeep
from tests.support.servers import free_port, wait_for


def test_a_port_in_use_is_named():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = turnkeep("--port", taken.getsockname()[1], "--no-browser")
    assert done.returncode == 2
    assert "cannot be used" in done.stderr and "--port" in done.stderr


def test_it_listens_on_loopback_whatever_the_users_own_streamlit_settings_say(tmp_path):
    with Dashboard(tmp_path / "home", {"STREAMLIT_SERVER_ADDRESS": "127.0.0.2"}, launcher=True) as dashboard:
        sockets = psutil.Process(dashboard.process.pid).net_connections()
        assert {each.laddr.ip for each in sockets if each.status == psutil.CONN_LISTEN} == {"127.0.0.1"}


def test_its_socket_answers_only_to_a_loopback_name(tmp_path):
    def opened(name):
        link = socket.create_connection(("127.0.0.1", dashboard.port))
        with link, connect(f"ws://{name}:{dashboard.port}/_stcore/stream", sock=link) as stream:
            return stream.response.status_code

    with Dashboard(tmp_path / "home", launcher=True) as dashboard:
        assert opened("localhost") == 101
        with pytest.raises(InvalidStatus, match="403"):
            opened("rebound.example")


def test_it_opens_a_browser_on_its_own_address(tmp_path):
    note, port = tmp_path / "opened", free_port()
    (browser := tmp_path / "browser").write_text(f'#!/bin/sh\nprintf %s "$1" > {note}\n')
    browser.chmod(0o700)
    env = {**os.environ, "BROWSER": str(browser), "HOME": str(tmp_path)}
    with subprocess.Popen([sys.executable, "-m", "turnkeep", f"--port={port}"], env=env) as process:
        try:
            assert wait_for(lambda: note.exists() and note.read_text(), 60) == f"http://127.0.0.1:{port}"
        finally:
            process.kill()
