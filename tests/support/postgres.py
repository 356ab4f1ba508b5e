"""A real PostgreSQL server on loopback, for tests.

Import the fixtures into a test module or a conftest: `postgres` is one server for the whole run, and `store_url` is
an empty store on each of the two databases in turn.
"""

import atexit
import contextlib
import functools
import os
import shutil
import socket
import subprocess
import tempfile
import uuid
from pathlib import Path

import pytest

PASSWORD = "pg-s3cret-for-tests"


def binaries():
    """Debian keeps the server's programs off the PATH."""
    on_path = shutil.which("initdb")
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"), key=lambda path: float(path.parts[-3]))
    return next((Path(path).resolve().parent for path in [*reversed(debian), on_path] if path), None)


class Postgres:
    def __init__(self, programs):
        self._programs = programs
        self.folder = Path(tempfile.mkdtemp(prefix="turnkeep-pg-"))
        # The server refuses to run as root.
        self._user = "nobody" if hasattr(os, "geteuid") and os.geteuid() == 0 else None
        (self.folder / "password").write_text(PASSWORD)
        if self._user:
            shutil.chown(self.folder, self._user)
            shutil.chown(self.folder / "password", self._user)
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        options = ["--username=turnkeep", "--pwfile=password", "--auth=scram-sha-256", "--encoding=UTF8"]
        self._run("initdb", *options, "--no-locale", "--no-sync")
        self.start()

    def start(self):
        options = f"-h 127.0.0.1 -p {self.port} -c unix_socket_directories= -c fsync=off -c max_connections=200"
        self._run("pg_ctl", "start", "--wait", "--timeout=120", "--log=server.log", "-o", options)

    def stop(self):
        self._run("pg_ctl", "stop", "--wait", "--mode=fast")

    def remove(self):
        with contextlib.suppress(subprocess.CalledProcessError):
            self.stop()
        shutil.rmtree(self.folder)

    def new_database(self):
        """The URL of an empty database."""
        import psycopg

        name = f"test_{uuid.uuid4().hex}"
        with psycopg.connect(self._url("postgres"), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return self._url(name)

    def _url(self, database):
        return f"postgresql://turnkeep:{PASSWORD}@127.0.0.1:{self.port}/{database}"

    def _run(self, program, *arguments):
        command = [self._programs / program, "--pgdata=data", *arguments]
        subprocess.run(command, cwd=self.folder, user=self._user, check=True, stdout=subprocess.DEVNULL)


@functools.cache
def _server():
    atexit.register((server := Postgres(binaries())).remove)
    return server


@pytest.fixture
def postgres():
    pytest.importorskip("psycopg", reason="PostgreSQL's driver is not installed: pip install 'turnkeep[postgres]'")
    if not binaries():
        pytest.skip("PostgreSQL's server is not installed: on Debian, apt-get install postgresql")
    return _server()


@pytest.fixture(params=["sqlite", "postgresql"])
def store_url(request, tmp_path):
    if request.param == "sqlite":
        return str(tmp_path / "store" / "turnkeep.db")
    return request.getfixturevalue("postgres").new_database()
