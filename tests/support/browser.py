"""The real dashboard in a real browser.

with Dashboard(tmp_path) as dashboard, chromium() as browser:
    tab = Tab(browser, dashboard.url + "/library")
    tab.page.get_by_role("button", name="Import").click()
    tab.idle()
"""

import contextlib
import os
import shutil
import socket
import subprocess
import sys
import time
from pathlib import Path
from urllib.parse import urlsplit

from playwright.sync_api import expect, sync_playwright

ROOT = Path(__file__).resolve().parents[2]
PATIENCE_SECONDS = 120
expect.set_options(timeout=PATIENCE_SECONDS * 1000)

_IDLE = """() => {
    const busy = document.querySelector('[data-testid=stApp]')?.dataset.testScriptState !== 'notRunning'
        || document.querySelector('[data-stale=true], [data-testid=stSkeleton]')
        || !document.querySelector('[data-testid=stMain] [data-testid=stElementContainer]')
    // The page asks for news every few seconds, so on a slow machine it is never quiet for long.
    window.quietPolls = busy ? Math.min(window.quietPolls ?? 0, 2) : (window.quietPolls ?? 0) + 1
    return window.quietPolls > 3 && !(window.quietPolls = 0)
}"""


class Dashboard:
    """`streamlit run app.py`, or `turnkeep`, on a free port, with `home` as its data folder and its output in `log`."""

    def __init__(self, home, env=None, script=ROOT / "app.py", launcher=False):
        self.home, self.script, self.launcher = Path(home), script, launcher
        self.home.mkdir(parents=True, exist_ok=True)
        self.log = self.home.with_name(self.home.name + "-dashboard.log")
        self.env = {**os.environ, "TURNKEEP_HOME": str(home), "OMP_NUM_THREADS": "1", **(env or {})}
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            self.port = probe.getsockname()[1]
        self.url = f"http://127.0.0.1:{self.port}"

    def start(self):
        streamlit = ["streamlit", "run", str(self.script), f"--server.port={self.port}", "--server.headless=true"]
        turnkeep = ["turnkeep", f"--port={self.port}", "--no-browser"]
        with self.log.open("ab") as log:
            command = [sys.executable, "-m", *(turnkeep if self.launcher else streamlit)]
            self.process = subprocess.Popen(command, cwd=self.home, env=self.env, stdout=log, stderr=log)
        deadline = time.monotonic() + PATIENCE_SECONDS
        while self.process.poll() is None and time.monotonic() < deadline:
            with contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", self.port)):
                return self
            time.sleep(0.02)
        self.stop()
        raise RuntimeError(f"The dashboard did not start:\n{self.log.read_text('utf-8')}")

    def stop(self):
        self.process.kill()
        self.process.wait()

    def restart(self):
        self.stop()
        self.start()

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.stop()


@contextlib.contextmanager
def chromium():
    """The Chromium on PATH, or else the one that `playwright install chromium` fetched."""
    with sync_playwright() as playwright:
        path = shutil.which("chromium") or shutil.which("chromium-browser")
        with contextlib.closing(playwright.chromium.launch(executable_path=path)) as browser:
            yield browser


class Tab:
    """A tab with a profile of its own. Requests that would leave loopback are stopped, and listed in `outside`."""

    def __init__(self, browser, url, size=(1440, 900), dark=False, **options):
        viewport, scheme = {"width": size[0], "height": size[1]}, "dark" if dark else "light"
        self.page = browser.new_context(viewport=viewport, color_scheme=scheme, **options).new_page()
        self.page.set_default_timeout(PATIENCE_SECONDS * 1000)
        self.outside, self.errors = [], []
        self.page.route(lambda address: urlsplit(address).hostname != "127.0.0.1", self._refuse)
        self.page.on("pageerror", lambda error: self.errors.append(str(error)))
        self.open(url)

    def _refuse(self, route):
        self.outside.append(route.request.url)
        route.abort()

    def open(self, url):
        self.page.goto(url)
        self.idle()

    def idle(self):
        """Wait until the script has run and the page is drawn. A traceback on the page fails the test."""
        self.page.wait_for_function(_IDLE, polling=100)
        tracebacks = self.page.get_by_test_id("stException").all_inner_texts()
        assert not tracebacks, tracebacks[0]

    def choose(self, label, option):
        """Pick an option of a select box."""
        box = self.page.get_by_role("combobox", name=label).first
        box.click()
        box.fill(option)
        self.page.get_by_role("option", name=option).first.click()
        self.idle()

    def click(self, name, within=None):
        """Press the button with exactly this name."""
        (within or self.page).get_by_role("button", name=name, exact=True).first.click()
        self.idle()

    def panel(self, name):
        return self.page.get_by_role("region", name=name, exact=True)

    def send(self, text):
        box = self.page.get_by_test_id("stChatInputTextArea")
        box.fill(text)
        box.press("Enter")

    def close_sidebar(self):
        self.page.get_by_test_id("stSidebar").hover()
        self.page.get_by_test_id("stSidebarCollapseButton").get_by_role("button").click()
        expect(self.page.get_by_test_id("stSidebarUserContent")).not_to_be_in_viewport()
        self.idle()

    def screenshot(self, path):
        self.idle()
        self.page.screenshot(path=path)

    def close(self):
        self.page.context.close()
