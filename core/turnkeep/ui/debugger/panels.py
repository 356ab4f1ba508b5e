"""The five panels, as HTML.

With `controls`, they carry the buttons that only the Debugger page answers. `pending` are the events since the last
turn, such as those of a command that no message has followed yet.
"""

import itertools
import json
from collections.abc import Iterator, Sequence
from typing import TypeVar

from markupsafe import Markup

from turnkeep.engine.search import PARTS
from turnkeep.facts import SUMMARY_FIELDS, Fact
from turnkeep.trace import (
    SECTIONS,
    Clipped,
    Compressed,
    Event,
    Evicted,
    Notice,
    Reminded,
    Restored,
    Revised,
    Switched,
    Trace,
)
from turnkeep.ui import view
from turnkeep.ui.debugger.scene import Scene

_E = TypeVar("_E")
_MOST_ROWS = 20
_FIRST_FIELDS = ("goal", "constraints", "key_data")
_INFERRED = "Another application built this request"


def five_panels(scene: Scene, traces: Sequence[Trace] = ()) -> Markup:
    """All five, in a grid that fills its parent. `traces` is the whole run, for the earlier switches."""
    return arranged(budget(scene), evicted(scene), summary(scene), retrieved(scene), switches(scene, traces))


def arranged(*panels: Markup) -> Markup:
    return Markup('<div class="tk-panels">{}</div>').format(Markup().join(panels))


def budget(scene: Scene, *, controls: bool = False) -> Markup:
    plan = scene.trace.budget
    usable = max(0, plan.limit - plan.total)
    sizes = [
        *((section, plan.used[section], plan.allowed.get(section)) for section in SECTIONS),
        ("reserve", plan.reserve, None),
        ("free", usable, None),
        ("unusable", plan.free - usable, None),
    ]
    segments = [size for size in sizes if size[1] > 0]
    return _render("budget", scene, segments=segments, usage=scene.usage, controls=controls)


def evicted(scene: Scene, pending: Sequence[Event] = ()) -> Markup:
    gone = scene.departures
    newest = sorted({id(each.event): each for each in gone.values()}.values(), key=lambda each: -each.turn)
    shown = newest[:_MOST_ROWS]
    if scene.selected is not None and (own := gone.get(scene.selected)) and own not in shown:
        shown.append(own)
    return _render(
        "evicted",
        scene,
        departures=[*((0, event) for event in _of(Evicted, pending)), *shown],
        more=len(newest) - len(shown),
        absent=len(gone),
        left_now=sum(each.turn == scene.turn for each in gone.values()),
        notices=[each for each in _of(Notice, (*pending, *scene.trace.events)) if each.code != "not_recorded"],
        restored=_of(Restored, pending) + _of(Restored, scene.trace.events),
        clipped=_of(Clipped, scene.trace.events),
        messages=scene.run.transcript.messages,
        why_empty=f"{_INFERRED}, and sent all of the history." if scene.trace.inferred else _fill(scene),
    )


def summary(scene: Scene, pending: Sequence[Event] = (), *, controls: bool = False, as_json: bool = False) -> Markup:
    trace = scene.trace
    sent = {item.id for item in trace.summary.items}
    items = sorted(trace.full_summary.items, key=lambda item: (item.id in sent, item.time), reverse=True)
    names = dict.fromkeys((*_FIRST_FIELDS, *SUMMARY_FIELDS))
    if trace.inferred:
        why_empty = f"{_INFERRED}, and no summary was found in it."
    elif scene.run.settings.summary:
        why_empty = f"The summary holds nothing. {_fill(scene)}"
    else:
        why_empty = "The summary is off in these settings, so what leaves the window is not condensed."
    return _render(
        "summary",
        scene,
        fields=[(name, held) for name in names if (held := [item for item in items if item.field == name])],
        sent=sent,
        superseded=_superseded(scene),
        changes=[
            (when, _of(Compressed, events), _of(Revised, events))
            for when, events in (("Before the next turn", pending), ("This turn", trace.events))
        ],
        reminded=_of(Reminded, trace.events),
        json=json.dumps(trace.full_summary.to_json(), indent=2, ensure_ascii=False) if as_json else "",
        why_empty=why_empty,
        controls=controls,
    )


def retrieved(scene: Scene, *, controls: bool = False) -> Markup:
    if scene.trace.inferred:
        why_empty = f"{_INFERRED}, so its search is not known."
    elif scene.run.settings.retrieval:
        why_empty = scene.trace.retrieval.reason or "No search ran for this turn."
    else:
        why_empty = "Retrieval is off in these settings, so nothing that left the window can come back."
    return _render("retrieved", scene, meanings=PARTS, most=_MOST_ROWS, why_empty=why_empty, controls=controls)


def switches(
    scene: Scene, traces: Sequence[Trace] = (), pending: Sequence[Event] = (), *, controls: bool = False
) -> Markup:
    found = list(itertools.islice(_switches(traces[: scene.turn] or [scene.trace]), _MOST_ROWS // 2))
    if scene.trace.inferred:
        why_empty = f"{_INFERRED}, so its modes are not known."
    else:
        why_empty = f"No switch {'so far' if traces else 'on this turn'}: the mode has stayed {scene.trace.mode}."
    return _render(
        "switches", scene, switches=found, pending=_of(Switched, pending), why_empty=why_empty, controls=controls
    )


def _of(kind: type[_E], events: Sequence[Event]) -> list[_E]:
    return [event for event in events if isinstance(event, kind)]


def _render(name: str, scene: Scene, **values: object) -> Markup:
    return view.render(f"debugger/templates/{name}.html", trace=scene.trace, selected=scene.selected, **values)


def _fill(scene: Scene) -> str:
    settings = scene.run.settings
    start = "compression" if settings.summary else "eviction"
    return f"The window is at {scene.trace.fill:.0%}, and {start} starts at {settings.compress_at:.0%}."


def _switches(traces: Sequence[Trace]) -> Iterator[tuple[int, Switched]]:
    for trace in reversed(traces):
        yield from ((trace.turn, event) for event in reversed(trace.events) if isinstance(event, Switched))


def _superseded(scene: Scene) -> dict[str, list[Fact]]:
    """For each item on show that replaced others, those others."""
    trace, ledger = scene.trace, scene.run.transcript.ledger
    found = {}
    for item in (*trace.full_summary.items, *trace.memory.items):
        if item.supersedes and item.sources:
            related = ledger.chain(item.sources[0], trace.message + 1).related
            found[item.id] = [old for id in related for old in ledger.stated(id) if old.id in item.supersedes]
    return found
