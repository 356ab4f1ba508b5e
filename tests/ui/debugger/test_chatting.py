"""Chatting in Chromium, with a real local model, a real server and one that misbehaves."""

import re
import threading

import pytest
from playwright.sync_api import expect

from tests.support.chats import said, small_talk
from tests.support.servers import SMALL_MODEL, Say, ScriptedServer, real_server, refuse, wait_for

PANELS = ("Chat", "Budget", "Evicted", "Summary", "Retrieved", "Mode switches")


@pytest.fixture(autouse=True)
def default_model(dashboard):
    (dashboard.home / "model.json").unlink(missing_ok=True)


def use_endpoint(tab, url, model="scripted", key=""):
    tab.choose("Model", "Endpoint")
    for label, value in {"Base URL": url, "Model name": model, "Key": key}.items():
        tab.page.get_by_role("dialog").get_by_label(label, exact=True).fill(value)
    tab.click("Use this model")


def last_reply(session, count):
    wait_for(lambda: session.refresh() is not None and len(session.messages) >= count, 300)
    return session.messages[-1]


def test_the_local_model_replies_a_slider_changes_evictions_and_a_restart_loses_nothing(dashboard, visit, stored):
    session = stored([*said("My name is Imogen."), *small_talk(20)], window=700)
    tab = visit(session, size=(1440, 900))
    page = tab.page
    for name in PANELS:
        expect(tab.panel(name)).to_be_in_viewport(ratio=1)

    tab.send("Say hello in three words.")
    expect(page.get_by_role("status", name="Reply in progress")).to_be_visible()
    expect(tab.panel("Turns")).to_contain_text("Turn 22 of 22")
    reply = last_reply(session, 44)
    assert reply.text.strip()
    expect(page.locator("#message-43")).to_contain_text(reply.text)
    expect(tab.panel("Turns").locator(".tk-origin")).to_have_text("recorded")
    expect(tab.panel("Budget")).to_contain_text(f"{reply.usage.prompt_tokens:,} reported")

    absent = tab.panel("Evicted").locator("header")
    expect(absent).to_contain_text(re.compile(r"\d+ messages out of the window"))
    page.get_by_role("slider", name="Window").press("End")
    expect(tab.panel("Evicted")).to_contain_text("Nothing has left the window")
    expect(tab.panel("Turns").locator(".tk-origin")).to_have_text("replayed")
    tab.idle()

    address = page.url
    page.goto("about:blank")
    dashboard.restart()
    tab.open(address)
    expect(page.locator("#message-43")).to_contain_text(reply.text)
    tab.click("14 earlier messages")
    expect(page.locator("#message-0")).to_contain_text("My name is Imogen.")
    expect(tab.panel("Budget")).to_contain_text("of 200,000 tokens")


def test_a_real_openai_compatible_server_replies(visit, stored):
    session = stored([], window=500)
    tab = visit(session)
    expect(tab.panel("Budget")).to_contain_text("It fills with the first turn")
    with real_server() as url:
        use_endpoint(tab, url, SMALL_MODEL)
        tab.send("Name a colour.")
        reply = last_reply(session, 2)
    assert reply.text.strip()
    expect(tab.page.locator("#message-1")).to_contain_text(reply.text)


def test_a_failure_keeps_the_message_and_a_retry_streams_past_a_second_tab(dashboard, visit, stored):
    session, hold, key = stored(small_talk(2)), threading.Event(), "sk-typed-in-the-box"
    tab, other = visit(session), visit(session)
    page = tab.page
    with ScriptedServer(
        refuse(401), Say("Slowly it comes", hold=hold), Say("Endless talk", hold=threading.Event())
    ) as server:
        use_endpoint(tab, server.url, key=key)
        tab.send("Are you there?")
        expect(tab.panel("Chat").get_by_role("alert")).to_contain_text("401")
        expect(page.locator("#message-4")).to_contain_text("Are you there?")
        expect(tab.panel("Budget")).to_contain_text("task")

        page.get_by_role("button", name="Retry").click()
        for each in (tab, other):
            expect(each.page.get_by_role("status", name="Reply in progress")).to_contain_text("Slowly")
        other.send("Me too")
        expect(other.page.get_by_test_id("stToast")).to_contain_text("already being written")
        expect(other.page.get_by_test_id("stChatInputTextArea")).to_have_value("Me too")
        hold.set()
        expect(page.locator("#message-5")).to_contain_text("Slowly it comes")

        tab.send("Go on")
        expect(page.get_by_role("status", name="Reply in progress")).to_contain_text("Endless")
        page.get_by_role("button", name="Stop").last.click()
        expect(page.locator("#message-7")).to_contain_text("cut short")
    assert server.seen[0].headers["authorization"] == f"Bearer {key}"
    for file in [dashboard.log, *dashboard.home.iterdir()]:
        assert key.encode() not in file.read_bytes()


def test_context_only_asks_no_model_and_a_call_added_by_hand_enters_scratch(visit, stored):
    tab = visit(stored([]))
    tab.choose("Model", "Context only")
    tab.send("What do two tents cost?")
    expect(tab.panel("Turns")).to_contain_text("Turn 1 of 1")
    tab.idle()
    tab.panel("Chat").get_by_text("Edit ▾").click()
    tab.click("Add a tool call…")
    tab.click("Add the call and go on")
    expect(tab.page.locator("#message-1")).to_contain_text("calculator(")
    expect(tab.page.locator("#message-2")).to_contain_text(re.compile(r"in scratch.*585\.9", re.DOTALL))
    expect(tab.panel("Turns")).to_contain_text("mode: tool")
