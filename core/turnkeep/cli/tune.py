"""`turnkeep tune`: search the settings against checks or labelled questions."""

import signal
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from turnkeep.cli.options import ConversationNumber, EngineOptions, with_engine_options
from turnkeep.cli.terminal import note, progress, say
from turnkeep.errors import InputError

if TYPE_CHECKING:
    from turnkeep.analysis.checks import Check
    from turnkeep.analysis.tune import Case, Tuner, Tuning
    from turnkeep.cli.subject import Subject


@with_engine_options
def tune(
    logs: Annotated[list[Path], typer.Argument(metavar="LOG...", help='Logs, which may have labelled "questions".')],
    options: EngineOptions,
    checks: Annotated[Path | None, typer.Option(metavar="FILE", help="TOML checks, for every log.")] = None,
    held_out: Annotated[
        list[Path] | None, typer.Option(metavar="LOG", help="Only confirm the result on this log. May be repeated.")
    ] = None,
    trials: Annotated[int, typer.Option(metavar="N", min=1, help="How many settings to try.")] = 60,
    vary: Annotated[list[str] | None, typer.Option(metavar="KEY", help="Search only these settings.")] = None,
    sweep: Annotated[str | None, typer.Option(metavar="KEY", help="Print one setting's curve instead.")] = None,
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="Write the result here, not to stdout.")] = None,
    python: Annotated[bool, typer.Option("--python", help="Write a Python snippet instead of TOML.")] = False,
    cheapest: Annotated[bool, typer.Option("--cheapest", help="Prefer fewer tokens to fewer changes.")] = False,
    seed: Annotated[int, typer.Option(metavar="N", min=0, help="For the search and the held-out part.")] = 0,
    conversation: ConversationNumber = None,
) -> None:
    """Search the settings, and write the best as TOML. Ctrl+C stops early and keeps the result."""
    from turnkeep.analysis import tune as tuning
    from turnkeep.analysis.checks import CheckFile, read_checks
    from turnkeep.analysis.tracing.fix import shown
    from turnkeep.cli.subject import Subject

    saved = read_checks(checks) if checks else CheckFile(())
    subjects = [(log, Subject(str(log), conversation, options, saved.settings)) for log in (*logs, *(held_out or ()))]
    start, every = subjects[0][1].settings, [_case(log, subject, saved.checks) for log, subject in subjects]
    cases, unseen = every[: len(logs)], every[len(logs) :] or None
    if sweep:
        for point in tuning.sweep(cases, start, sweep):
            say(f"{sweep}={shown(getattr(point.settings, sweep))}: {point.score}")
        return
    tuner = tuning.Tuner(cases, start, trials=trials, keys=vary or None, held_out=unseen, seed=seed)
    result = _search(tuner)
    best = (result.cheapest if cheapest else result.best).settings
    text = tuning.python_snippet(best) if python else best.to_toml()
    if out:
        try:
            out.write_text(text, "utf-8")
            return
        except OSError as error:
            say(text.rstrip())
            raise InputError(f"{out} cannot be written: {error.strerror}. The result is on stdout.") from None
    say(text.rstrip())


def _case(log: Path, subject: "Subject", given: Sequence["Check"]) -> "Case":
    from turnkeep.analysis.checks import suggest_checks
    from turnkeep.analysis.tune import Case, labelled_checks

    engine = subject.engine
    labelled = labelled_checks(log.read_bytes(), engine.transcript.messages, str(log)) if log.is_file() else []
    if not (checks := [*given, *labelled]):
        checks = suggest_checks(engine.replay(subject.settings))
        note(f"{log} has no checks or labelled questions, so the {len(checks):,} suggested checks are used.")
    return Case(engine, checks)


def _search(tuner: "Tuner") -> "Tuning":
    from turnkeep.analysis.tracing.fix import set_flags

    signal.signal(signal.SIGINT, lambda *_: tuner.stop())
    with progress(lambda: f"Trial {len(tuner.points)} of {tuner.trials}" if tuner.points else "Indexing the logs"):
        result = tuner.run()
    front = (f"  {point.score}\n    {set_flags(point.changes) or 'the start'}" for point in result.front)
    note("\n".join([*result.findings, "The best trade-offs:", *front]))
    return result
