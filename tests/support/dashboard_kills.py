"""Kills the real dashboard while a browser chats or imports. What the page showed counts as acknowledged."""

import json
import random
import re
from urllib.parse import parse_qs, urlsplit

from playwright.sync_api import expect

from tests.support.browser import Dashboard, Tab, chromium
from tests.support.chats import small_talk
from tests.support.kills import IMPORTED, missing
from tests.support.servers import ScriptedServer
from tests.support.stores import SMALL, converse
from turnkeep import Session, Store


def _chat(dashboard, browser, round, draw):
    """The window is full, so these turns compress too."""
    tab = Tab(browser, f"{dashboard.url}/?session=killed")
    box, page = tab.page.get_by_placeholder("Type a message"), tab.page.get_by_test_id("stMain")
    first, second = (f"Parcel {round}-{n} goes to the harbour. " + "It is heavy. " * 20 + "End" for n in (1, 2))
    box.fill(first)
    box.press("Enter")
    expect(page).to_contain_text(f"Booked {round}-1")
    tab.idle()
    box.fill(second)
    box.press("Enter")
    tab.page.wait_for_timeout(draw.uniform(0, 1500))
    dashboard.stop()
    shown = f"Parcel {round}-2" in page.inner_text()
    tab.close()
    return [("message", "killed", text) for text in [first, f"Booked {round}-1", second][: 2 + shown]]


def _import(dashboard, browser, round, draw):
    tab = Tab(browser, f"{dashboard.url}/library")
    log = json.dumps([message.to_openai() for message in IMPORTED.messages]).encode()
    tab.page.get_by_role("button", name="Import a log").first.click()
    file = {"name": "log.json", "mimeType": "application/json", "buffer": log}
    tab.page.get_by_role("dialog").locator("input[type=file]").set_input_files(file)
    tab.page.get_by_role("button", name="Import and open").click()
    tab.page.wait_for_timeout(draw.uniform(0, 1500))
    dashboard.stop()
    opened = parse_qs(urlsplit(tab.page.url).query).get("session", [])
    tab.close()
    return [("import", id) for id in opened if id != "killed"]


def _book(request):
    return "Booked " + re.findall(r"Parcel (\d+-\d)", request["messages"][-1]["content"])[-1]


def dashboard_kill_rounds(home, rounds, seed=0):
    """Chats and imports take turns. Returns how many writes were acknowledged, and the faults."""
    draw, told, faults = random.Random(seed), [], []
    with Store(path := home / "turnkeep.db") as store:
        session = Session(SMALL, id="killed", store=store)
        converse(session, small_talk(20))
    with ScriptedServer(default=_book) as model, chromium() as browser:
        (home / "model.json").write_text(json.dumps({"kind": "endpoint", "base_url": model.url, "name": "scripted"}))
        for round in range(rounds):
            with Dashboard(home) as dashboard:
                told += (_import if round % 2 else _chat)(dashboard, browser, round, draw)
            faults += missing(path, told)
    return len(told), faults
