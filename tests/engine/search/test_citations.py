import pytest

from turnkeep.engine.search.citations import check_citations


@pytest.mark.parametrize(
    ("reply", "cited"),
    [
        ("Two years [3].", (3,)),
        ("See [1, 3] and again [3][2].", (1, 3, 2)),
        ("As in [1-3].", (1, 2, 3)),
        ("保修两年【3】，见［１］。", (3, 1)),
        ("It says so [Chunk 2].", (2,)),
        ("Use `items[9]` as [1] says.\n```\nrows[8]\n```", (1,)),
    ],
)
def test_citations_are_read_as_models_write_them(reply, cited):
    checked = check_citations(reply, [1, 2, 3])
    assert (checked.cited, checked.ok, checked.reason) == (cited, True, "")


def test_a_number_that_was_not_sent_fails():
    checked = check_citations("See [2] and [7].", [1, 2])
    assert (checked.unknown, checked.ok) == ((7,), False)
    assert "[7]" in checked.reason


def test_no_citation_fails_only_when_chunks_were_sent():
    assert not check_citations("Two years.", [1]).ok
    assert check_citations("The documents do not say.", []).ok
