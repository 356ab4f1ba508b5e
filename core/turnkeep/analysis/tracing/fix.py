"""The smallest change of settings that brings a phrase back. Nothing is offered that a replay has not shown to work.

The search is breadth first, so fewer settings come before more, and each probe is examined to find the next lever.
A probe advances the state and builds one turn, which costs less than a replay. The window is raised last.
"""

import math
import shlex
from dataclasses import dataclass
from typing import Any, NamedTuple

from turnkeep.analysis.cost import running_totals
from turnkeep.analysis.kept import kept_in
from turnkeep.analysis.matching import request_text
from turnkeep.analysis.run import Run
from turnkeep.analysis.tracing.absence import Absence, examine
from turnkeep.analysis.tracing.copies import Copy, beyond_question, copies_in
from turnkeep.analysis.tracing.levers import Lever, Route, levers, obstacle
from turnkeep.analysis.tracing.phrase import Phrase
from turnkeep.engine import Engine
from turnkeep.errors import BudgetError
from turnkeep.facts import Fact
from turnkeep.settings import Settings
from turnkeep.trace import Trace, Turn

Changes = dict[str, Any]
_MOST_SETTINGS = 3
LARGEST_WINDOW = 200_000
"""A larger window is no practical fix, and replaying a long log in one is slow."""
_WINDOW_STEP = 100
_NEAR_ENOUGH = 1.12
"""The window is narrowed until one that works is within this factor of one that does not."""


@dataclass(frozen=True, slots=True)
class Fix:
    changes: Changes
    """Empty where an application lost the phrase, and the engine keeps it under the settings as they are."""
    base: Settings
    copy: Copy
    """Where the phrase then is."""
    tokens_before: int
    """That turn's request."""
    tokens_after: int
    pushed_out: tuple[int, ...]
    """Messages that the request then lacks."""
    facts_lost: tuple[Fact, ...]
    facts_gained: tuple[Fact, ...]
    keyword_only: bool
    """The replay searched without vectors, because the embedder was not ready."""

    @property
    def settings(self) -> Settings:
        return self.base.change(self.changes)

    @property
    def flags(self) -> str:
        return set_flags(self.changes)

    @property
    def action(self) -> str:
        """The change, as a sentence."""
        steps = [_step(key, getattr(self.base, key), value) for key, value in self.changes.items()]
        text = " and ".join(filter(None, [", ".join(steps[:-1]), *steps[-1:]]))
        return f"{text[0].upper()}{text[1:]}." if text else "Let Turnkeep build the request, with the present settings."

    @property
    def effect(self) -> str:
        """What the replay showed, as sentences."""
        lost = [_some(len(self.pushed_out), "message"), _some(len(self.facts_lost), "fact")]
        price = f"It pushes out {' and '.join(filter(None, lost))}." if any(lost) else "It pushes out nothing."
        size = f"{self.tokens_after:,} tokens ({self.tokens_after - self.tokens_before:+,})"
        return f"Replayed, it is in {self.copy}, and the request has {size}. {price}"


def set_flags(changes: Changes) -> str:
    """Changes as they are typed on a command line."""
    return " ".join(f"--set {shlex.quote(f'{key}={shown(value)}')}" for key, value in changes.items())


def shown(value: Any) -> str:
    if isinstance(value, list | tuple):
        return ",".join(value)
    return str(value).lower() if isinstance(value, bool) else str(value).removesuffix(".0")


def find_fix(engine: Engine, settings: Settings, phrase: Phrase, before: Turn) -> Fix | None:
    """`before` is a turn that lacks the phrase, replayed under `settings` or recorded."""
    search = _Search(engine, settings, phrase, before)
    changes = {} if search.works({}) else search.by_levers() or search.by_window()
    after = None if changes is None else search.probe(changes)
    if changes is None or after is None:
        return None
    live = engine.transcript.ledger.live(before.trace.message + 1)
    pairs = list(zip(kept_in(before, live).facts, kept_in(after.turn, live).facts, strict=True))
    return Fix(
        changes=changes,
        base=settings,
        copy=min(after.copies, key=lambda copy: copy.section == "task"),
        tokens_before=before.trace.budget.total,
        tokens_after=after.turn.trace.budget.total,
        pushed_out=tuple(sorted(_messages(before.trace) - _messages(after.turn.trace))),
        facts_lost=tuple(old.fact for old, new in pairs if old.held and not new.held),
        facts_gained=tuple(old.fact for old, new in pairs if new.held and not old.held),
        keyword_only=after.turn.trace.retrieval.keyword_only,
    )


class _Probe(NamedTuple):
    run: Run
    turn: Turn
    copies: list[Copy]


