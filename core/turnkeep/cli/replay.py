"""`turnkeep replay`: the request of every turn."""

from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from turnkeep.cli.options import AsJson, ConversationNumber, EngineOptions, Log, with_engine_options
from turnkeep.cli.terminal import one_line, say, say_json
from turnkeep.errors import InputError

if TYPE_CHECKING:
    from turnkeep.trace import Trace

_QUESTIONS_BYTES = 50_000_000
_COLUMNS = "{:>5}  {:<6}  {:>7}  {:>6}  {:<44}  {}"


@with_engine_options
def replay(
    log: Log,
    options: EngineOptions,
    conversation: ConversationNumber = None,
    ask_file: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Ask each line on its own after the log; print only those.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Show what the engine would send on each turn of a log."""
    from turnkeep.cli.subject import Subject

    questions = _read_questions(ask_file) if ask_file else []
    subject = Subject(log, conversation, options)
    subject.run(recorded=False, questions=questions)
    run = subject.engine.replay(subject.settings)
    if as_json:
        for turn in map(run.ask, questions) if questions else run:
            say_json(turn.to_json())
        return
    if questions:
        rows = [(run.ask(question).trace, question) for question in questions]
    else:
        rows = [(trace, run.transcript.messages[trace.message].text) for trace in run.traces()]
    say(_COLUMNS.format("Turn", "Mode", "Tokens", "Reused", "What happened", "Message"))
    for trace, text in rows:
        reused = f"{trace.prefix.tokens / trace.budget.total:.0%}"
        say(
            _COLUMNS.format(trace.turn, trace.mode, f"{trace.budget.total:,}", reused, _news(trace), one_line(text, 40))
        )
    sizes = [trace.budget.total for trace, _ in rows]
    say(f"\nReplayed at a window of {run.settings.window:,}: {sum(sizes):,} tokens in all, {max(sizes):,} at the peak.")


def _read_questions(path: Path) -> list[str]:
    from turnkeep.logs.source import read_bytes, to_text

    lines = to_text(read_bytes(path, _QUESTIONS_BYTES), str(path)).replace("\r", "\n").split("\n")
    if not (questions := [line.strip() for line in lines if line.strip()]):
        raise InputError(f"{path} has no questions. Write one on each line.")
    return questions


def _news(trace: "Trace") -> str:
    from turnkeep.trace import Evicted

    counts: Counter[str] = Counter()
    for event in trace.events:
        counts[event.kind] += len(event.messages) if isinstance(event, Evicted) else 1
    counts.update(retrieved=len(trace.retrieval.sources), chunks=len(trace.knowledge.sources))
    counted = [f"{counts[kind]} {kind}" for kind in ("evicted", "clipped", "retrieved", "chunks") if counts[kind]]
    return ", ".join(counted + [kind for kind in ("compressed", "warning") if counts[kind]])
