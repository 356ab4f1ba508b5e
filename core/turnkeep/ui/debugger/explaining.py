"""Dialogs that go deeper than a panel has room for."""

import streamlit as st

from turnkeep.analysis.cost import money
from turnkeep.engine.search import PARTS
from turnkeep.trace import Compressed
from turnkeep.ui import shell, view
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
    trace = work.run.trace(work.turn)
    for event in trace.events:
        if isinstance(event, Compressed) and event.extractive:
            span = set(event.messages)
            stated = [fact for id in event.messages for fact in work.engine.transcript.ledger.stated(id)]
            sides = {
                name: [item for item in digest.items if not span.isdisjoint(item.sources)]
                for name, digest in (("Written by the model", trace.full_summary), ("Extractive", event.extractive))
            }
            _show("summaries", key=str(event.messages[0]), event=event, sides=sides, stated=stated)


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


def _show(name: str, key: str = "", **values: object) -> None:
    view.show(view.render(f"debugger/templates/{name}.html", **values), key=f"{name}-view{key}")
