"""The Python examples of the manual, run in order against a server on loopback."""

import re
from pathlib import Path

from tests.support.servers import Say, ScriptedServer, too_long
from tests.support.stores import SMALL, texts
from turnkeep import Session, Settings
from turnkeep.analysis.recorded import recorded_run

DOCS = Path(__file__).resolve().parents[2] / "docs"


def run_examples(page):
    names = {}
    for example in re.findall(r"```python\n(.*?)```", (DOCS / page).read_text("utf-8"), re.DOTALL):
        exec(compile(example, page, "exec"), names)
    return names


def test_the_api_examples_send_what_they_record(tmp_path, monkeypatch, capsys):
    weather = Say(calls=[("weather", '{"city": "Lisbon"}')])
    script = [
        "The Miramar.",
        "They leave at nine.",
        weather,
        "No.",
        "A hat.",
        too_long(),
        "Booked.",
        "Hi, Ana.",
        "None.",
    ]
    monkeypatch.chdir(tmp_path)
    Path("settings.toml").write_text(SMALL.to_toml())
    with ScriptedServer(*script) as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        monkeypatch.setenv("OPENAI_API_BASE", server.url)
        monkeypatch.setenv("OPENAI_API_KEY", "a-key-for-the-test")
        names = run_examples("api.md")
    assert capsys.readouterr().out == "They leave at nine.Hi, Ana.\n"

    session = Session.open(names["session"].id)
    replies = [message for message in session.messages if message.role == "assistant"]
    assert [reply.text for reply in replies] == ["The Miramar.", "They leave at nine.", "", "No.", "A hat.", "Booked."]
    assert all(reply.usage.prompt_tokens == 11 and reply.finish_reason for reply in replies)
    run, sent = recorded_run(session.engine), [seen.json["messages"] for seen in server.seen]
    assert [turn.request["messages"] for turn in run] == [*sent[:5], sent[6]]
    assert run.origin(-1)[2:] == (2, ("BadRequestError (HTTP 400)",), False)
    assert (session.settings, names["other"].settings) == (SMALL, Settings(window=8000))
    assert texts(names["other"]) == ["Which hostel did we settle on?", "None."]
    assert texts(Session.open("ana")) == ["Hello", "Hi, Ana."]


def test_the_storage_example_restores_a_deleted_session(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = run_examples("storage.md")
    assert names["store"].info(names["session"].id) is None and len(names["store"].sessions()) == 1
