import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from tiktoken_ext import openai_public

from turnkeep.errors import InputError
from turnkeep.messages import Message
from turnkeep.tokens import BUNDLED, load_tokenizer

O200K = load_tokenizer("o200k_base")


@pytest.mark.parametrize("name", BUNDLED)
def test_hashes_and_patterns_are_those_in_tiktoken(name, monkeypatch):
    monkeypatch.setattr(openai_public, "load_tiktoken_bpe", lambda url, expected_hash: expected_hash)
    published = getattr(openai_public, name)()
    assert BUNDLED[name] == (published["mergeable_ranks"], published["pat_str"])


def test_a_request_is_counted_with_its_framing():
    assert O200K.count_request({"messages": [{"role": "user", "content": "hello"}]}) == 8
    assert O200K.count_request({"messages": [{"role": "user", "name": "bob", "content": "hello"}]}) == 10


def test_awkward_text_is_ordinary_text():
    assert O200K.count("<|endoftext|>") > 1
    assert O200K.count(" " * 1_000_000) > 1000
    assert O200K.count("今天我们讨论项目预算" * 100) == 500
    assert Message("user", "half \ud83d, whole \ud83d\ude00").text == "half \ufffd, whole 😀"


@given(st.text("ab 汉字😀\n", min_size=200, max_size=2000), st.integers(4, 200))
def test_a_clipped_text_fits_and_splits_no_character(text, limit):
    clipped = O200K.clip(text, limit)
    assert O200K.count(clipped) <= limit
    assert "\ufffd" not in clipped


def test_an_unknown_vocabulary_is_named():
    with pytest.raises(InputError, match="o200k_base"):
        load_tokenizer("p50k")


def test_plain_text_equals_what_the_api_reported_for_the_gpt_4_family(shared):
    folder = shared / "data" / "token_counts"
    for case in json.loads((folder / "helper_messages.json").read_text("utf-8")):
        request = {"messages": [case["message"]]}
        counts = [load_tokenizer(name).count_request(request) for name in ("cl100k_base", "o200k_base")]
        assert counts == [case["count"], case["count_omni"]]
    calls = map(json.loads, (folder / "recorded_chat_usage.jsonl").read_text("utf-8").splitlines())
    plain = [call for call in calls if call["text_only"] and call["model"].startswith("gpt-4")]
    assert len(plain) > 20
    assert [O200K.count_request(call["request"]) for call in plain] == [call["api_prompt_tokens"] for call in plain]
