import pytest

from tests.support.forgetting import balanced, forgetful, sliding
from turnkeep.analysis.checks import Check
from turnkeep.analysis.compare import compare
from turnkeep.engine import Engine
from turnkeep.errors import BudgetError, InputError
from turnkeep.messages import Message


def compared(entries, checks=(), **sides):
    engine = Engine(entries)
    return compare(engine, {label: engine.replay(settings) for label, settings in sides.items()}, checks)


def test_sides_are_scored_and_part_at_the_first_request_that_differs():
    found = compared(forgetful(), [Check(holds="ZX-48213")], small=sliding(), large=sliding(4000), ours=balanced())
    small, large, ours = found.sides
    assert [(side.passed, side.kept.held) for side in found.sides] == [(0, 0), (1, 1), (1, 1)]
    assert small.run.turn(large.parts_at - 1).request == large.run.turn(large.parts_at - 1).request
    assert small.run.turn(large.parts_at).request != large.run.turn(large.parts_at).request
    assert found.parts_at == ours.parts_at < large.parts_at


def test_all_sides_are_billed_at_the_first_ones_prices():
    found = compared(forgetful(), one=sliding(), other=sliding(input_price=99))
    assert found.parts_at is None
    assert found.sides[0].cost.dollars == found.sides[1].cost.dollars


def test_one_side_is_too_few_and_a_side_that_cannot_fit_is_named():
    with pytest.raises(InputError, match="2 to 4"):
        compared(forgetful(), only=sliding())
    with pytest.raises(BudgetError, match=r"^tiny: The fixed parts"):
        compared([Message("system", "word " * 200), *forgetful()], roomy=sliding(), tiny=sliding(100))
