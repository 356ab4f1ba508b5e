"""Tables, text and times, as people save and type them."""

from datetime import UTC, datetime

import pytest

from tests.support.logs import TABLE, TEXT, opened, read, said, say
from turnkeep.errors import InputError
from turnkeep.logs import to_openai
from turnkeep.logs.times import read_time

HELLO = ["user: Hello, there", "assistant: Hi"]


@pytest.mark.parametrize(
    "table",
    [
        TABLE,
        TABLE.replace("\n", "\r"),
        "Support export\n\nSpeaker ;Extra;Text;\nUser.;1;Hello, there;\n;;;\nＡＩ;2;Hi;\n",
        'sep=,\n"role", "content"\n"user", "Hello, there"\n"assistant", "Hi"',
        "角色\t内容\n用户\tHello, there\n客服\tHi",
        'prompt,response\n"Hello, there",Hi',
        'user,"Hello, there"\nassistant,Hi',
        'speaker,text\nAda,"Hello, there"\nBob,Hi',
        'role,text,date,time\nbot,Hi,13/06/2025,10:01\nuser,"Hello, there",01/06/2025,10:00',
        'id,messages\n1,"[{""role"": ""user"", ""text"": ""Hello, there""}, {""role"": ""ai"", ""text"": ""Hi""}]"',
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(table):
    assert said(read(table)) == HELLO


def test_a_conversation_column_divides_the_rows_and_empty_ones_are_counted():
    log = opened(TABLE + "8,user,Bye,soon\n,agent,,\n")
    assert [one.title for one in log.listing] == ["7", "8"]
    assert log.conversation(1).left_out == {"rows without text": 1, "unreadable timestamps": 1}


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ('role,text\nuser,Hi\nagent,"Never closed\nuser,Bye', "Line 3: A quote is not closed"),
        ("role,text\nuser,Hello, there", "Line 2 has more cells"),
        ("role,text\nuser,a\nbot,b\nboss,c", 'Line 4: The role "boss" is unknown'),
        ("role,text,time\nuser,a,01/02/2024", 'Line 2: In the date "01/02/2024", either number'),
        ("role,timestamp\nuser,1", "no text column"),
        ("role,text\nuser,", "empty in every row"),
        ("role,text\n", "no rows"),
    ],
)
def test_a_broken_or_ambiguous_table_names_the_cause(table, cause):
    with pytest.raises(InputError, match=cause):
        read(table)


@pytest.mark.parametrize(
    "text",
    [
        "User: Hello, there\nAssistant: Hi",
        "用户：Hello, there\r\n助手：Hi\r\n用户：",
        "**You:** Hello, there\n\n**ChatGPT:** Hi",
        "## User\nHello, there\n\n## Assistant\nHi",
        "You said:\nHello, there\nChatGPT said:\nHi",
        "[user] Hello, there\n[assistant] Hi",
        "Q: Hello, there\nA: Hi",
        "Ada: Hello, there\nBob: Hi",
        "小王：Hello, there\n小李：Hi",
        "Ada: Hello, there\nClaude: Hi",
        "Human (2025-06-01 10:00): Hello, there\nAI (2025-06-01 10:01): Hi",
        "6/13/25, 10:00 AM - Ada: Hello, there\n6/13/25, 10:01 AM - Bob: Hi",
        "2025-06-01 10:00:00 user: Hello, there\n2025-06-01 10:00:09 assistant: Hi",
    ],
)
def test_a_text_log_reads_the_same_however_it_is_labelled(text):
    assert said(read(text)) == HELLO


def test_opening_text_is_the_system_prompt_and_a_turn_spans_lines():
    conversation = read(TEXT)
    assert said(conversation) == ["system: Be brief.", "user: Hello\nthere", "assistant: Hi"]
    assert (conversation.messages[1].time.hour, conversation.messages[2].name) == (10, "Bob")
    assert conversation.left_out == {"labels without text": 1}


