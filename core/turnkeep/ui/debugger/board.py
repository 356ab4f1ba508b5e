"""The whole screen as one piece of HTML: the chat, the header with the timeline, and the five panels."""

import bisect
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from markupsafe import Markup

from turnkeep.analysis.cost import money
from turnkeep.analysis.matching import fold, request_text
from turnkeep.entries import Command
from turnkeep.errors import TurnkeepError
from turnkeep.ui import view
from turnkeep.ui.debugger import chat, live, panels
from turnkeep.ui.debugger.desk import Desk
from turnkeep.ui.debugger.scene import Scene
from turnkeep.ui.debugger.timeline import timeline
from turnkeep.ui.overview import Overview
from turnkeep.ui.shell import Workspace

_JUMPS = ("eviction", "compression", "switch")


class Hint(NamedTuple):
    """What to look at in a sample."""

    sentence: str
    fact: str
    held: bool
    message: int
    """The first that has the fact."""
    other: str
    """The preset to try next."""


@dataclass(frozen=True)
class Board:
    work: Workspace
    desk: Desk
    overview: Overview | None
    no_chart: str
    """Why there is no overview."""

    def render(self, turn: int, message: int | None = None, around: int | None = None) -> tuple[Markup, Scene | None]:
        """There is no scene where there is no turn, or where its request cannot be built."""
        work = self.work
        scene, shown, problem = Scene(work.run, turn, message) if turn else None, None, ""
        try:
            shown = scene and self._panels(scene)
        except TurnkeepError as error:
            scene, problem = None, str(error)
        search, recorded = self.desk.search, work.recorded
        reading = chat.Chat(work.replay, work.replay if recorded is None else recorded, search, around)
        html = view.render(
            "debugger/templates/board.html",
            messages=chat.transcript(scene, reading, controls=True),
            status=live.status(work),
            header=self._header(turn, scene),
            hint=scene and self._hint(scene),
            panels=shown or view.render("debugger/templates/blank.html", problem=problem),
            search=search,
            turn=turn,
            picked=message,
            is_sample=bool(work.sample),
        )
        return html, scene

    @cached_property
    def _timeline(self) -> Markup | None:
        return timeline(self.overview) if self.overview else None

    def _jumps(self, turn: int) -> dict[str, int]:
        overview = self.overview
        happened = (overview.evictions, overview.compressions, overview.switches) if overview else ((), (), ())
        return {name: _next(turns, turn) for name, turns in zip(_JUMPS, happened, strict=True)}

    def _panels(self, scene: Scene) -> Markup:
        work, log = self.work, scene.run.transcript
        commanded = any(isinstance(step, Command) for step in log.steps[log.turns[-1].stop :])
        pending = work.replay.upcoming().events if commanded and scene.turn == len(log.turns) else []
        return panels.arranged(
            panels.budget(scene, controls=True),
            panels.evicted(scene, pending),
            panels.summary(scene, pending, controls=True, as_json=self.desk.summary_as_json),
            panels.retrieved(scene, controls=True),
            panels.switches(scene, self.overview.traces if self.overview else (), pending, controls=True),
        )

    def _header(self, turn: int, scene: Scene | None) -> Markup:
        work, overview = self.work, self.overview
        return view.render(
            "debugger/templates/header.html",
            turn=turn,
            turns=len(work.run),
            trace=scene and scene.trace,
            flow=scene and scene.came_and_went(),
            recorded=work.is_recorded(turn),
            other="" if work.recorded is None else "replay" if work.wants_recorded else "recorded",
            jumps=self._jumps(turn),
            overview=overview,
            timeline=self._timeline,
            dollars=overview and money(overview.cost.dollars),
            no_chart=self.no_chart,
        )

    def _hint(self, scene: Scene) -> Hint | None:
        sample = self.work.sample
        if not sample or scene.turn != sample.turn or self.desk.hint_hidden:
            return None
        said = (id for id, message in enumerate(scene.run.transcript.messages) if sample.fact in message.full_text)
        source = next(said, 0)
        if fold(sample.fact) in request_text(scene.request):
            return Hint(sample.sentence, sample.fact, True, source, "sliding-window")
        return Hint(f"Message #{source} had it. {scene.fate(source).why}", sample.fact, False, source, "balanced")


def _next(turns: Sequence[int], turn: int) -> int:
    """The first of these turns after this one, going round; 0 if there is no other."""
    found = turns[bisect.bisect_right(turns, turn) % len(turns)] if turns else turn
    return 0 if found == turn else found
