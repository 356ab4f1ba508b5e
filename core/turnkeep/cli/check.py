"""`turnkeep check`: fail unless requests hold what they should."""

from pathlib import Path
from typing import Annotated

import typer

from turnkeep.cli.options import ConversationNumber, EngineOptions, Log, Recorded, TurnNumber, with_engine_options
from turnkeep.cli.terminal import note, say
from turnkeep.errors import InputError


@with_engine_options
def check(
    log: Log,
    options: EngineOptions,
    file: Annotated[Path | None, typer.Argument(metavar="[CHECKS]", help="A TOML file of checks.")] = None,
    expect: Annotated[list[str] | None, typer.Option(metavar="TEXT", help="Must be in the request.")] = None,
    forbid: Annotated[list[str] | None, typer.Option(metavar="TEXT", help="Must not be in the request.")] = None,
    turn: TurnNumber = None,
    ask: Annotated[str | None, typer.Option(metavar="TEXT", help="Check a new question after the log.")] = None,
    conversation: ConversationNumber = None,
    recorded: Recorded = None,
) -> None:
    """Exit with 1 unless the requests pass every check."""
    from turnkeep.analysis.checks import CheckFile, make_check, read_checks, run_checks
    from turnkeep.analysis.tracing.fix import set_flags
    from turnkeep.cli.subject import Subject

    saved = read_checks(file) if file else CheckFile(())
    demands = [*({"holds": text} for text in expect or ()), *({"lacks": text} for text in forbid or ())]
    checks = [*saved.checks, *(make_check({"turn": turn, "ask": ask, **demand}) for demand in demands)]
    if not checks or (not demands and (turn or ask)):
        raise InputError("Give --expect TEXT, --forbid TEXT or a TOML file. --turn and --ask go with the first two.")
    subject = Subject(log, conversation, options, saved.settings)
    if saved.settings:
        changed = set_flags(subject.settings.changes(saved.settings))
        note(f"Using the settings of {file}{f', with {changed}' if changed else ''}.")
    run = subject.run(recorded, [check.ask for check in checks if check.ask])
    if turn:
        run.trace(turn)  # A turn that the log lacks is bad input, not a failed check.
    outcomes = run_checks(subject.engine, run, checks)
    for outcome in outcomes:
        mark = "FAIL" if outcome.failed else "PASS" if outcome.passed else "SKIP"
        verdict = f"[{outcome.verdict}] " if outcome.verdict else ""
        say(f"{mark}  {outcome.check.title}\n      {verdict}{outcome.detail}")
    say(f"\n{sum(outcome.passed for outcome in outcomes)} of {len(outcomes)} passed.")
    if any(outcome.failed for outcome in outcomes):
        raise typer.Exit(1)
