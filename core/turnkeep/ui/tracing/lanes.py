"""A phrase's timeline as lanes: one for each place that it can be in, and one for its absences."""

from collections.abc import Sequence
from typing import NamedTuple

from turnkeep.analysis.tracing import Stretch
from turnkeep.trace import Section

_LANES: dict[str, tuple[Section, ...]] = {
    "Window": ("recent", "task"),
    "Memory": ("memory",),
    "Summary": ("summary",),
    "Retrieved": ("retrieved",),
    "Scratch": ("scratch",),
    "Documents": ("knowledge",),
    "System": ("system", "tools", "examples"),
}
_ALWAYS_SHOWN = 4
_TICKS = 8


class Lane(NamedTuple):
    name: str
    section: str
    spans: list[tuple[int, int]]
    """First and last turns."""


def lanes(timeline: Sequence[Stretch]) -> list[Lane]:
    places = [
        Lane(name, sections[0], _joined([each for each in timeline if not set(sections).isdisjoint(each.sections)]))
        for name, sections in _LANES.items()
    ]
    absent = Lane("Absent", "absent", _joined([each for each in timeline if not each.sections]))
    return [*places[:_ALWAYS_SHOWN], *(lane for lane in places[_ALWAYS_SHOWN:] if lane.spans), absent]


def ticks(turns: int) -> range:
    """Round turn numbers for the axis."""
    step = next(unit * 10**power for power in range(9) for unit in (1, 2, 5) if unit * 10**power * _TICKS >= turns)
    return range(step, turns + 1, step)


def _joined(stretches: Sequence[Stretch]) -> list[tuple[int, int]]:
    spans: list[tuple[int, int]] = []
    for first, last, _ in stretches:
        spans.append((spans.pop()[0] if spans and spans[-1][1] == first - 1 else first, last))
    return spans
