import csv
import gzip
import io
import json
import subprocess
import sys
import zipfile

import pytest

from tests.support import logs
from tests.support.logs import CALL, CHAT, RESULT, USE, code_line, lines, node, node_tree, opened, read, said, say
from turnkeep.engine import Engine
from turnkeep.entries import Command, Failure
from turnkeep.errors import InputError
from turnkeep.logs import open_log, to_openai
from turnkeep.messages import Usage
from turnkeep.models import ModelHub
from turnkeep.session import Session
from turnkeep.settings import Settings


@pytest.mark.parametrize("name", logs.TRANSCRIPTS)
def test_every_format_gives_the_same_messages(name):
    log = opened(logs.TRANSCRIPTS[name])
    conversation = log.conversation(0)
    assert (log.format, len(log.listing), conversation.left_out) == (name.split("/")[0], 1, {})
    assert said(conversation) == logs.SAID
    assert conversation.messages[3].call_id == conversation.messages[2].calls[0].id != ""


@pytest.mark.parametrize("name", ["OpenAI chat/object", "Anthropic/request", "ShareGPT/record"])
def test_tools_take_the_openai_form(name):
    assert to_openai(read(logs.TRANSCRIPTS[name]))["tools"] == [logs.TOOL]


def test_names_times_and_images_survive_conversion():
    image = {"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}}
    message = say("user", [{"type": "text", "text": "See"}, image], name="Ada", timestamp="2025-06-01T10:00:00+00:00")
    assert to_openai(read([message])) == {"messages": [message]}
    block = {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": "AAAA"}}
    assert to_openai(read([say("user", [block])]))["messages"][0]["content"] == [image]


def test_an_unknown_item_is_kept_as_a_labelled_part():
    reply = read({"input": [CHAT[1], {"type": "web_search_call", "id": "w"}, logs.ITEMS[-1]]}).messages[-1]
    assert (reply.text, [(part.label, part.content) for part in reply.parts]) == (
        "It rains.",
        [("web_search_call", None)],
    )


def test_anthropic_usage_counts_the_cached_tokens_and_results_part_from_text():
    usage = {"input_tokens": 3, "cache_read_input_tokens": 90, "cache_creation_input_tokens": 7, "output_tokens": 2}
    blocks = [{"type": "thinking", "thinking": "Hm."}, USE]
    both = [RESULT | {"is_error": True}, {"type": "text", "text": "And?"}]
    _, reply, result, user = read(
        [CHAT[1], say("assistant", blocks, usage=usage, stop_reason="tool_use"), say("user", both)]
    ).messages
    assert (reply.usage, reply.reasoning, reply.finish_reason) == (Usage(100, 2, 90), "Hm.", "tool_use")
    assert (result.role, result.failed, user.role, user.text) == ("tool", True, "user", "And?")


def test_a_result_pairs_with_the_nearest_call_and_an_orphan_is_counted():
    conversation = read([say("tool", "lost", tool_call_id="c1"), *CHAT[1:4], CHAT[3], *CHAT[2:]])
    assert [message.role[0] for message in conversation.messages] == list("uatata")
    assert conversation.left_out == {"tool results without a call": 2}


def test_a_tool_s_own_data_is_not_taken_for_content_blocks():
    data = [{"type": "flight", "number": "HAT1"}]
    assert json.loads(read([*CHAT[1:3], say("tool", data, tool_call_id="c1")]).messages[-1].text) == data


def test_half_an_emoji_and_special_tokens_are_ordinary_text():
    call = CALL | {"function": {"name": "f", "arguments": {"x": "\ud83d"}}}
    log = {
        "title": "\ud83d",
        "messages": [say("user", "<|endoftext|> \ud83d"), say("assistant", None, tool_calls=[call])],
    }
    conversation = read(log | {"tools": [{"name": "f", "description": "\ud83d"}]})
    assert (conversation.title, conversation.messages[0].text) == ("\ufffd", "<|endoftext|> \ufffd")
    assert json.dumps(to_openai(conversation), ensure_ascii=False).encode().count("\ufffd".encode()) == 3


def test_sharegpt_parallel_calls_share_one_observation():
    calls = json.dumps([{"name": "a", "arguments": {}}, {"name": "b", "arguments": {}}])
    turns = [("human", "Go"), ("function_call", calls), ("observation", '["one", "two"]')]
    _, caller, *results = read([{"from": who, "value": value} for who, value in turns]).messages
    assert [(result.call_id, result.text) for result in results] == [
        (caller.calls[0].id, "one"),
        (caller.calls[1].id, "two"),
    ]


def test_loose_messages_are_grouped_by_their_conversation_id():
    log = opened(lines(*(say("user", text, conversation_id=id) for id, text in ["a1", "b2", "a3"])))
    assert [(one.title, one.count) for one in log.listing] == [("a", 2), ("b", 1)]


def test_chatgpt_follows_the_current_branch_and_merges_several_results():
    thoughts = node("assistant", "") | {"content": {"content_type": "thoughts", "thoughts": [{"content": "Hm."}]}}
    call = node("assistant", "search('x')", recipient="web.run")
    tree = node_tree(
        node("system", ""), node("user", "Go"), thoughts, call, *(node("tool", n, "web.run") for n in "12")
    )
    tree["mapping"]["other"] = {"message": node("assistant", "Abandoned"), "parent": "n2"}
    conversation = read(tree)
    assert said(conversation) == ["user: Go", """assistant: web_run({"input": "search('x')"})""", "tool: 1\n\n2"]
    assert conversation.messages[1].reasoning == "Hm."
    assert conversation.left_out == {"messages on other branches": 1, "empty messages": 1}


def test_an_export_opens_inside_its_zip_even_in_several_parts():
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.writestr("user.json", "{")
        for number in (1, 0):
            archive.writestr(
                f"x/conversations-00{number}.json", json.dumps([node_tree(node("user", "Hi"), title=f"T{number}")])
            )
    assert [one.title for one in opened(buffer.getvalue()).listing] == ["T0", "T1"]
    assert said(read(gzip.compress(json.dumps(CHAT).encode()))) == logs.SAID


def test_claude_code_joins_the_lines_of_a_reply():
    conversation = read(logs.CLAUDE_CODE)
    assert (conversation.title, said(conversation)) == ("Weather in Oslo", logs.SAID[1:])
    assert conversation.messages[1].reasoning == "Look it up."
    assert conversation.left_out == {"lines that are not messages": 1}


def test_claude_code_has_sidechains_edits_errors_and_compaction():
    log = opened(
        lines(
            code_line(1, "user", "Start"),
            code_line(2, "user", "Added by the tool", isMeta=True),
            code_line(90, "user", "Search the code", isSidechain=True),
            code_line(91, "assistant", "Found", "s1", isSidechain=True),
            code_line(3, "assistant", "Started", "m1"),
            code_line(4, "user", "Typo"),
            code_line(5, "assistant", "What?", "m2"),
            code_line(6, "user", "Edited", parentUuid="u3"),
            code_line(7, "assistant", "Overloaded", isApiErrorMessage=True),
            {"type": "system", "subtype": "compact_boundary", "sessionId": "s"},
            code_line(9, "user", "Summary", isCompactSummary=True),
        )
    )
    main = log.conversation(0)
    assert logs.outline(main) == ["Start\n\nAdded by the tool", "Started", "Edited", "Failure", "Command", "Summary"]
    assert main.entries[3:5] == (Failure("Overloaded"), Command("start_over"))
    assert main.left_out == {"messages on other branches": 2}
    assert said(log.conversation(1)) == ["user: Search the code", "assistant: Found"]


def test_our_own_export_opens_as_it_is():
    session = Session.from_conversation(read(CHAT), Settings(window=900, embedder="none"), store=False)
    assert read(session.export()).entries == tuple(session.entries)


@pytest.mark.parametrize(
    ("log", "cause"),
    [
        (b" \n", "empty"),
        (b"Just a note.", "no known format"),
        (b'{"a": 1}', "no known format"),
        (b'[{"role": "user",\n "content": "Hi', "line 2, column 13: .* cut off"),
        (b'{"messages": []}\n{"messages": [}\n', "line 2, column 15"),
        ("[{“role”: 1}]".encode(), "straight double quotes"),
        (json.dumps([CHAT[1], say("critic", "No")]).encode(), 'Message 2: The role "critic" is unknown'),
        (json.dumps([CHAT[1], {"content": "Who?"}]).encode(), "Message 2: It has no `role`"),
        (json.dumps([CHAT[3]]).encode(), "no messages, only 1 tool results without a call"),
        (b"PK\x03\x04broken", "cannot be unpacked"),
        (b"\x1f\x8b\x08broken\0\0\0\0", "cannot be unpacked"),
    ],
)
def test_a_broken_log_names_the_file_the_cause_and_the_place(log, cause):
    with pytest.raises(InputError, match=f"^my.log.*{cause}"):
        open_log(log, "my.log").conversation(0)


def test_a_missing_file_and_a_folder_are_refused(tmp_path):
    with pytest.raises(InputError, match="cannot be read"):
        open_log(tmp_path / "none.json")
    with pytest.raises(InputError, match="is a folder"):
        open_log(tmp_path)


def test_reading_json_loads_no_heavy_library():
    code = f"import sys, turnkeep.logs; turnkeep.logs.open_log({json.dumps(CHAT).encode()}); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert "turnkeep.logs" in loaded
    assert not {"pydantic", "sqlalchemy", "pypdf", "dateutil", "numpy", "turnkeep.engine"} & set(loaded)


COUNTED_OTHERWISE = {
    # A message that only makes calls is an assistant message here.
    "openai_responses/request_parallel_tools.json": [1, 2, 2, 2, 2],
    "sharegpt/glaive_toolcall_zh_first40.json": [40, 96, 132, 36, 36],
    "sharegpt/glaive_toolcall_en_first20.json": [20, 56, 68, 12, 12],
    # So too here, where each call's two results are merged and an empty reply is left out.
    "chatgpt_export/single_branches_dalle.json": [1, 7, 14, 7, 7],
    # The sidechain is a second conversation, and replies with one id stay apart across user messages.
    "claude_code/record_type_catalogue.jsonl": [2, 7, 6, 3, 2],
    # Every call's reply is kept, not only one call's input, and each agent has its own conversation.
    "otel_langfuse/langfuse_pydantic_ai_genai_parts.json": [2, 3, 4, 4, 3],
    "otel_langfuse/langfuse_openai_agents.json": [1, 1, 2, 1, 1],
    "otel_langfuse/otel_spans_any_agent.json": [1, 1, 3, 2, 2],
}


def test_the_public_logs_have_their_counts_and_replay_into_valid_requests(shared, monkeypatch):
    monkeypatch.syspath_prepend(shared / "tools")
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    from contract import faults

    settings = Settings(embedder="none", tokenizer="cl100k_base", window=4000)
    folder = shared / "data/formats"
    for row in csv.DictReader((folder / "SOURCES.tsv").read_text("utf-8").splitlines(), delimiter="\t"):
        log = open_log(folder / row["file"])
        conversations = [log.conversation(index) for index in range(len(log.listing))]
        messages = [message for conversation in conversations for message in conversation.messages]
        roles = [message.role for message in messages]
        calls = sum(len(message.calls) for message in messages)
        counts = [len(conversations), roles.count("user"), roles.count("assistant"), calls, roles.count("tool")]
        assert counts == COUNTED_OTHERWISE.get(row["file"], [int(n) for n in list(row.values())[-5:]]), row["file"]
        for conversation in conversations:
            replay = Engine(conversation.entries, ModelHub()).replay(settings)
            assert len(replay), row["file"]
            for turn in range(1, len(replay) + 1):
                assert faults(replay.turn(turn).request, settings.window) == [], (row["file"], turn)
