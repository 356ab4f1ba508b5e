"""Trace a fact, the checks and Compare, in a real browser. They share a file so that they share one dashboard."""

import re
import shlex

import pytest
from playwright.sync_api import expect

from tests.support.browser import Tab
from tests.support.cli import turnkeep
from tests.support.forgetting import ASKING, ORDER, forgetful, said, sliding, small_talk, write_log
from tests.support.servers import ScriptedServer, wait_for
from turnkeep import Session, Settings
from turnkeep.entries import Conversation

HOSTILE = "![x](http://example.org/x.png) <img src=http://example.org/y> $5 and $10 标题"


@pytest.fixture
def visit(running):
    store, dashboard, browser = running
    tabs = []

    def open_page(page, messages):
        session = Session.from_conversation(Conversation(tuple(messages)), sliding(), title=HOSTILE, store=store)
        tabs.append(Tab(browser, f"{dashboard.url}/{page}?session={session.id}"))
        return tabs[-1]

    yield open_page
    for tab in tabs:
        tab.close()
        assert (tab.outside, tab.errors) == ([], [])


def press(tab, name, role="button"):
    tab.page.get_by_role(role, name=name, exact=True).first.click()
    tab.idle()


def enter(tab, label, text):
    box = tab.page.get_by_role("textbox", name=label, exact=True)
    box.fill(text)
    box.press("Enter")
    tab.idle()


def verdict(tab):
    return expect(tab.page.get_by_role("region", name="Verdict"))


def test_six_actions_lead_from_an_upload_to_a_check_that_fails_before_and_passes_after(visit, tmp_path):
    log, tab = write_log(tmp_path / "log.json", forgetful()), visit("trace", said("Hello."))
    page = tab.page
    press(tab, "Add")
    press(tab, "Import a log", "menuitem")
    page.get_by_role("dialog").locator("input[type=file]").set_input_files(log)

    page.get_by_text("Last N messages").click()
    tab.idle()
    press(tab, "Import and open")
    page.get_by_role("link", name="Trace a fact").click()
    page.get_by_role("button", name=ORDER).click()
    verdict(tab).to_contain_text("Evicted from the window")
    expect(page.get_by_role("region", name="Fix")).to_contain_text("verified by replay")
    press(tab, "Apply the fix")
    verdict(tab).to_contain_text("In the prompt")
    press(tab, "Save as a check")
    expect(page.get_by_role("group", name="Checks").get_by_label("Passes")).to_have_count(1)

    press(tab, "Export checks")
    with page.expect_download() as download:
        page.get_by_role("button", name="Download checks.toml").click()
    download.value.save_as(tmp_path / "checks.toml")
    commands = page.get_by_role("dialog").locator("code", has_text="turnkeep check").all_inner_texts()
    new, old = (turnkeep(*shlex.split(command)[1:], cwd=tmp_path) for command in commands)
    assert (new.returncode, old.returncode) == (0, 1), new.stderr + old.stderr
    assert "[evicted]" in old.stdout


def test_a_chat_message_leads_to_its_trace_and_its_check_follows_the_sliders(visit):
    tab = visit("", [*said(HOSTILE), *small_talk(20)])
    page = tab.page
    page.locator(".tk-message", has_text="example.org").first.click()
    press(tab, "Trace a fact")
    verdict(tab).to_contain_text("Evicted from the window")
    press(tab, "Save as a check")
    listed = page.get_by_role("group", name="Checks")
    expect(listed.get_by_label("Fails")).to_have_count(1)
    tab.choose("Preset", "full-history")
    expect(listed.get_by_label("Passes")).to_have_count(1)

    enter(tab, "Phrase", "the 标题 costs $10")
    verdict(tab).to_contain_text("Never said")
    expect(page.get_by_test_id("stMain").get_by_text(HOSTILE)).to_be_visible()
    press(tab, "Trace this")
    verdict(tab).to_contain_text("In the prompt")
    phrase = page.get_by_role("textbox", name="Phrase").input_value()
    tab.open(page.url)
    expect(page.get_by_role("textbox", name="Phrase")).to_have_value(phrase)


