"""Searching the settings for the most checks passed and the fewest tokens."""

import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from typing import Any

from turnkeep.analysis.tune.cases import Case, score, split
from turnkeep.analysis.tune.result import Point, Tuning
from turnkeep.analysis.tune.space import openings, search_space, slider_values
from turnkeep.errors import BudgetError, InputError
from turnkeep.settings import Settings

_PRUNING_SHARE = 0.25
"""The last trials take changes back from the best points, one at a time."""
_DRAWS_PER_TRIAL = 4
"""A draw that repeats an earlier one is not a trial. A small space runs out, so draws are limited too."""


class Tuner:
    """One search. Another thread may read `points` and call `stop` while it runs."""

    def __init__(
        self,
        cases: Sequence[Case],
        start: Settings,
        *,
        trials: int = 60,
        keys: Iterable[str] | None = None,
        held_out: Sequence[Case] | None = None,
        presets: bool = True,
        seed: int = 0,
    ) -> None:
        """Without `held_out`, a third of the checks is set aside. `presets` tries each preset among the first."""
        cases = _checked(cases)
        if trials < 1:
            raise InputError(f"Tuning takes at least 1 trial, not {trials}.")
        self.start, self.trials = start, trials
        self.seen, self.held_out = split(cases, seed) if held_out is None else (cases, list(held_out))
        self.points: list[Point] = []
        self._space = search_space(start, cases, keys)
        self._presets, self._seed = presets, seed
        self._tried: dict[Settings, Point | None] = {}
        self._stop = threading.Event()

    def stop(self) -> None:
        """End after the trial under way. `run` then returns what was found."""
        self._stop.set()

    def run(self, progress: Callable[["Tuner"], None] | None = None) -> Tuning:
        """`progress` is called after each trial."""
        warm(self.seen, self.start)
        self.points.append(Point(self.start, {}, score(self.seen, self.start)))
        self._tried[self.start] = self.points[0]
        for _ in self._trials():
            if progress:
                progress(self)
            if self._stop.is_set() or len(self.points) >= self.trials:
                break
        return self.result()

    def result(self) -> Tuning:
        """What has been found so far, with the start, the best and the front scored on the held-out checks."""
        found = Tuning(tuple(self.points))
        marked = [found.start, found.best, *found.front] if self.held_out else []
        warm(self.held_out, self.start)
        points = (self._confirmed(point) if point in marked else point for point in found.points)
        return Tuning(tuple(points), self._stop.is_set() and len(self.points) < self.trials)

    def _trials(self) -> Iterator[None]:
        yield
        draws = self._draws()
        while len(self.points) < self.trials * (1 - _PRUNING_SHARE) and next(draws, False):
            yield
        yield from self._pruned(lambda found: found.best)
        yield from self._pruned(lambda found: found.cheapest)
        for _ in draws:
            yield

    def _pruned(self, choose: Callable[[Tuning], Point]) -> Iterator[None]:
        """Try a point without each of its changes. Where that does as well, it becomes the point."""
        for key in choose(Tuning(tuple(self.points))).changes:
            changes = choose(Tuning(tuple(self.points))).changes
            self._try({other: value for other, value in changes.items() if other != key})
            yield

    def _draws(self) -> Iterator[bool]:
        import optuna

        optuna.logging.set_verbosity(optuna.logging.ERROR)
        sampler = optuna.samplers.TPESampler(seed=self._seed, multivariate=True)
        study = optuna.create_study(directions=["maximize", "minimize"], sampler=sampler)
        for values in openings(self.start, self._space, with_presets=self._presets):
            study.enqueue_trial(values, skip_if_exists=True)
        for _ in range(self.trials * _DRAWS_PER_TRIAL):
            trial = study.ask()
            point = self._try({key: trial.suggest_categorical(key, values) for key, values in self._space.items()})
            if point:
                study.tell(trial, [point.score.passed, point.score.tokens])
            else:
                study.tell(trial, state=optuna.trial.TrialState.FAIL)
            yield True

    def _try(self, values: dict[str, Any]) -> Point | None:
        """None where the fixed parts do not fit."""
        settings = self.start.change(values)
        if settings not in self._tried:
            self._tried[settings] = point = _measure(self.seen, self.start, settings)
            self.points += [point] if point else []
        return self._tried[settings]

    def _confirmed(self, point: Point) -> Point:
        with suppress(BudgetError):
            return point._replace(held_out=score(self.held_out, point.settings))
        return point


def sweep(cases: Sequence[Case], start: Settings, key: str, values: Iterable[Any] | None = None) -> Iterator[Point]:
    """One setting across its range, and the rest as they are. Values at which nothing fits are left out."""
    cases, values = _checked(cases), slider_values(key) if values is None else values
    warm(cases, start)
    for settings in sorted({start, *(start.change({key: value}) for value in values)}, key=lambda s: getattr(s, key)):
        if point := _measure(cases, start, settings):
            yield point


def warm(cases: Sequence[Case], settings: Settings) -> None:
    """Index each log and its questions in batches, once for all trials."""
    for engine, checks in cases:
        with engine.lock:
            engine.searcher.warm(settings.change({"retrieval": True}), [check.ask for check in checks if check.ask])


def _checked(cases: Sequence[Case]) -> list[Case]:
    if not (found := [case for case in cases if case.checks]):
        raise InputError("There is nothing to tune against: it takes checks or labelled questions.")
    return found


def _measure(cases: Sequence[Case], start: Settings, settings: Settings) -> Point | None:
    try:
        return Point(settings, settings.changes(start), score(cases, settings))
    except BudgetError:
        return None
