import json
import os
import subprocess
import sys

import pytest

from tests.support.chats import said, small_talk
from tests.support.cli import json_lines, turnkeep
from turnkeep import Session, Settings, Store
from turnkeep.cli.options import EngineOptions
from turnkeep.messages import content_text
from turnkeep.tokens import load_tokenizer

NO_MODEL = ("--embedder", "none")
MESSAGES = [m.to_openai() for m in [*said("The locker code word is marmalade."), *small_talk(40)]]


@pytest.fixture
def log(tmp_path):
    (path := tmp_path / "log.json").write_text(json.dumps({"messages": MESSAGES}), "utf-8")
    return path


def test_replay_prints_one_record_for_each_turn_and_its_tokens_add_up(log):
    records = json_lines(turnkeep("replay", log, "--json", "--window", 800, *NO_MODEL))
    assert [record["turn"] for record in records] == list(range(1, 42))
    assert records[-1].keys() >= {"request", "tokens", "events", "summary", "mode"}
    assert {"evicted", "compressed"} <= {event["kind"] for record in records for event in record["events"]}
    count = load_tokenizer("o200k_base").count_request
    assert all(sum(record["tokens"].values()) == count(record["request"]) <= 760 for record in records)


def test_each_question_is_asked_on_its_own_and_finds_a_fact_by_meaning(log, tmp_path):
    (questions := tmp_path / "questions.txt").write_text("What opens my cabinet?\r\n\r\n谢谢\r\n", "utf-8-sig")
    first, second = json_lines(
        turnkeep("replay", log, "--json", "--window", 800, "--ask-file", questions, "--set", "mode=recall")
    )
    assert first["turn"] == second["turn"] == 42
    assert "marmalade" in first["request"]["messages"][-1]["content"]
    assert second["request"]["messages"][-1]["content"].endswith("谢谢")
    assert "cabinet" not in json.dumps(second)


def test_documents_come_from_a_folder(log, tmp_path):
    (tmp_path / "docs").mkdir()
    (tmp_path / "docs" / "lockers.md").write_text("The locker code word changes every Friday.", "utf-8")
    first = json_lines(turnkeep("replay", log, "--json", "--docs", tmp_path / "docs", *NO_MODEL))[0]
    assert "changes every Friday" in content_text(first["request"]["messages"][-1])


def test_an_export_replays_into_the_requests_that_were_sent(tmp_path):
    session, sent = Session(Settings(window=600, embedder="none"), system="Be brief.", store=False), []
    for user, reply in zip(MESSAGES[::2], MESSAGES[1::2], strict=True):
        sent.append(session.prepare(user).request)
        session.record(reply)
    (path := tmp_path / "export.json").write_bytes(session.export())
    assert [record["request"] for record in json_lines(turnkeep("replay", path, "--json"))] == sent


def test_later_sources_of_settings_win(tmp_path):
    (config := tmp_path / "settings.toml").write_text("window = 3000\ntop_k = 2\nkeep_last = 3\n", "utf-8")
    options = EngineOptions(
        preset="support", config=config, window=4000, embedder="a", set=["embedder=b", "keep_last = 4"]
    )
    assert options.settings() == Settings.preset("support", top_k=2, window=4000, embedder="b", keep_last=4)
    Store.shared().save_preset("mine", Settings(top_k=9))
    assert EngineOptions(preset="mine").settings().top_k == 9


def test_a_file_with_several_conversations_lists_them():
    lines = "".join(json.dumps({"messages": [{"role": "user", "content": text}]}) + "\n" for text in ("One", "Two"))
    done = turnkeep("replay", "-", *NO_MODEL, stdin=lines)
    assert (done.returncode, done.stdout) == (2, "")
    assert "--conversation N" in done.stderr and "2  Two" in done.stderr
    (record,) = json_lines(turnkeep("replay", "-", "--conversation", 2, "--json", *NO_MODEL, stdin=lines))
    assert record["request"]["messages"] == [{"role": "user", "content": "Two"}]
    assert [line["messages"][0]["content"] for line in json_lines(turnkeep("convert", "-", stdin=lines))] == [
        "One",
        "Two",
    ]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--set", "windw=5"], "Did you mean 'window'"),
        (["--set", "window"], "key=value"),
        (["--preset", "best"], "no preset 'best'"),
        (["--conversation", 0], "no conversation 0"),
        (["--config", "absent.toml"], "absent.toml cannot be read"),
        (["--window", 64, "--set", "reserve=0.9", *NO_MODEL], "too large for the window"),
        (["--embedder", "./absent/folder"], "--embedder none"),
    ],
)
def test_bad_input_exits_with_2_and_names_the_cause(log, arguments, cause):
    done = turnkeep("replay", log, *arguments)
    assert done.returncode == 2
    assert cause in done.stderr and "Traceback" not in done.stderr


def test_a_log_cannot_drive_the_terminal_and_prints_in_any_locale():
    text = "\x1b[2J\x9b31m [bold]价格\u2028"
    log, env = json.dumps([{"role": "user", "content": text}]), {**os.environ, "PYTHONIOENCODING": "ascii"}
    table, as_json = (turnkeep("replay", "-", *NO_MODEL, *flag, stdin=log, env=env) for flag in ([], ["--json"]))
    assert "[bold]价格" in table.stdout
    assert not set("\x1b\x9b\u2028") & set(table.stdout + as_json.stdout)
    assert json_lines(as_json)[0]["request"]["messages"][0]["content"] == text


def test_help_imports_no_heavy_library():
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "turnkeep", "--help"], capture_output=True, text=True
    )
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "replay" in done.stdout and "typer" in imported
    assert not imported & {"numpy", "openai", "pydantic", "sqlalchemy", "streamlit", "tiktoken", "torch"}
