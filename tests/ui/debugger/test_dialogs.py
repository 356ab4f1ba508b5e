"""What the Debugger's menus and sidebar lead to, in Chromium."""

import json
from pathlib import Path

from playwright.sync_api import expect

from tests.support.chats import said, small_talk
from turnkeep.messages import Message, ToolCall


def from_edit_menu(tab, item):
    tab.panel("Chat").get_by_text("Edit ▾").click()
    tab.click(item, tab.panel("Chat"))


def test_the_html_export_masks_what_the_dialog_lists(visit, stored):
    tab = visit(stored([*said("Write to ada@example.org about the Marlow order."), *small_talk(2)]))
    from_edit_menu(tab, "Export as HTML…")
    expect(tab.page.get_by_role("dialog")).to_contain_text("E-mail addresses (1)")
    tab.page.get_by_role("textbox", name="Also mask").fill("Marlow")
    tab.page.keyboard.press("Enter")
    tab.idle()
    with tab.page.expect_download() as saved:
        tab.click("Download HTML")
    html = Path(saved.value.path()).read_text("utf-8")
    assert "Write to" in html and "ada@example.org" not in html and "Marlow" not in html


def test_a_tool_result_is_added_by_hand(visit, stored):
    session = stored([Message("user", "Is it raining?"), Message("assistant", calls=(ToolCall("c1", "sky", "{}"),))])
    tab = visit(session)
    tab.choose("Model", "Context only")
    tab.click("Add the result")
    tab.page.get_by_role("textbox", name="Result").fill("Drizzle until noon")
    tab.click("Add the result and go on")
    expect(tab.page.locator(".tk-message.tool")).to_contain_text("in scratch")
    session.refresh()
    assert session.messages[-1].text == "Drizzle until noon"


def test_checks_are_written_and_uploaded_and_a_baseline_is_pinned(visit, stored):
    tab = visit(stored([*said("The deposit is $740."), *small_talk(3)]))
    page, listed = tab.page, tab.page.get_by_role("group", name="Checks")
    tab.click("Add checks…")
    page.get_by_role("tab", name="New").click()
    tab.click("Add check")
    expect(page.get_by_role("dialog").get_by_test_id("stAlertContentError")).to_be_visible()
    page.get_by_role("textbox", name="Text").fill("$740")
    tab.click("Add check")
    upload = {"name": "checks.toml", "mimeType": "application/toml", "buffer": b'[[check]]\nholds = "$999"\n'}
    page.get_by_role("dialog").locator("input[type=file]").set_input_files(upload)
    expect(page.get_by_text("Checks added: 1.")).to_be_visible()
    page.get_by_role("dialog").get_by_role("button", name="Close").click()
    expect(listed.get_by_label("Passes")).to_have_count(1)
    expect(listed.get_by_label("Fails")).to_have_count(1)

    verdict = page.get_by_role("status", name="Against the baseline")
    tab.choose("Preset", "sliding-window")
    tab.click("Pin", verdict)
    expect(verdict).to_contain_text("The baseline")
    tab.click("Unpin", verdict)
    expect(verdict).to_contain_text("Replay against the session's settings")


def test_a_log_is_pasted_from_the_sidebar_and_a_changed_sample_is_restored(visit):
    tab = visit("/?session=sample-support")
    page = tab.page
    page.locator(".tk-message.cause").click()
    tab.click("Pin", tab.panel("Chat"))
    expect(page.locator(".tk-message.cause")).to_contain_text("pinned")
    from_edit_menu(tab, "Restore this sample…")
    tab.click("Restore", page.get_by_role("dialog"))
    expect(page.locator(".tk-message.cause")).not_to_contain_text("pinned")

    page.get_by_test_id("stSidebar").get_by_role("button", name="Add", exact=True).click()
    page.get_by_role("menuitem", name="Import a log").click()
    dialog = page.get_by_role("dialog")
    dialog.get_by_text("Paste", exact=True).click()
    dialog.get_by_role("textbox").fill(json.dumps([{"role": "user", "content": "Where is the ferry?"}]))
    page.keyboard.press("Control+Enter")
    dialog.get_by_role("button", name="Import").click()
    expect(page.locator(".tk-message")).to_contain_text(["Where is the ferry?"])
