"""Dialogs that go deeper than a panel has room for."""

import streamlit as st
from markupsafe import Markup

from turnkeep.analysis.cost import money
from turnkeep.engine.search import PARTS
from turnkeep.trace import Compressed
from turnkeep.ui import shell, view
from turnkeep.ui.debugger.scene import Scene
from turnkeep.ui.shell import Workspace


@shell.dialog("Cost and cache", width="medium")
def cost(work: Workspace) -> None:
    run, overview = work.run, work.overview(work.run)
    if overview is None:
        st.write("All turns are still being replayed. Open this again when the timeline is drawn.")
        return
    values = {"cost": overview.cost, "turn": overview.cost.turns[work.turn - 1], "settings": run.settings}
    _show("cost", trace=run.trace(work.turn), label=work.label, money=money, **values)


@shell.dialog("How a hit is scored", width="medium")
def scores(work: Workspace) -> None:
    _show("scores", meanings=PARTS, caches=work.engine.searcher.hit_rates())


@shell.dialog("The model's summary beside the extractive one", width="large")
def summaries(work: Workspace) -> None:
    view.show(both_summaries(Scene(work.run, work.turn)), key="summaries-view")


def both_summaries(scene: Scene) -> Markup:
    """For each span that a model summarised on this turn: what it and the extractive summariser kept and dropped."""
    trace, ledger, spans = scene.trace, scene.run.transcript.ledger, []
    for event in trace.events:
        if isinstance(event, Compressed) and event.extractive:
            stated = [fact for id in event.messages for fact in ledger.stated(id)]
            sides = {}
            for name, digest in (("Written by the model", trace.full_summary), ("Extractive", event.extractive)):
                kept = [item for item in digest.items if not set(event.messages).isdisjoint(item.sources)]
                texts = [item.text for item in (*kept, *trace.memory.items)]
                sides[name] = kept, [f for f in stated if not any(f.text in text or text in f.text for text in texts)]
            spans.append((event, sides))
    return view.render("debugger/templates/summaries.html", spans=spans)


@shell.dialog("What each lifetime holds", width="medium")
def lifetimes(work: Workspace) -> None:
    replay = work.replay
    last = work.turn == len(replay)
    held = (replay.upcoming() if last else replay.state(work.turn)).lifetimes()
    window, scratch = ([replay.transcript.messages[id].full_text for id in ids] for ids in (held.window, held.scratch))
    _show("lifetimes", held=held, when="now" if last else f"at turn {work.turn}", window=window, scratch=scratch)


@shell.dialog("A chunk of a document", width="medium")
def chunk(work: Workspace, number: int, cited_at: int) -> None:
    """`cited_at` is the turn whose reply cites it, or 0 for a chunk in the Retrieved panel."""
    run = work.recorded if cited_at and work.recorded else work.run
    found = run.trace(cited_at or work.turn).knowledge
    for hit in (*found.hits, *found.near_misses):
        if hit.source == number:
            _show("chunk", hit=hit, turn=cited_at or work.turn)


def _show(name: str, **values: object) -> None:
    view.show(view.render(f"debugger/templates/{name}.html", **values), key=f"{name}-view")
