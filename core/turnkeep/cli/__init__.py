"""The command line. Commands import what they need when they run, so that `--help` answers at once."""

import gc
import io
import sys

import typer

from turnkeep.cli import check, convert, dashboard, download, proxy, replay, tune, why
from turnkeep.cli.terminal import note
from turnkeep.errors import TurnkeepError

_OBJECTS_BETWEEN_COLLECTIONS = 50_000
"""Imports and replays make many objects and few cycles. At Python's default, collecting takes a third of their time."""

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
app.callback(invoke_without_command=True)(dashboard.dashboard)
for command in (replay.replay, why.why, check.check, tune.tune, convert.convert, proxy.proxy, download.download):
    app.command()(command)


def main() -> None:
    """Exit with 0 when done, 1 when a check failed, and 2 on bad input."""
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    try:
        app(prog_name="turnkeep")
    except TurnkeepError as error:
        note(f"Error: {error}")
        sys.exit(2)
