"""`turnkeep tune`: search the settings against checks or labelled questions."""

import signal
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from turnkeep.cli.options import ConversationNumber, EngineOptions, with_engine_options
from turnkeep.cli.terminal import note, progress, say
from turnkeep.errors import InputError

if TYPE_CHECKING:
    from turnkeep.analysis.tune import Tuner, Tuning


@with_engine_options
def tune(
    logs: Annotated[list[Path], typer.Argument(metavar="LOG...", help='Logs, which may have labelled "questions".')],
    options: EngineOptions,
    checks: Annotated[Path | None, typer.Option(metavar="FILE", help="TOML checks, for every log.")] = None,
    trials: Annotated[int, typer.Option(metavar="N", min=1, help="How many settings to try.")] = 60,
    vary: Annotated[list[str] | None, typer.Option(metavar="KEY", help="Search only these settings.")] = None,
    sweep: Annotated[str | None, typer.Option(metavar="KEY", help="Print one setting's curve instead.")] = None,
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="Write the result here, not to stdout.")] = None,
    python: Annotated[bool, typer.Option("--python", help="Write a Python snippet instead of TOML.")] = False,
    seed: Annotated[int, typer.Option(metavar="N", min=0, help="For the search and the held-out part.")] = 0,
    conversation: ConversationNumber = None,
) -> None:
    """Search the settings, and write the best as TOML. Ctrl+C stops early and keeps the result."""
    from turnkeep.analysis import tune as tuning
    from turnkeep.analysis.checks import CheckFile, read_checks
    from turnkeep.cli.subject import Subject

    saved = read_checks(checks) if checks else CheckFile(())
    subjects = [Subject(str(log), conversation, options, saved.settings) for log in logs]
    cases, start = [], subjects[0].settings
    for log, subject in zip(logs, subjects, strict=True):
        labelled = tuning.labelled_checks(log.read_bytes(), subject.engine.transcript.messages, str(log))
        cases.append(tuning.Case(subject.engine, [*saved.checks, *labelled]))
    if sweep:
        for point in tuning.sweep(cases, start, sweep):
            say(f"{sweep}={getattr(point.settings, sweep)}: {point.score}")
        return
    best = _search(tuning.Tuner(cases, start, trials=trials, keys=vary or None, seed=seed)).best.settings
    text = tuning.python_snippet(best) if python else best.to_toml()
    if out:
        try:
            out.write_text(text, "utf-8")
            return
        except OSError as error:
            say(text.rstrip())
            raise InputError(f"{out} cannot be written: {error.strerror}. The result is on stdout.") from None
    say(text.rstrip())


def _search(tuner: "Tuner") -> "Tuning":
    signal.signal(signal.SIGINT, lambda *_: tuner.stop())
    with progress(lambda: f"Trial {len(tuner.points)} of {tuner.trials}" if tuner.points else "Indexing the logs"):
        result = tuner.run()
    note("\n".join([*result.findings, "The best trade-offs:", *(f"  {point.score}" for point in result.front)]))
    return result
