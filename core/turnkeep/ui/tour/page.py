"""The Tour page. It plays its own copy of a sample, from the shipped vectors, and leaves the open session alone."""

import time

import streamlit as st

from turnkeep import samples
from turnkeep.analysis.tracing.copies import PLACES
from turnkeep.ui import shell, view
from turnkeep.ui.debugger import chat, panels
from turnkeep.ui.debugger.scene import Scene
from turnkeep.ui.tour.player import Player
from turnkeep.ui.tour.script import CHAPTERS, Script, Step, write

_TICK_SECONDS = 0.5


def show(work: shell.Workspace) -> None:
    view.style("tour/tour.css")
    playing = _player().playing

    @st.fragment(run_every=_TICK_SECONDS if playing else None)
    @shell.guarded
    def stage() -> None:
        player = _player()
        player.tick(time.monotonic())
        if player.playing != playing:
            st.rerun()
        _draw(player, work)

    stage()


@st.cache_resource(show_spinner="Replaying the sample")
def _script(name: str) -> Script:
    sample = samples.find(name)
    return write(samples.install(name, False).engine, sample.sliding_window, sample.fact, sample.turn)


def _sample() -> samples.Sample:
    asked = st.query_params.get("sample")
    return next((sample for sample in samples.catalogue() if sample.name == asked), samples.catalogue()[0])


def _player() -> Player:
    name = _sample().name
    player: Player = st.session_state.setdefault(f"tour-{name}", Player(_script(name)))
    return player


def _draw(player: Player, work: shell.Workspace) -> None:
    step, steps = player.step, player.script.steps
    scene = Scene(step.run, step.turn, step.selected if player.picked is None else player.picked)
    html = view.render(
        "tour/tour.html",
        samples=samples.catalogue(),
        sample=_sample(),
        chapters=[(title, [each.chapter for each in steps].index(at)) for at, title in enumerate(CHAPTERS)],
        player=player,
        step=step,
        places=_places(step),
        names=PLACES,
        chat=chat.transcript(scene, chat.Chat(step.run, step.run)),
        panels=panels.five_panels(scene, step.run.traces()),
    )
    view.show(html, key="tour", on_action=lambda action: _act(action, work))


def _places(step: Step) -> list[str]:
    """Where the fact is on each turn up to the one that needs it: a section, "absent" or "unsaid"."""
    story = step.story
    said = min((mention.turn for mention in story.mentions), default=story.turn)
    places = ["unsaid" if turn < said else "absent" for turn in range(1, story.turn + 1)]
    for stretch in story.timeline:
        for turn in range(stretch.first, min(stretch.last, story.turn) + 1):
            places[turn - 1] = next(iter(stretch.sections), "absent")
    return places


@shell.callback
def _act(action: view.Action, work: shell.Workspace) -> None:
    player = _player()
    match action["act"]:
        case "play":
            player.play(time.monotonic())
        case "pause":
            player.go(player.position)
        case "pick" | "show":
            player.go(player.position)
            player.picked = int(action["message"])
        case "move":
            player.go(player.position + int(action["by"]))
        case "go":
            player.go(int(action["step"]))
        case "turn":
            player.go(min(int(action["turn"]), player.script.turn) - 1)
        case "sample":
            player.go(0)
            st.query_params["sample"] = action["name"]
        case "open":
            work.open_sample(_sample().name)
            work.apply(player.step.run.settings)
            work.go("debugger", player.step.turn)
