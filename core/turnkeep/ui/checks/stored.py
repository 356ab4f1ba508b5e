"""Checks are stored with their session, and so travel in its export."""

from collections.abc import Iterable
from weakref import WeakKeyDictionary

from turnkeep.analysis.checks import Check, Outcome, make_check, run_checks
from turnkeep.analysis.run import Run
from turnkeep.session import Session

_NAME = "checks"
_outcomes: WeakKeyDictionary[Run, tuple[object, list[Outcome]]] = WeakKeyDictionary()


def saved(session: Session) -> list[Check]:
    stored = session.metadata(_NAME)
    tables = stored if isinstance(stored, list) else []
    return [make_check(values, f"Saved check {number}") for number, values in enumerate(tables, 1)]


def add(session: Session, checks: Iterable[Check]) -> None:
    _store(session, dict.fromkeys([*saved(session), *checks]))


def remove(session: Session, check: Check) -> None:
    _store(session, (other for other in saved(session) if other != check))


def outcomes(session: Session, run: Run) -> list[Outcome]:
    """Of the saved checks. They run again only when they or the log have changed."""
    checks = saved(session)
    inputs = (session.version, tuple(checks))
    if (known := _outcomes.get(run)) is None or known[0] != inputs:
        known = _outcomes[run] = inputs, run_checks(session.engine, run, checks)
    return known[1]


def _store(session: Session, checks: Iterable[Check]) -> None:
    session.set_metadata(_NAME, [check.to_json() for check in checks])
