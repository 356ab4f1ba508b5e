import pytest

from tests.support.forgetting import balanced, forgetful, replayed, said, sliding, small_talk
from turnkeep.analysis.cost import cost, money
from turnkeep.entries import Setup
from turnkeep.messages import Message, Usage


def costs(entries, settings):
    return cost(replayed(entries, settings)[1])


def test_tokens_are_those_of_the_rendered_requests():
    _, run = replayed([Message("system", "Be brief."), *forgetful()], sliding())
    assert [turn.tokens for turn in cost(run).turns] == [run.meter.tokenizer.count_request(t.request) for t in run]


def test_sending_everything_saves_nothing_and_never_breaks_the_prefix():
    found = costs([Message("system", "Be brief."), *forgetful()], sliding(100_000, min_prefix=200))
    assert (found.saved_tokens, found.breaks) == (0, ())
    assert found.saved_dollars == pytest.approx(0)
    assert [turn.prefix for turn in found.turns[1:]] == [turn.tokens for turn in found.turns[:-1]]


def test_dollars_follow_the_prices_and_the_minimum_prefix():
    entries = [Message("user", "one two"), Message("assistant", "Yes.", usage=Usage(9, 100)), Message("user", "three")]
    prices = {"input_price": 10, "cached_price": 1, "output_price": 30}
    cached, short = (costs(entries, sliding(min_prefix=least, **prices)) for least in (0, 1024))
    first, second = (turn.tokens for turn in cached.turns)
    assert cached.dollars_uncached == pytest.approx(((first + second) * 10 + 100 * 30) / 1e6)
    assert cached.dollars == pytest.approx(cached.dollars_uncached - first * 9 / 1e6)
    assert short.dollars == short.dollars_uncached
    assert cached.per_thousand == pytest.approx(cached.dollars * 1000)


def test_breaks_are_grouped_by_cause_with_the_tokens_billed_again():
    found = costs([*small_talk(3), Setup(system="Be brief."), *small_talk(30, seed=1)], sliding())
    breaks = {item.cause: item for item in found.breaks}
    assert list(breaks) == ["eviction", "system prompt"]
    assert breaks["system prompt"].turns == (4,)
    assert breaks["eviction"].billed_again > 300 * len(breaks["eviction"].turns)
    assert found.saved_tokens > 0


def test_the_cost_follows_a_growing_log_and_an_empty_one_costs_nothing():
    engine, run = replayed([], balanced())
    assert (cost(run).dollars, cost(run).reuse, cost(run).mean_tokens) == (0, 0, 0)
    with engine.asking("A question that is only tried, and that is rather long."):
        cost(run)
    engine.extend(said("Hello there."))
    assert cost(run) == costs(said("Hello there."), balanced())


def test_small_sums_keep_their_digits():
    assert [money(sum) for sum in (0, 0.00123, 0.5, 1234.5, -2)] == [
        "$0.00",
        "$0.0012",
        "$0.500",
        "$1,234.50",
        "-$2.00",
    ]
