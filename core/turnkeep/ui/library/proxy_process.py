"""The dashboard's own `turnkeep proxy`. There is one for all tabs, and it ends when the dashboard does."""

import atexit
import contextlib
import os
import socket
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path
from typing import NamedTuple

from turnkeep.errors import InputError
from turnkeep.settings import Settings

HOST = "127.0.0.1"
_START_SECONDS, _STOP_SECONDS = 90, 10


class Running(NamedTuple):
    upstream: str
    port: int
    manages: bool

    @property
    def base_url(self) -> str:
        return f"http://{HOST}:{self.port}/v1"


class ProxyProcess:
    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._process: subprocess.Popen[bytes] | None = None
        self._asked: Running | None = None
        self._folder = tempfile.TemporaryDirectory(prefix="turnkeep-proxy-", ignore_cleanup_errors=True)
        self._output = Path(self._folder.name, "output.txt")
        atexit.register(self.stop)

    @property
    def running(self) -> Running | None:
        process = self._process
        return self._asked if process and process.poll() is None else None

    @property
    def failure(self) -> str:
        """Its last words, if it ended without being asked to."""
        if not self._process or self.running:
            return ""
        lines = self._output.read_text("utf-8", errors="replace").strip().splitlines()
        return lines[-1] if lines else "It gave no reason."

    def start(self, upstream: str, port: int, store_url: str, settings: Settings | None) -> None:
        """Returns once it listens or has failed. With `settings`, the engine builds each request."""
        with self._lock:
            self.stop()
            if _listens(port):
                raise InputError(f"Port {port} is in use. Choose another.")
            command = [sys.executable, "-m", "turnkeep", "proxy", f"--upstream={upstream}", f"--port={port}"]
            if settings:
                config = Path(self._folder.name, "settings.toml")
                config.write_text(settings.to_toml(), "utf-8")
                command += ["--manage", f"--config={config}"]
            env = os.environ | {"TURNKEEP_STORE": store_url, "PYTHONIOENCODING": "utf-8"}
            with self._output.open("wb") as output:
                self._process = subprocess.Popen(
                    command, env=env, stdin=subprocess.DEVNULL, stdout=output, stderr=output
                )
            self._asked = Running(upstream, port, settings is not None)
            deadline = time.monotonic() + _START_SECONDS
            while self.running and not _listens(port):
                if time.monotonic() > deadline:
                    self.stop()
                    raise InputError(f"The proxy did not start within {_START_SECONDS} seconds. Try again.")
                time.sleep(0.1)

    def stop(self) -> None:
        with self._lock:
            process, self._process = self._process, None
            if process:
                process.terminate()
                with contextlib.suppress(subprocess.TimeoutExpired):
                    process.wait(_STOP_SECONDS)
                process.kill()
                process.wait()


def _listens(port: int) -> bool:
    with socket.socket() as probe:
        probe.settimeout(1)
        return probe.connect_ex((HOST, port)) == 0
