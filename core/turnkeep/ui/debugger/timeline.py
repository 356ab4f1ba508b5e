"""Tokens by section over all turns, as SVG. It follows a slider, and Plotly takes as long to draw it as the replay."""

import itertools
from collections.abc import Iterator, Sequence

from markupsafe import Markup

from turnkeep.trace import SECTIONS, Section, Trace
from turnkeep.ui import view
from turnkeep.ui.overview import Overview

_MOST_COLUMNS, _MOST_TICKS = 400, 9


def timeline(overview: Overview) -> Markup:
    """One unit is a turn across and a token up."""
    traces, turns = overview.traces, len(overview.traces)
    stride = -(-turns // _MOST_COLUMNS)
    shown = [traces[at] for at in sorted({*range(0, turns, stride), overview.peak.turn - 1})]
    peak, limit = overview.peak.budget.total, overview.peak.budget.limit
    top = max(1, limit if peak <= limit <= 2 * peak else peak)
    steps = (digit * 10**power for power in itertools.count() for digit in (1, 2, 5))
    step = next(step for step in steps if turns <= step * _MOST_TICKS)
    return view.render(
        "debugger/templates/timeline.html",
        turns=turns,
        top=top,
        areas=reversed([*_areas(shown, turns)]),
        compressions=_spaced(overview.compressions, stride),
        switches=_spaced(overview.switches, stride),
        ticks=range(step, turns + 1, step),
        totals=[trace.budget.total for trace in traces] if stride == 1 else (),
    )


def _areas(shown: Sequence[Trace], turns: int) -> Iterator[tuple[Section, str]]:
    """For each section, the outline of it and all below it: a few paths, where bars would be thousands."""
    rights, heights = [*(trace.turn - 1 for trace in shown[1:]), turns], [0] * len(shown)
    for section in SECTIONS:
        raised = [below + trace.budget.used[section] for below, trace in zip(heights, shown, strict=True)]
        if raised != heights:
            yield section, "".join(f"V{height}H{right}" for height, right in zip(raised, rights, strict=True))
        heights = raised


def _spaced(turns: Sequence[int], stride: int) -> list[int]:
    return list({turn // (stride * 3 - 2): turn for turn in turns}.values())
