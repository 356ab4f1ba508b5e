"""Checks as assertions, for pytest or any other test runner. A failure gives the verdict and the fix."""

import os
from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import TypeAlias

from turnkeep.analysis.checks import Check, Outcome, make_check, read_checks, run_checks
from turnkeep.analysis.tracing import why
from turnkeep.errors import InputError
from turnkeep.logs import open_log
from turnkeep.session import Session
from turnkeep.settings import Settings

Log: TypeAlias = Session | str | os.PathLike[str]
"""A session, or the path of a log that holds one conversation."""


def assert_holds(
    log: Log, text: str, *, turn: int | None = None, ask: str | None = None, settings: Settings | None = None
) -> None:
    """The request of a turn, of a new question or else of the last turn, holds `text`."""
    __tracebackhide__ = True
    _assert(log, [make_check({"holds": text, "turn": turn, "ask": ask})], settings)


def assert_checks(log: Log, checks: str | os.PathLike[str], settings: Settings | None = None) -> None:
    """Every check in a TOML file passes: under `settings`, else a given session's, else the file's."""
    __tracebackhide__ = True
    found = read_checks(checks)
    _assert(log, found.checks, settings or (None if isinstance(log, Session) else found.settings))


def _assert(log: Log, checks: Sequence[Check], settings: Settings | None) -> None:
    __tracebackhide__ = True
    session = log if isinstance(log, Session) else _read(Path(log))
    engine, settings = session.engine, settings or session.settings
    if failed := [outcome for outcome in run_checks(engine, engine.replay(settings), checks) if outcome.failed]:
        reports = (_report(outcome, session, settings) for outcome in failed)
        raise AssertionError("\n".join([f"{len(failed)} of {len(checks)} checks failed.", *reports]))


def _read(path: Path) -> Session:
    file = open_log(path)
    if len(file.listing) > 1:
        raise InputError(f"{path} has {len(file.listing):,} conversations. Give a log that has one, or a Session.")
    return Session.from_conversation(file.conversation(0), store=False)


def _report(outcome: Outcome, session: Session, settings: Settings) -> str:
    check, engine = outcome.check, session.engine
    lines = [check.title, f"{outcome.verdict}: {outcome.detail}" if outcome.verdict else outcome.detail]
    if outcome.verdict and len(check.holds) == 1:
        with engine.asking(check.ask) if check.ask else nullcontext():
            lines.append(why(engine, engine.replay(settings), check.holds[0], check.turn or -1).advice)
    return "\n  ".join(filter(None, lines))
