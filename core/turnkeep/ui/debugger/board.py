"""The whole screen as one piece of HTML: the chat, the header with a gap for the timeline, and the five panels."""

import bisect
from collections.abc import Sequence
from typing import NamedTuple

from markupsafe import Markup

from turnkeep.analysis.cost import money
from turnkeep.analysis.matching import fold, request_text
from turnkeep.analysis.recorded import RecordedRun
from turnkeep.entries import Command
from turnkeep.errors import TurnkeepError
from turnkeep.ui import view
from turnkeep.ui.debugger import chat, live, panels
from turnkeep.ui.debugger.desk import desk
from turnkeep.ui.debugger.scene import Scene
from turnkeep.ui.overview import Overview
from turnkeep.ui.shell import Workspace


class Hint(NamedTuple):
    """What to look at in a sample."""

    sentence: str
    fact: str
    held: bool
    other: str
    """The preset to try next."""


def board(work: Workspace, overview: Overview | None, no_chart: str) -> tuple[Markup, Scene | None]:
    """`no_chart` says why there is no overview."""
    try:
        scene = Scene(work.run, work.turn, work.message) if work.turn else None
        shown = _panels(work, scene, overview) if scene else view.render("debugger/templates/blank.html", problem="")
    except TurnkeepError as error:
        scene, shown = None, view.render("debugger/templates/blank.html", problem=str(error))
    arranged, recorded = desk(work), work.recorded
    reading = chat.Chat(work.replay, work.replay if recorded is None else recorded, arranged.search, arranged.around)
    html = view.render(
        "debugger/templates/board.html",
        messages=chat.transcript(scene, reading, controls=True),
        status=live.status(work),
        header=_header(work, scene, overview, no_chart),
        hint=_hint(work, scene),
        panels=shown,
        search=arranged.search,
        turn=work.turn,
        is_sample=bool(work.sample),
    )
    return html, scene


def _panels(work: Workspace, scene: Scene, overview: Overview | None) -> Markup:
    log = work.engine.transcript
    commanded = any(isinstance(step, Command) for step in log.steps[log.turns[-1].stop :])
    waiting = work.replay.upcoming().events if commanded and scene.turn == len(log.turns) else []
    return panels.arranged(
        panels.budget(scene, controls=True),
        panels.evicted(scene, waiting),
        panels.summary(scene, waiting, controls=True, as_json=desk(work).summary_as_json),
        panels.retrieved(scene, controls=True),
        panels.switches(scene, overview.traces if overview else (), waiting, controls=True),
    )


def _header(work: Workspace, scene: Scene | None, overview: Overview | None, no_chart: str) -> Markup:
    run, turn = work.run, work.turn
    happened: Sequence[Sequence[int]] = (
        (overview.evictions, overview.compressions, overview.switches) if overview else ((), (), ())
    )
    other = "replay" if isinstance(run, RecordedRun) else "" if work.recorded is None else "recorded"
    return view.render(
        "debugger/templates/header.html",
        turn=turn,
        turns=len(run),
        trace=scene and scene.trace,
        flow=scene and scene.came_and_went(),
        label=work.label,
        origin=_origin(work),
        other=other,
        jumps={
            name: _next(turns, turn)
            for name, turns in zip(("eviction", "compression", "switch"), happened, strict=True)
        },
        overview=overview,
        dollars=overview and money(overview.cost.dollars),
        no_chart=no_chart,
    )


def _next(turns: Sequence[int], turn: int) -> int:
    """The first of these turns after this one, going round; 0 if there is no other."""
    found = turns[bisect.bisect_right(turns, turn) % len(turns)] if turns else turn
    return 0 if found == turn else found


def _origin(work: Workspace) -> str:
    run = work.run
    if work.label == "replayed" or not isinstance(run, RecordedRun):
        return "What this engine would send, with the old replies held fixed. No model saw this request."
    if run.origin(work.turn).inferred:
        return "Another application really sent this request. Its sections and reasons are inferred."
    return "This request was really sent."


def _hint(work: Workspace, scene: Scene | None) -> Hint | None:
    sample = work.sample
    if not (sample and scene) or scene.turn != sample.turn or desk(work).hint_hidden:
        return None
    held = fold(sample.fact) in request_text(scene.request)
    return Hint(sample.sentence, sample.fact, held, "sliding-window" if held else "balanced")
