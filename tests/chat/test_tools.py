import json

import pytest

from turnkeep.chat.calculator import calculate
from turnkeep.chat.tools import look_up
from turnkeep.errors import InputError


@pytest.mark.parametrize(
    ("expression", "result"),
    [("0.1 + 0.2", "0.3"), ("（２＋３）×４", "20"), ("-2^10 / 4 =", "-256"), ("10 * 10", "100"), ("3²", "9")],
)
def test_the_calculator(expression, result):
    assert calculate(expression) == result


@pytest.mark.parametrize(
    "expression", ["1/0", "9**9**9", "1e999", "abs(1)", "'a' * 3", "1,000", "", "True", "1+" * 400]
)
def test_the_calculator_refuses_all_else(expression):
    with pytest.raises(InputError):
        calculate(expression)


@pytest.mark.parametrize(
    ("query", "ids"), [("order fh-20455", ["FH-20455"]), ("沈若岚", ["FH-20502"]), ("zeppelin", []), ("", [])]
)
def test_the_look_up(query, ids):
    assert [record["id"] for record in json.loads(look_up(query))["matches"]] == ids
