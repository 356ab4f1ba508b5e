"""The Library in a real browser, checked against the store behind it."""

import json
import re

import pytest
from openai import OpenAI
from playwright.sync_api import expect

from tests.support import logs
from tests.support.browser import Tab
from tests.support.forgetting import ORDER, forgetful, sliding
from tests.support.servers import ScriptedServer, free_port, wait_for
from turnkeep import Session, Settings
from turnkeep.entries import Setup

HOSTILE = "![x](http://example.org/x.png) <img src=http://example.org/y> $5 and $10 标题"
KEYWORDS_ONLY = Settings(embedder="none")


@pytest.fixture
def store(running):
    store = running[0]
    store.delete(*(info.id for info in store.sessions()))
    for title in (HOSTILE, "Weather"):
        Session.from_conversation(logs.read(logs.CHAT), KEYWORDS_ONLY, title=title, store=store)
    return store


@pytest.fixture
def tab(running, store):
    tab = Tab(running[2], running[1].url + "/library")
    yield tab
    tab.close()
    assert (tab.outside, tab.errors) == ([], [])


def press(tab, name, within=None):
    place = within or tab.page.get_by_test_id("stMain")
    place.get_by_role("button", name=re.compile(rf"^(\w+ )?{name}$")).first.click()
    tab.idle()


def upload(tab, place, name, data):
    place.locator("input[type=file]").set_input_files({"name": name, "mimeType": "text/plain", "buffer": data})
    tab.idle()


def go_to(tab, name):
    tab.page.get_by_role("tab", name=name).click()
    tab.idle()


def titles(store):
    return sorted(info.title for info in store.sessions())


def test_a_session_is_found_renamed_exported_deleted_and_imported_again(tab, store):
    page, dialog = tab.page, tab.page.get_by_role("dialog")
    page.get_by_placeholder("Search sessions").fill("标题")
    expect(page.locator(".lib-row b")).to_have_text([HOSTILE])
    expect(page.get_by_label("Title")).to_have_value(HOSTILE)
    page.get_by_label("Title").fill(HOSTILE + "!")
    page.get_by_label("Title").press("Enter")
    expect(page.locator(".lib-row b")).to_have_text([HOSTILE + "!"])
    with page.expect_download() as download:
        press(tab, "Export")
    press(tab, "Delete")
    expect(dialog).to_contain_text(HOSTILE)
    assert titles(store) == [HOSTILE + "!", "Weather"]
    press(tab, "Delete", dialog)
    wait_for(lambda: titles(store) == ["Weather"])

    press(tab, "Import a log")
    upload(tab, dialog, "saved.json", download.value.path().read_bytes())
    expect(dialog.locator(".lib-preview")).to_contain_text("Turnkeep session")
    press(tab, "Import and open", dialog)
    expect(page).to_have_title(re.compile("Debugger"))
    assert titles(store) == [HOSTILE + "!", "Weather"]


def test_one_of_many_conversations_is_imported_with_its_application_s_trimming(tab, store, tmp_path):
    page, dialog = tab.page, tab.page.get_by_role("dialog")
    press(tab, "Import a log")
    dialog.get_by_text("Paste", exact=True).click()
    dialog.get_by_label("Log text").fill('[{"role": "user"')
    press(tab, "Preview", dialog)
    expect(dialog).to_contain_text("line 1, column 17")

    orphan = logs.say("tool", "Lost", tool_call_id="x")
    (path := tmp_path / "many.json").write_text(
        json.dumps([{"title": f"Chat {n}", "messages": [*logs.CHAT, orphan]} for n in range(300)])
    )
    dialog.get_by_text("Path", exact=True).click()
    dialog.get_by_label("Path on this machine").fill(f'"{path}"')
    dialog.get_by_label("Path on this machine").press("Enter")
    dialog.get_by_placeholder("Search 300 conversations").fill("chat 277")
    expect(dialog.locator(".lib-preview")).to_contain_text(re.compile("Chat 277.*tool results without a call: 1", re.S))
    dialog.get_by_text("Last N messages").click()
    expect(dialog.get_by_role("spinbutton")).to_be_visible()
    press(tab, "Import and open", dialog)
    expect(page.get_by_test_id("stSidebar")).to_contain_text("your application (last 10 messages)")
    assert store.sessions()[0].title == "Chat 277"


