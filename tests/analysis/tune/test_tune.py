import json
import tomllib

import pytest

from tests.support.forgetting import said, sliding, small_talk
from turnkeep.analysis.checks import Check
from turnkeep.analysis.tune import Case, Tuner, labelled_checks, python_snippet, score, sweep
from turnkeep.analysis.tune.cases import split
from turnkeep.engine import Engine
from turnkeep.errors import InputError
from turnkeep.messages import Message
from turnkeep.settings import Settings

ANIMALS = "parrot badger otter llama ferret walrus gecko bison lemur puffin marmot ibex".split()
DEEDS = "whistled sneezed danced yawned sang hid dozed leapt sulked dived hummed skated".split()


def case(count=12, seed=0):
    tales = [f"The {animal} {deed} all afternoon." for animal, deed in zip(ANIMALS[:count], DEEDS, strict=False)]
    messages = [message for n, tale in enumerate(tales) for message in (*said(tale), *small_talk(1, seed + n))]
    checks = [Check(ask=f"What did the {animal} do?", holds=tale) for animal, tale in zip(ANIMALS, tales, strict=False)]
    return Case(Engine([*messages, *small_talk(15, seed)]), checks)


@pytest.fixture(scope="module")
def tuning():
    return Tuner([case()], sliding(), trials=24, presets=False).run()


def test_it_finds_the_one_change_that_matters_and_confirms_it_on_unseen_checks(tuning):
    assert tuning.best.changes == {"retrieval": True}
    assert (tuning.start.score[:2], tuning.best.score[:2]) == ((0, 8), (8, 8))
    assert (tuning.start.held_out[:2], tuning.best.held_out[:2]) == ((0, 4), (4, 4))
    assert "Held out from the search, it passes 4 of 4" in tuning.findings[1]
    assert len({point.settings for point in tuning.points}) == len(tuning.points) == 24
    assert {point.settings.window for point in tuning.points} == {500}


def test_the_front_is_what_no_trial_beats(tuning):
    scores = {point.score for point in tuning.points}
    unbeaten = {a for a in scores if not any(b != a and b.passed >= a.passed and b.tokens <= a.tokens for b in scores)}
    assert {point.score for point in tuning.front} == unbeaten
    assert tuning.cheapest.score == min(score for score in scores if score.passed == 8)


def test_both_exports_give_the_settings_back(tuning):
    settings, names = tuning.best.settings.change({"cut_order": "memory,summary"}), {}
    exec(python_snippet(settings), names)
    assert names["session"].settings == settings == Settings().change(tomllib.loads(settings.to_toml()))


def test_the_same_seed_gives_the_same_search(tuning):
    assert Tuner([case()], sliding(), trials=24, presets=False).run().points == tuning.points


def test_with_few_checks_it_says_that_none_were_held_out():
    found = Tuner([case(3)], sliding(), trials=50, keys=["retrieval"]).run()
    assert (len(found.points), found.best.held_out, found.best.score.passed) == (2, None, 3)
    assert "none were held out" in found.findings[1]


def test_a_stop_keeps_what_was_found():
    found = Tuner([case(3)], sliding(), trials=500).run(lambda tuner: len(tuner.points) == 3 and tuner.stop())
    assert (len(found.points), found.stopped) == (3, True)
    assert found.findings[0].startswith("Stopped after 3 trials")


def test_of_three_sessions_a_whole_one_is_held_out_and_limits_are_always_seen():
    cases = [case(4, seed) for seed in range(3)]
    seen, unseen = split(cases, seed=0)
    assert len(unseen) == 1 and unseen[0] not in seen and len(seen) == 2
    limited = Case(cases[0].engine, [*case().checks, Check(max_tokens=400)])
    assert all(Check(max_tokens=400) in split([limited], seed)[0][0].checks for seed in range(9))


def test_a_sweep_rises_with_the_window_and_leaves_out_what_cannot_fit():
    engine = Engine([Message("system", "word " * 100), *case().engine.entries])
    points = list(sweep([Case(engine, case().checks)], sliding(), "window", [100, 900, 2000]))
    assert [point.settings.window for point in points] == [500, 900, 2000]
    assert 0 == points[0].score.passed < points[1].score.passed < points[2].score.passed == 12
    assert [point.score.passed for point in sweep([case()], sliding(), "retrieval")] == [0, 12]


def labelled(questions):
    engine = case(2).engine
    return Case(engine, labelled_checks(json.dumps({"questions": questions}).encode(), engine.transcript.messages, "f"))


def test_a_labelled_question_needs_all_of_its_evidence():
    cases = [labelled([{"question": "What did the parrot do?", "evidence": ids} for ids in ([0], [0, 4])])]
    assert score(cases, sliding(retrieval=True, top_k=1, fill_recall=False))[:2] == (1, 2)


@pytest.mark.parametrize(
    ("attempt", "cause"),
    [
        (lambda: labelled([{"question": "Q?", "evidence": [999]}]), "question 1: evidence 999 is not an index"),
        (lambda: labelled(["Q?"]), 'it needs "question"'),
        (lambda: Tuner([Case(Engine(), [])], sliding()), "nothing to tune against"),
        (lambda: Tuner([case(1)], sliding(), keys=["topk"]), "Did you mean 'top_k'"),
        (lambda: list(sweep([case(1)], sliding(), "embedder")), "range of values"),
    ],
)
def test_bad_input_names_its_cause(attempt, cause):
    with pytest.raises(InputError, match=cause):
        attempt()
