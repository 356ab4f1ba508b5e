"""Reading and steering a session in Chromium."""

import json
import re

from playwright.sync_api import expect

from tests.support.chats import said, small_talk
from turnkeep import Settings
from turnkeep.entries import Command, Document, Recorded, Setup
from turnkeep.messages import Message, ToolCall

PANELS = ("Chat", "Budget", "Evicted", "Summary", "Retrieved", "Mode switches")
PRICE = said("The deposit for the hall is $740.")


def from_menu(tab, menu, item):
    tab.panel("Chat").get_by_text(f"{menu} ▾").click()
    tab.click(item, tab.panel("Chat"))


def close_dialog(tab):
    tab.page.get_by_role("dialog").get_by_role("button", name="Close").click()
    expect(tab.page.get_by_role("dialog")).to_have_count(0)
    tab.idle()


def test_a_first_visit_to_the_pages_own_url_shows_why_a_sample_forgot(visit):
    tab = visit("/debugger", size=(1280, 720), dark=True)
    page = tab.page
    expect(page.get_by_role("button", name="is in the prompt")).to_be_visible()
    expect(page.get_by_role("status", name="Against the baseline")).to_contain_text("Better")
    expect(page.get_by_role("link", name="Library")).to_be_visible()
    tab.close_sidebar()
    for name in PANELS:
        expect(tab.panel(name)).to_be_in_viewport(ratio=1)
    assert page.get_by_test_id("stMain").evaluate("main => main.scrollHeight <= main.clientHeight")

    tab.click("Try sliding-window")
    expect(tab.panel("Evicted").locator(".selected")).to_contain_text(re.compile(r"needed [\d,]+ of [\d,]+ tokens"))
    expect(tab.panel("Chat").locator(".selected")).to_be_in_viewport()
    expect(tab.panel("Summary")).to_contain_text("The summary is off")
    page.get_by_role("button", name="is missing").click()
    expect(page).to_have_url(re.compile("/trace"))


def test_turns_are_selected_by_key_timeline_reply_and_jump_and_survive_a_reload(visit, stored):
    tab = visit(stored([*PRICE, *small_talk(39)], by_class=False))
    page, heading = tab.page, tab.panel("Turns").get_by_role("heading")
    for key, turn in [("ArrowLeft", 39), ("ArrowLeft", 38), ("ArrowRight", 39)]:
        page.keyboard.press(key)
        expect(heading).to_have_text(f"Turn {turn} of 40")
        tab.idle()
    ruler = page.locator(".tk-ruler").bounding_box()
    page.mouse.move(ruler["x"] + ruler["width"] * 2.5 / 40, ruler["y"] + 40)
    expect(page.locator(".tk-ruler output")).to_have_text(re.compile(r"Turn 3: \d+ tokens"))
    page.mouse.click(ruler["x"] + ruler["width"] * 2.5 / 40, ruler["y"] + 40)
    expect(heading).to_have_text("Turn 3 of 40")
    expect(tab.panel("Evicted")).to_contain_text(re.compile(r"window is at \d+%, and compression starts at \d+%"))
    tab.click("Next compression")
    expect(tab.panel("Summary")).to_contain_text(re.compile(r"Compressed \d+ messages"))
    tab.click("JSON")
    assert "$740" in json.loads(tab.panel("Summary").locator("pre").inner_text())["key_data"][0]["text"]

    page.get_by_role("searchbox", name="Search the chat").fill("noted")
    page.keyboard.press("Enter")
    expect(page.locator(".tk-message")).to_have_count(1)
    page.locator(".tk-message mark").click()
    expect(heading).to_have_text("Turn 1 of 40")
    page.get_by_text("The exact request").click()
    expect(page.locator(".tk-request .s-task").first).to_contain_text("deposit")
    page.get_by_text("Changes since the turn before").click()
    expect(page.locator(".tk-diff .added")).to_contain_text("deposit")
    page.reload()
    expect(heading).to_have_text("Turn 1 of 40")


def test_a_previewed_turn_is_scrolled_to_and_the_next_action_takes_it_along(visit, stored):
    tab = visit(stored(small_talk(60)))
    page, heading = tab.page, tab.panel("Turns").get_by_role("heading")
    ruler = page.locator(".tk-ruler").bounding_box()
    with page.expect_response(re.compile("previews.*timeline")) as answer:
        page.mouse.click(ruler["x"] + ruler["width"] * 29.5 / 60, ruler["y"] + 40)
    assert "Turn 30 of 60" in answer.value.text()
    assert page.request.get(answer.value.url.replace("previews/", "previews/x")).status == 404
    expect(page).to_have_url(re.compile("turn=30"))
    expect(page.locator(".tk-message.cause")).to_be_in_viewport(ratio=0.9)

    page.evaluate("""async () => {
        const press = name => document.querySelector(name).click()
        press("[aria-label='Next turn']")
        while (document.querySelector(".tk-board").dataset.shown !== "31") await new Promise(setTimeout)
        press("[data-act=fork]")
    }""")
    expect(heading).to_have_text("Turn 31 of 31")


