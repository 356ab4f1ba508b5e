from datetime import UTC, datetime, timedelta

import pytest

from tests.support.searching import ask, block, buried
from turnkeep.engine.search.times import find_reference

WEDNESDAY = datetime(2026, 3, 11, 15, tzinfo=UTC)


@pytest.mark.parametrize(
    ("text", "start", "days"),
    [
        ("yesterday", "2026-03-10", 1),
        ("前天说的", "2026-03-09", 1),
        ("last friday", "2026-03-06", 1),
        ("last wednesday", "2026-03-04", 1),
        ("上周一", "2026-03-02", 1),
        ("周一", "2026-03-09", 1),
        ("last week", "2026-03-02", 7),
        ("three days ago", "2026-03-08", 1),
        ("两个月前", "2026-01-01", 31),
        ("上个月", "2026-02-01", 28),
        ("on 8 may, 2023", "2023-05-08", 1),
        ("december 1,2023", "2023-12-01", 1),
        ("in may 2023", "2023-05-01", 31),
        ("in october", "2025-10-01", 31),
        ("2026-02-03", "2026-02-03", 1),
        ("13.01.2024", "2024-01-13", 1),
        ("3月5日", "2026-03-05", 1),
    ],
)
def test_a_reference_becomes_a_range(text, start, days):
    found = find_reference(text, WEDNESDAY, timed=True).range
    assert (found.start.date().isoformat(), (found.end - found.start).days) == (start, days)


@pytest.mark.parametrize(
    "text", ["may i ask", "31 june 2025", "5 may 2030", "when was the last time it rained", "下周五"]
)
def test_other_words_give_no_range(text):
    assert find_reference(text, WEDNESDAY, timed=True) is None


def test_a_log_without_times_has_no_calendar():
    assert find_reference("yesterday", WEDNESDAY, timed=False) is None


@pytest.fixture(scope="module")
def visits():
    older = ("Any voucher for the sauna?", "The sauna voucher is called MAPLE.", "And the gym?", "The gym code is OAK.")
    newer = ("Any voucher today?", "There is a voucher called BIRCH.")
    return buried(*older, timedelta(days=18), *newer, timedelta(days=1))


@pytest.mark.parametrize("question", ["What was the voucher yesterday?", "That voucher from last time"])
def test_a_range_rules_out_older_matches_and_the_trace_shows_it(visits, question):
    trace = ask(visits, question)
    assert "BIRCH" in block(trace)
    assert "MAPLE" not in block(trace)
    assert trace.retrieval.time_range.start.date().isoformat() == "2026-03-20"
    assert "time_range" in {miss.cut for miss in trace.retrieval.near_misses}
    assert "MAPLE" in block(ask(visits, question, time_ranges=False))


def test_last_time_is_the_last_time_that_the_subject_came_up(visits):
    assert "MAPLE" in block(ask(visits, "What was the sauna voucher last time?"))


def test_a_question_with_only_a_time_gets_what_was_said_then(visits):
    assert "BIRCH" in block(ask(visits, "What did we discuss yesterday?"))


def test_the_look_back_limit_cuts_old_hits_and_says_so(visits):
    assert "OAK" in block(ask(visits, "What was the gym code?"))
    trace = ask(visits, "What was the gym code?", lookback_days=7)
    assert "OAK" not in block(trace)
    assert "look-back limit of 7 days" in trace.retrieval.near_misses[0].reason
