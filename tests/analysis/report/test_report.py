import html
import json

import pytest

from tests.support.browser import chromium
from tests.support.health import recorded, replayed, said, small_talk
from turnkeep.analysis.report import Report, content
from turnkeep.engine import Engine
from turnkeep.entries import Command, Document, Setup
from turnkeep.errors import InputError
from turnkeep.messages import Message, Part, ToolCall
from turnkeep.settings import Settings

KEY = "sk-" + "Ab3dEf6hIj9kLm2nOp5qRs8t"
HOSTILE = (
    '</p></pre></style></title><script>document.title="run"</script><img src="http://127.0.0.1:9/a" onerror="alert(1)">'
    "{{ 7 * 191 }} ![x](http://127.0.0.1:9/b)"
)


def everywhere(text):
    """A log with this text in every place that a user's words can reach."""
    tool = {"type": "function", "function": {"name": "send", "description": text, "parameters": {}}}
    return [
        Setup(system=text, tools=(tool,), examples=tuple(said(text, text)), documents=(Document(text, text),)),
        Command("remember", text),
        Command("set_stage", text, text),
        Message("user", f"Always write to {text}", name=text, parts=(Part(text),)),
        Message("assistant", calls=(ToolCall("1", "send", json.dumps({"to": f"\n{text}"})),), reasoning=text),
        Message("tool", text, call_id="1"),
        Message("assistant", f"Sent to {text}"),
        *small_talk(25),
        Message("user", f"What did you send to {text}"),
    ]


def comparison(text):
    engine = Engine(everywhere(text))
    runs = {
        f"{name} {text}": engine.replay(Settings.preset(name, window=1800, embedder="none"))
        for name in ("balanced", "sliding-window")
    }
    return Report(runs, text)


def test_secrets_are_masked_in_every_part_of_the_file_and_its_name():
    report = comparison(f"nadia@cafe.example 503-555-0142 {KEY}")
    assert {secret.value for secret in report.secrets} >= {"nadia@cafe.example", "503-555-0142", KEY}
    text = (report.html() + report.file_name()).lower()
    assert [piece for piece in ("nadia", "cafe.example", "555-0142", KEY[3:9].lower()) if piece in text] == []


def test_a_kind_can_be_left_unmasked_and_phrases_added():
    run = replayed(said(f"I am Nadia, at nadia@cafe.example. Use {KEY}", "Hello, Nadia."))
    text = Report({"now": run}).html(["key"], also=["I am"])
    assert "[masked] Nadia, at nadia@cafe.example. Use [key 1]" in text


def test_a_value_that_only_a_recorded_request_holds_is_masked():
    run = recorded(small_talk(2), lambda history: [Message("system", f"Use {KEY}"), *history])
    text = Report({"your application": run}).html()
    assert KEY not in text
    assert "Use [key 1]" in text
    assert '<span class="chip">recorded</span>' in text


def test_a_long_session_has_the_whole_chat_and_the_turns_near_the_chosen_one(monkeypatch):
    monkeypatch.setattr(content, "DETAIL_TURNS", 5)
    talk = small_talk(30)
    text = Report({"now": replayed(talk)}, turn=10).html()
    assert "only turns 8 to 12 open in full" in text
    assert text.count("<article") == 5
    assert talk[-1].text in html.unescape(text)


def test_an_empty_session_is_refused():
    with pytest.raises(InputError, match="no turns"):
        Report({"now": replayed([])})


def test_the_file_opens_offline_and_hostile_text_stays_text(tmp_path):
    path = tmp_path / "report.html"
    path.write_text(comparison(HOSTILE).html(), "utf-8")
    with chromium() as browser:
        # The file's own policy would hide a failure to escape, so it is turned off.
        page = browser.new_context(offline=True, bypass_csp=True).new_page()
        requests = []
        page.on("request", lambda request: requests.append(request.url))
        page.goto(path.as_uri())
        assert page.title() == f"{HOSTILE} · Turnkeep"
        assert page.locator("script, img, link, iframe, a:not([href^='#'])").count() == 0
        assert page.locator(".chat").inner_text().count(HOSTILE) >= 4
        assert page.locator(".turn:visible h2").inner_text() == "Turn 28 of 28"
        page.locator(".turn:visible").get_by_text("Previous").click()
        assert page.locator(".turn:visible h2").inner_text() == "Turn 27 of 28"
        page.locator("svg a").first.click()
        page.locator(".turn:visible").get_by_text("The exact request").first.click()
        assert HOSTILE in page.locator(".turn:visible pre:visible").nth(1).inner_text()
    assert requests == [path.as_uri()]
