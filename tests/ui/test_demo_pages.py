"""Health, the tour and the HTML export, in a browser. They share one dashboard, which takes long to start."""

import json
import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.support.browser import Dashboard, Tab, chromium
from tests.support.health import recording, said, small_talk
from tests.support.servers import ScriptedServer
from turnkeep import Session, Settings, Store, samples
from turnkeep.entries import Conversation, Setup

HOSTILE = "<img src=http://outside.example/a.png> ![x](http://outside.example/b.png)"
TOOL = {"type": "function", "function": {"name": "stocks", "description": "Look it up.", "parameters": {}}}


def reading(request):
    """A model that knows only what it is sent."""
    return "It is ZX-40417." if "ZX-40417" in json.dumps(request) else "I do not know."


@pytest.fixture(scope="module")
def visit(tmp_path_factory):
    """The dashboard has no model to load: its cache is empty, and it may not download."""
    home = tmp_path_factory.mktemp("home")
    env = {"HF_HOME": str(home / "models"), "HF_HUB_CACHE": str(home / "models"), "HF_HUB_OFFLINE": "1"}
    talk = [*said(f"My order number is ZX-40417 {HOSTILE}", "Thank you."), *small_talk(20)]
    logs = {"lossy": [Setup(tools=(TOOL,)), *talk], "recorded": recording(talk, lambda sent: sent[-5:]), "empty": []}
    with Store(home / "turnkeep.db") as store:
        samples.install("support", store)
        for id, entries in logs.items():
            settings = Settings.preset("sliding-window", window=600, embedder="none")
            Session.from_conversation(Conversation(tuple(entries), f"{id} {HOSTILE}"), settings, id=id, store=store)
    with ScriptedServer(default=reading) as model, Dashboard(home, env) as dashboard, chromium() as browser:
        (home / "model.json").write_text(json.dumps({"kind": "endpoint", "base_url": model.url, "name": "echo"}))
        tab = Tab(browser, f"{dashboard.url}/tour")

        def opened(path):
            tab.open(dashboard.url + path)
            return tab.page

        yield opened
        assert (tab.outside, tab.errors) == ([], [])


def click(page, name):
    page.get_by_role("button", name=name).first.click()


def test_the_tour_plays_pauses_steps_and_fixes_with_no_model(visit):
    page = visit("/tour")
    click(page, "Play")
    expect(page.get_by_role("heading", name="Keep an eye on")).to_be_visible()
    click(page, "Pause")
    expect(page.get_by_role("button", name="Play")).to_be_visible()
    click(page, "The trace says why")
    expect(page.get_by_text("✕ not in the request")).to_be_visible()
    expect(page.get_by_text(re.compile(r"It left the window at turn \d+")).first).to_be_visible()
    page.keyboard.press("ArrowRight")
    click(page, "Apply the fix")
    expect(page.get_by_role("heading", name="is back in the request")).to_be_visible()
    click(page, "Open in the Debugger")
    expect(page).to_have_url(re.compile(r"session=sample-support.*set="))


def test_a_finding_is_reached_by_symptom_tried_undone_and_followed_to_its_turn(visit):
    page = visit("/health?session=lossy")
    lost = page.get_by_role("article").filter(has_text="Stated facts are lost")
    click(page, "Forgets")
    expect(page.get_by_role("article")).to_have_count(1)
    lost.get_by_role("button", name="Try").click()
    expect(page.get_by_text("“Stated facts are lost” is gone.")).to_be_visible()
    page.get_by_role("status").get_by_role("button", name="Undo").click()
    link = lost.get_by_role("button", name="Turn").first
    turn = link.inner_text()
    link.click()
    expect(page).to_have_url(re.compile(rf"\d/\?.*turn={turn}\b"))


def test_the_model_answers_only_once_the_fact_reaches_it(visit):
    page = visit("/health?session=lossy")
    click(page, "Ask the model")
    expect(page.get_by_text("The model answered 0 of 1 correctly")).to_be_visible()
    click(page, "Try retrieval")
    expect(page.get_by_text("is gone.")).to_be_visible()
    click(page, "Ask the model")
    expect(page.get_by_text("The model answered 1 of 1 correctly")).to_be_visible()


def test_other_tools_are_tried_in_a_copy(visit):
    page = visit("/health?session=lossy")
    click(page, "Try a copy with only the called tools")
    expect(page.get_by_text("“Some tools are never called” is gone.")).to_be_visible()
    page.get_by_role("status").get_by_role("button", name="Undo").click()
    expect(page.get_by_text("Some tools are never called", exact=True)).to_be_visible()
    expect(page).to_have_url(re.compile("session=lossy"))


def test_the_trend_lists_recorded_and_replayed_sessions_and_opens_one(visit):
    page = visit("/health?session=empty")
    expect(page.get_by_text("This session has no turns yet")).to_be_visible()
    page.get_by_text("Across sessions").click()
    row = page.get_by_role("row").filter(has_text="recorded <img")
    expect(row.get_by_role("cell", name="recorded", exact=True)).to_be_visible()
    row.get_by_role("button").click()
    expect(page.get_by_text("missing from the last request")).to_be_visible()


def test_the_export_previews_and_masks(visit):
    page = visit("/?session=sample-support")
    page.locator(".tk-menu", has_text="Export as HTML").locator("summary").click()
    click(page, "Export as HTML")
    preview = page.get_by_role("region", name="What is masked")
    expect(preview).to_contain_text("503-555-0142")
    page.get_by_role("textbox", name="Also mask").fill("Okafor")
    page.keyboard.press("Enter")
    expect(preview).to_contain_text("Okafor")
    with page.expect_download() as download:
        click(page, "Download HTML")
    text = Path(download.value.path()).read_text("utf-8")
    assert "My cell is [phone 1]" in text
    assert [word for word in ("555-0142", "platformtwo", "Okafor") if word in text] == []
