import json

from hypothesis import given
from hypothesis import strategies as st

from turnkeep.engine.search import passages

pieces = st.lists(
    st.sampled_from(["Go on. ", "好的。", "\n", "  ", "x" * 400, '{"a": 1},', "Dr. Lee", "\r\n", "😀"]), max_size=80
)


@given(pieces.map("".join))
def test_passages_and_rows_lose_nothing_and_stay_small(text):
    for cut in (passages.passages(text), passages.rows(text)):
        assert "".join(cut) == text
        assert max(map(passages.size, cut)) <= 2 * passages.SHORT_BYTES


def test_a_json_record_is_one_row_however_it_is_laid_out():
    records = [{"sku": f"SKU-{n}", "shelf": "north", "stock": n} for n in range(40)]
    for indent in (None, 2):
        rows = passages.rows(json.dumps(records, indent=indent))
        assert [row.count("SKU-") for row in rows] == [1] * 40


def test_very_short_sentences_join_the_next():
    text = "Wow! Dr. Lee moved to Leeds last spring. 我们下个月一起去看看他的新房子吧。"
    assert passages.fragments(text) == [
        "Wow! Dr. Lee moved to Leeds last spring.",
        "我们下个月一起去看看他的新房子吧。",
    ]