def test_a_previewed_turn_does_not_get_in_the_way_of_a_slider_or_a_link(visit, stored):
    tab = visit(stored(small_talk(20)))
    page, heading = tab.page, tab.panel("Turns").get_by_role("heading")
    slider, link = page.get_by_test_id("stSlider").first, page.get_by_role("link", name="Compare").first
    track, place = slider.bounding_box(), link.bounding_box()

    page.keyboard.press("ArrowLeft")
    page.wait_for_function("document.querySelector('.tk-board').dataset.shown === '19'")
    page.mouse.click(track["x"] + track["width"] * 0.6, track["y"] + 38)
    expect(tab.panel("Budget")).not_to_contain_text("of 1,000 tokens")
    expect(page.get_by_role("button", name="Undo", exact=True)).to_be_enabled()
    tab.idle()
    expect(heading).to_have_text("Turn 19 of 20")

    page.get_by_role("button", name="Previous turn").click()
    page.wait_for_function("document.querySelector('.tk-board').dataset.shown === '18'")
    page.mouse.click(place["x"] + 20, place["y"] + 10)
    expect(page.get_by_role("tab", name="Side by side")).to_be_visible()
    tab.idle()


def test_sliders_are_a_draft_with_a_verdict_and_undo(visit, stored):
    twin = stored(small_talk(1), title="Twin")
    session = stored([*PRICE, *small_talk(30)], title="Twin", by_class=False)
    tab, other = visit(session), visit(session)
    page = tab.page
    verdict = page.get_by_role("status", name="Against the baseline")
    tab.choose("Preset", "sliding-window")
    expect(verdict).to_contain_text(re.compile(r"Facts kept\s+0 of 1\s+−1"))
    tab.click("Facts kept")
    expect(page.get_by_role("dialog").get_by_role("row", name="$740")).to_contain_text("missing")
    close_dialog(tab)
    page.get_by_role("slider", name="Top k").press("ArrowRight")
    expect(verdict).to_contain_text("Top k has no effect on this session")
    tab.click("Undo")
    expect(page.get_by_role("combobox", name="Preset")).to_have_value("sliding-window")

    tab.click("Export")
    with page.expect_download() as download:
        tab.click("Download as TOML")
    assert Settings.from_toml(download.value.path()) == Settings.preset("sliding-window", window=1000, embedder="none")
    page.get_by_role("textbox", name="Save as a preset").fill("mine")
    tab.click("Save")
    assert not session.store.presets()["mine"].summary

    page.get_by_text("More", exact=True).click()
    tab.idle()
    window = page.get_by_role("spinbutton", name="Window")
    window.fill("3")
    window.press("Enter")
    expect(page.get_by_test_id("stToast")).to_contain_text("window cannot be 3")
    page.reload()
    expect(tab.panel("Summary")).to_contain_text("The summary is off")
    expect(other.panel("Summary")).to_contain_text("$740")
    assert not session.refresh()

    other.choose("Session", f"Twin · {twin.id}")
    expect(other.panel("Turns")).to_contain_text("Turn 1 of 1")