@pytest.mark.parametrize("bot", ["Assistant", "Bob"])
def test_what_only_looks_like_a_label_stays_in_its_turn(bot):
    reply = "Like this.\nNote: it is short.\nAnswer: 42\nhttp://example.org\n```\nUser: inside\n```"
    assert said(read(f"User: How?\n{bot}: {reply}\nUser: Thanks\n{bot}: Welcome"))[1] == f"assistant: {reply}"


def test_a_text_log_that_quotes_a_table_or_lists_things_is_still_text():
    text = "You help with mail, messages, and calls.\nUser: Show it\nAssistant: Here\n| Question | Answer |\n| a | b |"
    assert (opened(text).format, len(said(read(text)))) == ("Text", 3)


def test_one_side_may_go_by_several_words():
    text = "Customer: Help\nBot: Wait\nCustomer: A person!\nAgent: Here\nCustomer: Good\nAgent: So?\nCustomer: Bye"
    assert [line[0] for line in said(read(text))] == list("uauauau")


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        ("utf-8-sig", "你好"),
        ("utf-16", "请问我的订单什么时候到？"),
        ("gb18030", "请问我的订单什么时候可以送到北京？"),
        ("cp1252", "Un café, s’il vous plaît — merci"),
        ("utf-8", "\x1b[31m§±×÷¶\x1b[0m <meta charset=gbk> ┌──┐"),
    ],
)
def test_text_is_read_in_the_encoding_that_it_was_saved_in(encoding, words):
    assert said(read(f"User: {words}\nAssistant: OK".encode(encoding)))[0] == f"user: {words}"


def test_accents_saved_as_separate_characters_read_like_any_other():
    assert said(read([say("user", "cafe\u0301")])) == ["user: café"]


@pytest.mark.parametrize(
    "written",
    [
        "2025-06-13T14:30:00Z",
        "2025-06-13 14:30",
        "2025-06-13T22:30:00+0800",
        "2025-06-13 14:30:00 UTC",
        "2025/6/13 14:30",
        "13.06.2025 14:30",
        "13/06/2025 14:30",
        "6/13/25 2:30 PM",
        "June 13, 2025 at 2:30 PM",
        "2:30 pm on 13 June, 2025",
        "Fri, 13 Jun 2025 10:30:00 EDT",
        "Fri Jun 13 2025 22:30:00 GMT+0800 (China Standard Time)",
        "2025年6月13日 下午2:30",
        "２０２５－０６－１３ １４：３０",
        "20250613143000",
        1_749_825_000,
        "1749825000000",
        1_749_825_000 * 10**9,
        "45821.6041666667",
    ],
)
def test_times_are_read_as_people_and_programs_write_them(written):
    assert read_time(written) == datetime(2025, 6, 13, 14, 30, tzinfo=UTC)


@pytest.mark.parametrize("written", ["soon", "14:30", "June 13", "2025-06-13 14:30 CST", 3.2, True, float("nan"), []])
def test_what_names_no_instant_is_no_time(written):
    assert read_time(written) is None


def test_an_offset_keeps_the_local_date_and_converts_to_the_same_instant():
    conversation = read([say("user", "Evening", timestamp="2025-06-13T20:00:00-07:00")])
    assert conversation.messages[0].time.day == 13
    assert to_openai(conversation)["messages"][0]["timestamp"] == "2025-06-14T03:00:00+00:00"


def test_one_clear_date_settles_the_order_for_the_others():
    log = [say("user", "a", timestamp="01/02/2024"), say("assistant", "b", timestamp="13/02/2024")]
    assert read(log).messages[0].time == datetime(2024, 2, 1, tzinfo=UTC)


def test_a_terminals_colours_do_not_hide_a_label():
    assert said(read("\x1b[1;32mUser:\x1b[0m Hello, there\n\x1b[34mAssistant: Hi\x1b[0m\n")) == HELLO