class _Search:
    def __init__(self, engine: Engine, settings: Settings, phrase: Phrase, before: Turn) -> None:
        self._engine, self._settings, self._phrase = engine, settings, phrase
        base = engine.replay(settings)
        self._turn, self._totals = before.trace.turn, running_totals(base)
        self._echoed = phrase.folded in request_text(before.request)
        """The question has the phrase as it is, so that copy is not the one to bring back."""
        self._probes: dict[Settings, _Probe | None] = {}

    def probe(self, changes: Changes) -> _Probe | None:
        """None where the fixed parts do not fit."""
        settings = self._settings.change(changes)
        if settings not in self._probes:
            run = self._engine.replay(settings, keep=False)
            try:
                turn = run.turn(self._turn)
                self._probes[settings] = _Probe(run, turn, copies_in(turn, self._phrase, run))
            except BudgetError:
                self._probes[settings] = None
        return self._probes[settings]

    def works(self, changes: Changes) -> bool:
        probe = self.probe(changes)
        return probe is not None and (beyond_question(probe.copies) if self._echoed else bool(probe.copies))

    def by_levers(self) -> Changes | None:
        frontier: dict[Route | None, Changes] = {None: {}}
        for _ in range(_MOST_SETTINGS):
            reached: dict[Route | None, Changes] = {}
            for route, changes in frontier.items():
                if (absence := self._absence(changes)) is None:
                    continue
                for lever in self._levers(changes, absence, route):
                    tried = {**changes, lever.key: lever.values[-1]}
                    if self.works(tried):
                        return self._fewest(self._mildest(changes, lever))
                    if (now := self._absence(tried)) and obstacle(now, lever.route) != obstacle(absence, lever.route):
                        reached.setdefault(lever.route, tried)
            frontier = reached
        return None

    def by_window(self) -> Changes | None:
        """Find what it takes in a window that holds everything, then narrow that window."""
        probe = self.probe({})
        said = self._since(0, probe.turn.trace) if probe else self._totals[-1]
        window, absence = self._settings.window, self._absence({})
        if absence and self._since(absence.message, absence.trace) > max(window, LARGEST_WINDOW):
            return None
        changes: Changes = {"window": max(window, min(LARGEST_WINDOW, _rounded(window + said * 8)))}
        while not self.works(changes):
            absence = self._absence(changes)
            options = self._levers(changes, absence, "window") if absence else []
            if not options:
                return None
            changes[options[0].key] = options[0].values[-1]
        return self._fewest(self._narrowest(self._fewest(changes)))

    def _narrowest(self, changes: Changes) -> Changes:
        if "window" not in changes:
            return changes
        low, high = self._settings.window, changes["window"]
        guess = self._estimate()
        while high > low * _NEAR_ENOUGH and high - low > _WINDOW_STEP:
            window = guess if low < guess < high else _rounded(math.sqrt(low * high) - _WINDOW_STEP / 2)
            if self.works({**changes, "window": window}):
                high, guess = window, int(window / _NEAR_ENOUGH // _WINDOW_STEP + 1) * _WINDOW_STEP * (window == guess)
            else:
                low, guess = window, _rounded(window * 1.4) * (window == guess)
        return {**changes, "window": high}

    def _estimate(self) -> int:
        """The window in which recent turns reach back to the latest mention."""
        if (absence := self._absence({})) is None:
            return 0
        budget, settings = absence.trace.budget, self._settings
        share = budget.allowed["recent"] / max(1, sum(budget.allowed.values())) * budget.limit / budget.window
        needed = self._since(absence.message, absence.trace) / max(0.1, settings.compress_at)
        return _rounded(settings.window + (needed - budget.allowed["recent"]) / max(0.01, share))

    def _absence(self, changes: Changes) -> Absence | None:
        probe = self.probe(changes)
        return probe and examine(self._engine, probe.run, probe.turn.trace, self._phrase)

    def _levers(self, changes: Changes, absence: Absence, route: Route | None) -> list[Lever]:
        left = absence.departure.turn if absence.departure else absence.trace.turn
        since = self._since(self._engine.transcript.turns[left - 1].cause + 1, absence.trace)
        offered = levers(absence, self._settings.change(changes), since)
        return [lever for lever in offered if lever.key not in changes and route in (None, lever.route)]

    def _since(self, message: int, trace: Trace) -> int:
        """The tokens from a message to a turn's own."""
        return self._totals[trace.message + 1] - self._totals[message]

    def _mildest(self, changes: Changes, lever: Lever) -> Changes:
        return next(tried for value in lever.values if self.works(tried := {**changes, lever.key: value}))

    def _fewest(self, changes: Changes) -> Changes:
        """Drop each setting that the others make needless."""
        for key in changes:
            if self.works(rest := {other: value for other, value in changes.items() if other != key}):
                return self._fewest(rest)
        return changes


def _rounded(window: float) -> int:
    return math.ceil(window / _WINDOW_STEP) * _WINDOW_STEP


def _messages(trace: Trace) -> set[int]:
    return {slot.message for slot in trace.slots} | set(trace.retrieval.sources)


def _some(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}" if count else ""


def _step(key: str, old: Any, new: Any) -> str:
    title = Settings.model_fields[key].title
    if isinstance(new, bool):
        return f"turn {title} {'on' if new else 'off'}"
    if isinstance(new, str):
        return f"set {title} to {new}"
    if new == 0 and key.endswith(("_cap", "_rounds", "_messages")):
        return f"remove the {title} of {old:,g}"
    return f"{'raise' if new > old else 'lower'} {title} from {old:,.7g} to {new:,.7g}"
