import pytest

from tests.support.health import said, small_talk
from turnkeep import samples
from turnkeep.engine import Engine
from turnkeep.settings import Settings
from turnkeep.ui.tour.player import Player
from turnkeep.ui.tour.script import write

SLIDING = Settings.preset("sliding-window", window=500, embedder="none")


def script(rounds=15):
    talk = [*small_talk(1), *said("My locker code is QX-7731.", "Noted."), *small_talk(rounds)]
    engine = Engine([*talk, *said("What is my locker code?", "I do not know.")])
    return write(engine, SLIDING, "QX-7731", rounds + 3)


@pytest.mark.parametrize("sample", samples.catalogue(), ids=lambda sample: sample.name)
def test_each_sample_forgets_and_is_fixed(sample):
    engine = samples.install(sample.name, False, wait=True).engine
    *_, offer, fixed = write(engine, sample.sliding_window, sample.fact, sample.turn).steps
    assert offer.offers_fix
    assert (offer.story.in_prompt, fixed.story.in_prompt) == (False, True)


def test_the_captions_follow_the_traces_of_any_log():
    steps = script().steps
    left = steps[0].story.left_at
    assert [step.turn for step in steps] == [*range(1, 19), 18, 18, 18]
    assert "Keep an eye on “QX-7731”" in steps[1].headline
    assert "leaves the window" in steps[left - 1].headline
    assert 2 in steps[0].run.departures(left).keys() - steps[0].run.departures(left - 1).keys()
    assert f"at turn {left}" in steps[18].caption


def test_a_fact_that_was_kept_is_not_said_to_be_lost():
    steps = script(rounds=1).steps
    assert not any("not in the request" in step.headline or step.offers_fix for step in steps)


def test_playing_keeps_time_and_waits_at_the_fix():
    player = Player(script())
    player.play(now=0)
    player.tick(now=1)
    assert player.position == 1
    for second in range(2, 200):
        player.tick(second)
    assert player.step.offers_fix
    assert not player.playing


def test_stepping_pauses_and_stays_within_the_script():
    player = Player(script())
    player.play(now=0)
    player.go(-5)
    assert (player.position, player.playing) == (0, False)
    player.go(500)
    player.play(now=0)
    assert (player.position, player.playing) == (0, True)
