"""What a search found, and the forms in which it is taken away."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

from turnkeep.analysis.tune.cases import FEWEST_TO_HOLD_OUT, Score
from turnkeep.settings import Settings

_WORTH_SAYING = 0.05


class Point(NamedTuple):
    settings: Settings
    changes: dict[str, Any]
    """From the start."""
    score: Score
    held_out: Score | None = None
    """On checks that the search did not see. Only the start, the best and the front have one."""


@dataclass(frozen=True, slots=True)
class Tuning:
    points: tuple[Point, ...]
    """In the order of trial, from the start."""
    stopped: bool = False

    @property
    def start(self) -> Point:
        return self.points[0]

    @property
    def best(self) -> Point:
        """The most checks passed, with the fewest changes: the least likely to be fitted to these checks alone."""
        return min(self.points, key=lambda point: (-point.score.passed, len(point.changes), point.score.tokens))

    @property
    def cheapest(self) -> Point:
        """As many checks passed as the best, with the fewest tokens."""
        return self.front[-1]

    @property
    def front(self) -> list[Point]:
        """The best trade-offs, by rising tokens: no other point passes as many checks with fewer tokens."""
        return pareto_front(self.points)

    @property
    def findings(self) -> list[str]:
        """The result, as sentences."""
        start, best = self.start, self.best
        tried = f"{'Stopped after' if self.stopped else 'Of'} {len(self.points):,} trials"
        if best.changes:
            seen = f"{tried}, the recommended one passes {best.score}. The start passes {start.score}."
        else:
            seen = f"{tried}, none passes more than the start: {start.score}."
        saving = 1 - self.cheapest.score.tokens / max(1, best.score.tokens)
        cheaper = f"The cheapest that passes as many sends {saving:.0%} fewer tokens, but changes more settings."
        return [seen, self._confirmation(), *[cheaper] * (saving >= _WORTH_SAYING)]

    def _confirmation(self) -> str:
        start, best = self.start, self.best
        if not (best.held_out and start.held_out):
            few = f"With fewer than {FEWEST_TO_HOLD_OUT} checks of text, none were held out"
            return f"{few}, so the result may fit these checks alone."
        before = f", and the start passes {start.held_out.passed:,} ({start.held_out.share:.0%})" * bool(best.changes)
        return f"Held out from the search, it passes {best.held_out}{before}."


def pareto_front(points: Iterable[Point]) -> list[Point]:
    front: list[Point] = []
    for point in sorted(points, key=lambda point: (point.score.tokens, -point.score.passed, len(point.changes))):
        if not front or point.score.passed > front[-1].score.passed:
            front.append(point)
    return front


def python_snippet(settings: Settings) -> str:
    lines = "".join(f"    {key}={value!r},\n" for key, value in settings.changes().items())
    arguments = f"\n{lines}" if lines else ""
    return f"from turnkeep import Session, Settings\n\nsettings = Settings({arguments})\nsession = Session(settings)\n"