def test_documents_and_presets_are_added_used_and_removed(tab, store):
    page, main = tab.page, tab.page.get_by_test_id("stMain")
    go_to(tab, "Documents")
    upload(tab, main, "broken.pdf", b"%PDF-1.7")
    expect(main).to_contain_text("broken.pdf is damaged")
    upload(tab, main, "退货.md", HOSTILE.encode())
    press(tab, "Attach")
    page.get_by_role("combobox", name="Tags").fill("policy")
    page.get_by_role("option", name=re.compile("policy")).click()
    expect(page.locator(".lib-row")).to_contain_text(re.compile("attached.*policy", re.S))
    page.keyboard.press("Escape")

    go_to(tab, "Presets")
    upload(tab, main, "tight.toml", b"window = 900")
    expect(page.locator(".lib-row")).to_contain_text("tight")
    assert store.presets()["tight"].window == 900
    press(tab, "Delete")
    press(tab, "Delete", page.get_by_role("dialog"))
    wait_for(lambda: not store.presets())

    attached = [
        entry for entry in Session.open(store.sessions()[0].id, store=store).entries if isinstance(entry, Setup)
    ]
    assert list(attached[-1].documents) == store.documents()
    assert [(one.name, one.text, one.tags) for one in store.documents()] == [("退货.md", HOSTILE, ("policy",))]


def test_the_proxy_records_an_application_and_its_session_is_split_and_merged(tab, store):
    page, dialog, port = tab.page, tab.page.get_by_role("dialog"), free_port()
    go_to(tab, "Connect your application")
    with ScriptedServer("One", "Two") as upstream:
        page.get_by_label("base URL").fill(upstream.url)
        page.get_by_role("spinbutton", name="Port").fill(str(port))
        page.get_by_role("spinbutton", name="Port").press("Enter")
        expect(page.get_by_test_id("stCode")).to_contain_text(str(port))
        press(tab, "Start the proxy")
        try:
            expect(page.get_by_text("The proxy is running", exact=False).first).to_be_visible()
            client = OpenAI(base_url=re.search('"(.*)"', page.get_by_test_id("stCode").inner_text())[1], api_key="k")
            history = [logs.say("user", "First"), logs.say("assistant", "One"), logs.say("user", "Second")]
            for count in (1, 3):
                client.chat.completions.create(model="m", messages=history[:count])
            expect(page.locator(".lib-row")).to_contain_text("4 messages")
        finally:
            press(tab, "Stop the proxy")

    go_to(tab, "Sessions")
    page.locator(".lib-row", has_text="Proxy").click()
    for action, choice, sizes in (("Split", "2. Second", [2, 2]), ("Merge", "2 messages", [4])):
        press(tab, action)
        dialog.get_by_role("combobox").click()
        page.get_by_role("option", name=choice).click()
        page.keyboard.press("Tab")
        press(tab, action, dialog)
        expect(dialog).to_be_hidden()
        assert [info.messages for info in store.sessions(source="proxy")] == sizes


def test_the_sessions_that_match_a_search_are_deleted_together(tab, store):
    Session.from_conversation(logs.read(logs.CHAT), KEYWORDS_ONLY, title="Weather again", store=store)
    tab.page.get_by_placeholder("Search sessions").fill("weather")
    press(tab, "Delete these 2")
    assert len(titles(store)) == 3
    press(tab, "Delete", tab.page.get_by_role("dialog"))
    wait_for(lambda: titles(store) == [HOSTILE])


def test_a_managing_proxy_builds_requests_with_the_sidebar_s_settings(tab, running, store):
    page, port = tab.page, free_port()
    session = Session.from_conversation(logs.read(logs.CHAT), sliding(500), store=store)
    tab.open(f"{running[1].url}/library?session={session.id}")
    go_to(tab, "Connect your application")
    history = [message.to_openai() for message in forgetful()]
    with ScriptedServer() as upstream:
        page.get_by_label("base URL").fill(upstream.url)
        page.get_by_role("spinbutton", name="Port").fill(str(port))
        page.get_by_role("spinbutton", name="Port").press("Enter")
        expect(page.get_by_test_id("stCode")).to_contain_text(str(port))
        page.get_by_text("Also manage the context").click()
        press(tab, "Start the proxy")
        try:
            expect(page.get_by_text("Managing and recording")).to_be_visible()
            client = OpenAI(base_url=f"http://127.0.0.1:{port}/v1", api_key="k")
            client.chat.completions.create(model="m", messages=history)
        finally:
            press(tab, "Stop the proxy")
    sent = upstream.seen[-1].json["messages"]
    assert sent[-1] == history[-1]
    assert ORDER not in json.dumps(sent)