def test_suggested_checks_are_accepted_tuned_against_and_swept(visit):
    tab = visit("compare", forgetful())
    page = tab.page
    press(tab, "Add checks…")
    press(tab, "Suggested", "tab")
    press(tab, "Accept all 1")
    page.keyboard.press("Escape")
    listed = page.get_by_role("group", name="Checks")
    expect(listed.get_by_label("Fails")).to_have_count(1)
    expect(page.get_by_role("row", name="Checks passed").last).to_contain_text(re.compile(r"0 of 1\s+1 of 1"))

    press(tab, "Tune", "tab")
    press(tab, "Tune")
    expect(page.get_by_text("none were held out")).to_be_visible()
    page.get_by_role("row", name="recommended").get_by_role("button", name="Load").click()
    expect(listed.get_by_label("Passes")).to_have_count(1)

    press(tab, "Undo")
    press(tab, "Sweep", "tab")
    press(tab, "Sweep")
    expect(listed.get_by_label("Fails")).to_have_count(1)
    expect(page.get_by_role("button", name="32,000")).to_be_visible()
    expect(page.get_by_role("button", name="Sweep", exact=True)).to_be_visible()
    tab.idle()
    page.locator(".scatterlayer .point").last.click(force=True)
    expect(listed.get_by_label("Passes")).to_have_count(1)


def test_the_model_is_asked_under_each_side_and_a_fork_chats_on_from_an_edit(visit, running):
    tab = visit("compare", [*said(ORDER), *small_talk(30)])
    page = tab.page
    with ScriptedServer("I cannot tell.", "It is ZX-48213.", "A reply in the fork.") as server:
        tab.choose("Model", "Endpoint")
        page.get_by_role("textbox", name="Base URL").fill(server.url)
        page.get_by_role("textbox", name="Model name").fill("scripted")
        press(tab, "Use this model")
        press(tab, "Ask the model", "tab")
        enter(tab, "Question", ASKING)
        expect(page.get_by_role("region", name="Reply under balanced")).to_contain_text("It is ZX-48213.")
        assert ["ZX-48213" in str(call.json) for call in server.seen] == [False, True]

        press(tab, "Fork", "tab")
        page.get_by_role("textbox", name="Its text in the fork").fill("An edited question.")
        press(tab, "Fork and ask this turn again")
        expect(page.locator(".tk-message", has_text="A reply in the fork.")).to_be_visible()
    store = running[0]
    wait_for(lambda: store.sessions(limit=1)[0].messages == 62)
    fork, parent = (Session.open(info.id, store=store).messages for info in store.sessions(limit=2))
    assert [message.text for message in fork[-2:]] == ["An edited question.", "A reply in the fork."]
    assert parent == [*said(ORDER), *small_talk(30)]


def test_a_reply_has_the_same_turn_in_its_trace_as_in_the_chat(visit):
    tab = visit("", [*small_talk(1), *said("What does it cost?", "It costs $3,940."), *small_talk(1, seed=1)])
    expect(tab.page.locator(".tk-message", has_text="It costs $3,940.")).to_contain_text("turn 2")
    press(tab, "Trace a fact", "link")
    enter(tab, "Phrase", "$3,940")
    expect(tab.page.locator(".tk-fact", has_text="It costs $3,940.")).to_contain_text("turn 2 · assistant")


def test_a_comparison_is_exported_with_its_sides_and_masked(visit):
    tab = visit("compare", forgetful(f"{ORDER} Write to me at fictional@example.org."))
    press(tab, "Share as HTML")
    expect(tab.panel("What is masked")).to_contain_text("fictional@example.org")
    with tab.page.expect_download() as download:
        tab.page.get_by_role("button", name="Download HTML").click()
    text = download.value.path().read_text("utf-8")
    assert [word for word in ("The sliders", "balanced", "ZX-48213") if word not in text] == []
    assert "fictional@example.org" not in text


def test_tuning_on_an_uploaded_labelled_log_is_stopped_and_keeps_what_it_found(visit, tmp_path):
    talk = forgetful(question="Thank you.", rounds=80)
    labelled = write_log(tmp_path / "labelled.json", talk, questions=[{"question": ASKING, "evidence": [2]}])
    tab = visit("compare", said("Hello."))
    page = tab.page
    press(tab, "Tune", "tab")
    page.get_by_role("button", name="Checks and labels").click()
    page.get_by_test_id("stPopoverBody").locator("input[type=file]").set_input_files(labelled)
    expect(page.get_by_text("labelled.json")).to_be_visible()
    tab.idle()
    page.keyboard.press("Escape")
    page.get_by_role("spinbutton", name="Trials").fill("2000")
    page.keyboard.press("Enter")
    tab.idle()
    page.get_by_role("button", name="Tune", exact=True).click()
    expect(page.get_by_text("The best passes 1 of 1")).to_be_visible()
    page.get_by_role("button", name="Stop", exact=True).click()
    expect(page.get_by_text(re.compile(r"Stopped after \d+ trials"))).to_be_visible()
    with page.expect_download() as download:
        page.get_by_role("button", name="Download turnkeep.toml").click()
    tuned = Session.from_conversation(Conversation(tuple(talk)), Settings.from_toml(download.value.path()), store=False)
    assert "ZX-48213" in str(tuned.prepare(ASKING).request)
