"""What a report shows of each run and each turn."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from turnkeep.analysis.cost import Cost, cost
from turnkeep.analysis.diff import DiffLine, request_diff
from turnkeep.analysis.health import Finding, findings
from turnkeep.analysis.kept import Kept, facts_kept
from turnkeep.analysis.recorded import RecordedRun
from turnkeep.analysis.run import Run
from turnkeep.trace import SECTIONS, Section, Trace, Turn

DETAIL_TOKENS = 1_500_000
"""Each request repeats the history, so only the turns nearest the chosen one, up to this size in all, are in full."""
DETAIL_TURNS = 300
_MOST_COLUMNS = 200


class Column(NamedTuple):
    """One bar of a chart. In a long run it is the largest of several turns."""

    turn: int
    tokens: int
    blocks: list[tuple[Section, int, int]]
    """Each section, with the tokens below it and its own."""


class Side(NamedTuple):
    """One run, as a whole."""

    label: str
    recorded: bool
    settings: Mapping[str, Any]
    """What differs from the defaults."""
    cost: Cost
    kept: Kept
    columns: list[Column]
    findings: Sequence[Finding]


class Detail(NamedTuple):
    """One turn under one run."""

    turn: Turn
    recorded: bool
    diff: list[DiffLine] | None
    """From the first run's request; None for the first run itself."""


def side(label: str, run: Run, turn: int, first: Run) -> Side:
    """Every run is billed at the prices of the first."""
    spent, columns = cost(run, first.settings), list(_columns(run.traces()))
    recorded = isinstance(run, RecordedRun)
    changes = {} if recorded else {"window": run.settings.window, **run.settings.changes()}
    return Side(label, recorded, changes, spent, facts_kept(run, turn), columns, findings(run))


def details(runs: Sequence[Run], around: int) -> dict[int, list[Detail]]:
    found: dict[int, list[Detail]] = {}
    tokens = 0
    for number in sorted(range(1, min(map(len, runs)) + 1), key=lambda number: abs(number - around))[:DETAIL_TURNS]:
        turns = [run.turn(number) for run in runs]
        diffs = [None, *(request_diff(turns[0].request, turn.request) for turn in turns[1:])]
        sent = [isinstance(run, RecordedRun) and run.recorded(number) for run in runs]
        found[number] = list(map(Detail, turns, sent, diffs))
        if (tokens := tokens + sum(turn.trace.budget.total for turn in turns)) > DETAIL_TOKENS:
            break
    return dict(sorted(found.items()))


def _columns(traces: Sequence[Trace]) -> Iterator[Column]:
    stride = -(-len(traces) // _MOST_COLUMNS)
    for start in range(0, len(traces), stride):
        trace = max(traces[start : start + stride], key=lambda trace: trace.budget.total)
        blocks, below = [], 0
        for section in SECTIONS:
            if (tokens := trace.budget.used[section]) > 0:
                blocks.append((section, below, tokens))
                below += tokens
        yield Column(trace.turn, below, blocks)
