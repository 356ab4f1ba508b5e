"""Two to four runs of one session, side by side."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from turnkeep.analysis.checks import Check, Outcome, run_checks
from turnkeep.analysis.cost import Cost, cost
from turnkeep.analysis.diff import request_diff
from turnkeep.analysis.kept import Kept, facts_kept
from turnkeep.analysis.run import Run
from turnkeep.engine import Engine
from turnkeep.errors import BudgetError, InputError

FEWEST_SIDES, MOST_SIDES = 2, 4


class Side(NamedTuple):
    label: str
    run: Run
    cost: Cost
    kept: Kept
    """At the compared turn."""
    outcomes: list[Outcome]
    parts_at: int | None
    """The first turn on which its request differs from the first side's."""

    @property
    def passed(self) -> int:
        return sum(outcome.passed for outcome in self.outcomes)

    @property
    def checked(self) -> int:
        return sum(not outcome.skipped for outcome in self.outcomes)


@dataclass(frozen=True, slots=True)
class Comparison:
    sides: tuple[Side, ...]

    @property
    def parts_at(self) -> int | None:
        """The first turn on which any two differ."""
        return min((side.parts_at for side in self.sides if side.parts_at), default=None)


def compare(engine: Engine, runs: Mapping[str, Run], checks: Sequence[Check] = (), turn: int = -1) -> Comparison:
    """`runs` are by label, and the first is the baseline. All are billed at its prices."""
    if not FEWEST_SIDES <= len(runs) <= MOST_SIDES:
        raise InputError(f"Choose {FEWEST_SIDES} to {MOST_SIDES} settings to compare, not {len(runs)}.")
    first, sides = next(iter(runs.values())), []
    for label, run in runs.items():
        try:
            totals, outcomes = cost(run, first.settings), run_checks(engine, run, checks)
            sides.append(Side(label, run, totals, facts_kept(run, turn), outcomes, first_difference(first, run)))
        except BudgetError as error:
            raise BudgetError(f"{label}: {error}") from None
    return Comparison(tuple(sides))


def first_difference(one: Run, other: Run) -> int | None:
    numbers = range(1, min(len(one), len(other)) + 1) if one is not other else ()
    return next((n for n in numbers if request_diff(one.turn(n).request, other.turn(n).request)), None)
