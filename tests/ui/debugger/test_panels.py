"""What the panels and the chat say, without a browser."""

import html
import itertools
import json
import re
from dataclasses import replace

import pytest

from tests.support.chats import replay, said, small_talk
from tests.support.servers import wait_for
from tests.support.writers import ScriptedWriter
from turnkeep import samples
from turnkeep.entries import Command
from turnkeep.errors import TurnkeepError
from turnkeep.messages import Message
from turnkeep.ui.debugger import chat, panels
from turnkeep.ui.debugger.explaining import both_summaries
from turnkeep.ui.debugger.scene import Scene
from turnkeep.ui.debugger.timeline import timeline
from turnkeep.ui.overview import Overview, survey

PRICE = [*said("The deposit for the hall is $740."), *said("Correction: the deposit for the hall is $690.")]


def words(markup):
    return " ".join(html.unescape(re.sub(r"<[^>]+>", " ", markup)).split())


@pytest.mark.parametrize("sample", samples.catalogue(), ids=lambda sample: sample.name)
def test_the_turns_of_a_sample_fill_all_five_panels(sample):
    session = samples.install(sample.name, False)
    run = session.engine.replay(session.settings)
    for trace in run.traces()[::3]:
        shown = panels.five_panels(scene := Scene(run, trace.turn), run.traces())
        assert re.findall("<h3>(.*?)</h3>", shown) == ["Budget", "Evicted", "Summary", "Retrieved", "Mode switches"]
        assert f"{scene.trace.budget.total:,} of {session.settings.window:,} tokens" in words(shown)


def test_what_came_and_went_adds_up_to_the_change_in_size():
    run = replay([*PRICE, *small_talk(30), Message("user", "How much was the deposit?")])
    sizes = [0, *(run.turn(number).trace.budget.total for number in range(1, len(run) + 1))]
    flows = [Scene(run, number).came_and_went() for number in range(1, len(run) + 1)]
    assert [came + went for came, went in flows] == [now - before for before, now in itertools.pairwise(sizes)]
    assert any(came > 0 and went < -100 for came, went in flows)


def test_a_hit_lists_every_part_of_its_score_and_the_summary_names_what_was_superseded():
    log = [*PRICE, *small_talk(30), Message("user", "How much was the deposit for the hall?")]
    scene = Scene(replay(log, by_class=False), 33)
    assert scene.fate(2).label == "retrieved"
    for name, value in scene.trace.retrieval.hits[0].parts.items():
        assert f"{name} {abs(value):.2f}" in words(panels.retrieved(scene))
    assert re.search(r"\$690.*supersedes .*\$740", words(panels.summary(scene)))
    assert "$690" in str(json.loads(words(re.search("<pre>.*</pre>", panels.summary(scene, as_json=True), re.S)[0])))


def test_a_long_chat_shows_a_part_and_search_reaches_the_rest():
    run = replay([*PRICE, *small_talk(620)], "sliding-window")
    scene, reading = Scene(run, 400), chat.Chat(run, run)
    shown = [int(id) for id in re.findall(r'id="message-(\d+)"', chat.transcript(scene, reading))]
    assert len(shown) < 100
    assert scene.trace.message in shown
    assert re.findall(r'id="message-(\d+)"', chat.transcript(scene, reading._replace(search="DEPOSIT"))) == ["0", "2"]

    overview = wait_for(survey(run, 0).poll)
    outline = re.search(r'class="area [^"]*" d="([^"]*)"', timeline(overview))[1]
    heights = [int(height) for height in re.findall(r"V(\d+)", outline)]
    assert len(heights) < len(run) and max(heights) == overview.cost.peak


def test_runs_are_the_same_only_if_their_requests_are():
    log = [*PRICE, *small_talk(30)]
    first, idle, smaller = (Overview.of(replay(log, **change)) for change in ({}, {"knowledge_k": 1}, {"window": 600}))
    assert first.fingerprint == idle.fingerprint
    assert replace(first, cost=smaller.cost).fingerprint != smaller.fingerprint


def test_a_run_that_cannot_be_built_gives_its_cause():
    with pytest.raises(TurnkeepError, match="Raise the window"):
        survey(replay([Message("system", "Be thorough. " * 400), *small_talk(1)]), 0).poll()


def test_a_models_summary_stands_beside_the_extractive_one():
    log = [
        *said("The deposit is $400.", "Owls hunt at night, mostly by ear."),
        Command("compress"),
        said("And then?")[0],
    ]
    run = replay(log, summariser="model", keep_last=0, retrieval=False, window=8000)
    run.turn(-1, ScriptedWriter(json.dumps({"facts": [{"text": "Owls hunt by ear", "sources": [1]}]})))
    model, extractive = words(both_summaries(Scene(run, 2))).split("Extractive")
    assert "Owls hunt by ear" in model
    assert "$400. left out, then restored" in model
    assert "$400" in extractive
    assert "restored" not in extractive
