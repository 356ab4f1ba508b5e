import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from turnkeep.engine.search.keywords import KeywordIndex
from turnkeep.engine.search.words import fold, query_terms, terms

words = st.lists(st.sampled_from("abcdef"), max_size=6)


def scores(documents, query, size):
    index = KeywordIndex()
    index.extend(documents)
    found = index.matches(query, size)
    return index, np.bincount(found.documents, found.scores, size)


@given(st.lists(words, min_size=1, max_size=8), st.lists(words, max_size=4), words)
def test_a_prefix_scores_as_rank_bm25_does_whatever_came_later(documents, later, query):
    query, size = list(dict.fromkeys(query)), len(documents)
    index, found = scores(documents + later, query, size)
    assert found == pytest.approx(index.among(query, range(size), size), rel=1e-5)
    assert list(found) == list(scores(documents, query, size)[1])


@pytest.mark.parametrize("size", [1, 2])
def test_a_match_scores_above_zero_in_a_tiny_corpus(size):
    assert scores([["tea"], ["cake"]][:size], ["tea"], size)[1][0] > 0


@pytest.mark.parametrize(
    ("question", "text"),
    [
        ("painting", "She paints."),
        ("What did he buy?", "I bought it."),
        ("1200", "It came to $1,200."),
        ("ＷｉＦｉ", "the wifi"),
        ("发票", "请把开发票据寄到公司"),
        ("猫", "我养了一只小猫"),
        ("that discount", "We can take 15% off."),
        ("有折扣吗", "给您打八折"),
        ("remind", "Remind him."),
    ],
)
def test_a_question_shares_a_term_with_other_forms_of_its_words(question, text):
    assert set(query_terms(fold(question))) & set(terms(fold(text)))


def test_words_that_only_frame_a_question_are_not_searched_for():
    assert query_terms("what did i say earlier about the boiler?") == ["boiler"]
    assert query_terms("之前说的预算是什么") == ["预算"]
