import random
import shlex
import unicodedata
from itertools import combinations

import pytest

from tests.support.forgetting import ORDER, balanced, forgetful, replayed, said, sliding, small_talk
from turnkeep.analysis.tracing import why
from turnkeep.cli.options import EngineOptions
from turnkeep.engine import Engine
from turnkeep.messages import Message, ToolCall
from turnkeep.settings import Settings

FACTS = [
    (ORDER, "ZX-48213", "What was my order number?"),
    ("Always answer in French from now on.", "answer in French", "Describe a cloud."),
    ("Our parrot once whistled at the postman.", "whistled at the postman", "What did the parrot do?"),
    ("The cellar smelled of quinces that winter.", "smelled of quinces", "Any news?"),
    ("会议室的预算是3.2万元。", "3.2万元", "会议室的预算是多少？"),
]
HANDICAPS = {
    "top_k": 1,
    "threshold": 0.9,
    "max_rounds": 4,
    "max_messages": 6,
    "summary_cap": 30,
    "retrieved_cap": 25,
    "recent_cap": 150,
    "mode": "light",
    "start_plain": True,
    "fill_recall": False,
    "memory": False,
    "usable": 0.6,
}


def generated(seed):
    draw = random.Random(seed)
    fact, phrase, question = draw.choice(FACTS)
    call = Message("assistant", calls=(ToolCall("1", "look_up", "{}"),))
    looked_up = [
        Message("user", "Look it up."),
        call,
        Message("tool", fact, call_id="1"),
        Message("assistant", "Done."),
    ]
    telling = draw.choice([said(fact), said(fact), said("Tell me.", fact), looked_up])
    switch = draw.choice([[], [], [], said("start over"), said("change topic")])
    entries = [*small_talk(draw.randrange(4), seed), *telling, *switch, *small_talk(draw.randrange(15, 40), seed + 1)]
    preset = draw.choice(["sliding-window", "sliding-window", "balanced", "layered", "rolling-summary", "lifetimes"])
    handicaps = dict(draw.sample(sorted(HANDICAPS.items()), draw.randrange(4)))
    settings = Settings.preset(preset, window=draw.choice([300, 500, 800]), embedder="none", **handicaps)
    return [*entries, Message("user", question)], settings, phrase


def holds(entries, settings, phrase):
    """By a fresh engine, and without the product's own matching."""
    request = Engine(entries).replay(settings).turn(-1).request
    return phrase.lower() in unicodedata.normalize("NFKC", str(request)).lower()


def test_every_offered_fix_works_through_set_and_has_no_setting_to_spare():
    missing, sizes = 0, []
    for seed in range(90):
        entries, settings, phrase = generated(seed)
        story = why(*replayed(entries, settings), phrase)
        assert story.in_prompt == holds(entries, settings, phrase), seed
        missing += story.missing
        if story.fix:
            fixed = EngineOptions(set=shlex.split(story.fix.flags)[1::2]).settings(settings)
            assert holds(entries, fixed, phrase), (seed, story.fix.changes)
            for fewer in combinations(story.fix.changes.items(), len(story.fix.changes) - 1):
                assert not holds(entries, settings.change(dict(fewer)), phrase), (seed, story.fix.changes)
            sizes.append(len(story.fix.changes))
    assert len(sizes) == missing > 35
    assert max(sizes) > 1


def test_from_a_sliding_window_it_finds_a_pair_of_switches():
    entries = forgetful("Our parrot once whistled at the postman.", "What did the parrot do?")
    fix = why(*replayed(entries, sliding(retrieved_cap=10)), "whistled").fix
    assert fix.changes == {"retrieval": True, "retrieved_cap": 0}
    assert fix.action == "Turn Retrieval on and remove the Retrieved cap of 10."


@pytest.mark.parametrize("settings", [sliding(), balanced(), sliding(2000)])
def test_the_window_is_raised_last_and_little_more_than_it_must_be(settings):
    entries = forgetful("The cellar smelled of quinces.", "Any news?", rounds=80)
    changes = why(*replayed(entries, settings), "quinces").fix.changes
    assert list(changes) == ["window"]
    assert not holds(entries, settings.change({"window": int(changes["window"] * 0.8)}), "quinces")


def test_a_fix_reports_its_tokens_and_what_it_pushes_out():
    engine, run = replayed(forgetful(), sliding())
    fix = why(engine, run, "ZX-48213").fix
    before, after = run.turn(-1), engine.replay(fix.settings).turn(-1)
    count = run.meter.tokenizer.count_request
    assert (fix.tokens_before, fix.tokens_after) == (count(before.request), count(after.request))
    assert (
        set(fix.pushed_out) == {s.message for s in before.trace.slots} - {s.message for s in after.trace.slots} != set()
    )
    assert ["ZX-48213" in fact.text for fact in fix.facts_gained] == [True]
    assert f"pushes out {len(fix.pushed_out)} messages" in fix.effect


def test_a_window_past_any_practical_size_is_not_offered():
    entries = [*said("The cellar smelled of quinces."), *said("Go on.", "word " * 210_000), *small_talk(30)]
    story = why(*replayed(entries, sliding()), "quinces")
    assert story.fix is None and "up to 200,000 tokens" in story.advice
