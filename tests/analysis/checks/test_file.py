import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.forgetting import sliding
from turnkeep.analysis.checks import Check, CheckFile, checks_toml, parse_checks, read_checks
from turnkeep.analysis.matching import fold
from turnkeep.errors import InputError

TEXTS = st.one_of(st.text().filter(fold), st.just('"]\n[settings]\nwindow = 64 # \x1b[2J 预算'))


@given(TEXTS, TEXTS)
def test_any_text_comes_back_as_it_was_with_the_settings(text, other):
    checks = (Check(turn=3, holds=text), Check(name="n", ask=other, lacks=[text, other]), Check(min_reuse=0.5))
    assert parse_checks(checks_toml(checks, sliding()).encode(), "f") == CheckFile(checks, sliding())


def test_a_file_as_windows_saves_it_reads_the_same(tmp_path):
    path = tmp_path / "checks.toml"
    path.write_bytes('[[check]]\r\nholds = "预算"\r\nmax_cost = 1\r\n'.encode("utf-8-sig"))
    assert read_checks(path) == CheckFile((Check(holds="预算", max_cost=1.0),))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "has no checks"),
        ("[[check]\n", "not valid TOML"),
        ('[[checks]]\nholds = "x"', "'checks' is out of place"),
        ('[[check]]\nholds = "x"\n[[check]]\nhold = "x"', "check 2: there is no key 'hold'. Did you mean 'holds'"),
        ("[[check]]\nturn = 3", "needs one of holds"),
        ("[[check]]\nholds = 48213", "put it in quotes"),
        ('[[check]]\nholds = " "', "the text is empty"),
        ('[[check]]\nholds = "x"\nturn = 0', "turn: Input should be greater"),
        ('[[check]]\nholds = "x"\nturn = 2\nask = "q"', "both turn and ask"),
        ("[[check]]\nmin_reuse = 60", "min_reuse: Input should be less than or equal to 1"),
        ('[[check]]\nholds = "x"\n[settings]\nwindw = 5', r"\[settings\]: There is no setting 'windw'"),
    ],
)
def test_a_mistake_names_its_place_and_cause(text, cause):
    with pytest.raises(InputError, match=f"^my.toml.*{cause}"):
        parse_checks(text.encode(), "my.toml")