def test_commands_show_at_once_and_reach_another_tab(visit, stored):
    session = stored([*PRICE, *small_talk(3)])
    tab, other = visit(session), visit(session)
    page, dialog = tab.page, tab.page.get_by_role("dialog")
    from_menu(tab, "Context", "Change topic")
    for each in (tab, other):
        expect(each.panel("Mode switches")).to_contain_text("topic 1 → topic 2")
    expect(tab.panel("Evicted")).to_contain_text("parked by a change of topic")
    from_menu(tab, "Context", "Undo the last switch")

    page.locator("#message-0").click()
    tab.idle()
    tab.click("Pin", tab.panel("Chat"))
    tab.click("Set class A")
    expect(page.locator("#message-0")).to_contain_text(re.compile("pinned.*Class A: set by the user", re.DOTALL))

    from_menu(tab, "Context", "Mode, stage and notes…")
    dialog.get_by_role("textbox", name="Stage", exact=True).fill("checkout")
    dialog.get_by_role("textbox", name="A note").fill("The card was declined.")
    tab.click("Apply")
    expect(tab.panel("Mode switches")).to_contain_text("no stage → checkout")
    tab.click("Lifetimes")
    expect(dialog).to_contain_text("The card was declined.")
    close_dialog(tab)

    tab.click("Memory", tab.panel("Summary"))
    dialog.get_by_role("textbox", name="Add an item").fill("Prices include VAT.")
    tab.click("Add", dialog)
    tab.click("Edit", dialog.get_by_role("row", name="include VAT"))
    dialog.get_by_role("textbox", name="Edit the item").fill("Prices exclude VAT.")
    tab.click("Save", dialog)
    expect(dialog.get_by_role("row", name="include VAT")).to_have_count(0)
    tab.click("Remove", dialog.get_by_role("row", name="exclude VAT"))
    expect(dialog.get_by_role("row", name="VAT")).to_have_count(0)
    close_dialog(tab)

    from_menu(tab, "Edit", "System prompt, examples and tools…")
    dialog.get_by_role("textbox", name="System prompt").fill("You book halls.")
    dialog.get_by_role("textbox", name="Examples").fill("[oops")
    tab.click("Save", dialog)
    expect(dialog).to_contain_text("The examples are not valid JSON")
    dialog.get_by_role("textbox", name="Examples").fill("")
    tab.click("Save", dialog)
    session.refresh()
    assert session.entries[-1] == Setup(system="You book halls.")

    tab.click("Previous turn")
    from_menu(tab, "Edit", "Fork at turn 3")
    expect(tab.panel("Turns")).to_contain_text("Turn 3 of 3")
    session.store.delete(session.id)
    expect(other.page.get_by_test_id("stToast")).to_contain_text("deleted")


def test_a_recorded_session_is_labelled_and_followed_live(visit, stored):
    def call(text):
        return [said(text)[0], Recorded({"messages": [{"role": "user", "content": text}]}, "proxy"), said(text)[1]]

    session = stored([*call("My locker is number 4417."), *call("Nice weather")])
    tab = visit(session)
    expect(tab.panel("Turns")).to_contain_text("recorded, reasons inferred")
    session.append(*call("Which locker is mine?"))
    expect(tab.panel("Turns")).to_contain_text("Turn 3 of 3")
    expect(tab.page.locator("#message-0")).to_contain_text("evicted")
    tab.click("Show replay")
    expect(tab.panel("Turns").locator(".tk-origin")).to_have_text("replayed")
    expect(tab.page.locator("#message-0")).to_contain_text("in window")
    tab.click("Cost and cache")
    expect(tab.page.get_by_role("dialog")).to_contain_text("1,000 conversations")


def test_hostile_text_stays_text_and_a_citation_leads_to_its_chunk(visit, stored):
    bait = '![a](http://bait.invalid/a) <img src="http://bait.invalid/b" onerror="window.bitten=1"> $5, $10 2*3*4'
    entries = [
        Setup(system=bait, documents=(Document(bait, f"The warranty lasts nine years. {bait}"),)),
        Message("user", f"Always remember this: {bait}", name='"><img src=//bait.invalid>'),
        Message("assistant", calls=(ToolCall("1", bait, json.dumps({"q": bait})),)),
        Message("tool", bait, call_id="1"),
        Message("assistant", bait),
        Command("set_stage", bait, bait),
        Command("remember", bait),
        *said("How long does the warranty last?", "Nine years [1], or so [7]."),
    ]
    tab = visit(stored(entries, title=bait, window=2000))
    page = tab.page
    expect(page.locator("#message-3")).to_contain_text(bait)
    expect(page.locator("#message-5")).to_contain_text("cites [7], which the request lacked")
    tab.click("[1]", page.locator("#message-5"))
    expect(page.get_by_role("dialog")).to_contain_text(f"nine years. {bait}")
    close_dialog(tab)
    for button, shown in [("Scores", "Hit rate"), ("Lifetimes", "Persistent"), ("Memory", "bait.invalid")]:
        tab.click(button)
        expect(page.get_by_role("dialog")).to_contain_text(shown)
        close_dialog(tab)
    page.get_by_text("The exact request").click()
    expect(page.locator(".tk-request")).to_contain_text(bait)
    assert page.evaluate("window.bitten") is None


def test_a_window_too_small_for_the_fixed_parts_is_a_message(visit, stored):
    tab = visit(stored([Setup(system="Be thorough. " * 400), *small_talk(2)]))
    expect(tab.panel("Budget").get_by_role("alert")).to_contain_text("Raise the window")
    expect(tab.panel("Chat")).to_contain_text("Funny how")
    tab.page.get_by_role("slider", name="Window").press("End")
    expect(tab.panel("Budget")).to_contain_text("of 200,000 tokens")
