from datetime import UTC, datetime, timedelta

import pytest

from tests.support.health import recorded, replayed, said, small_talk
from turnkeep.analysis.health import examine
from turnkeep.analysis.health.recall import MOST_PROBES
from turnkeep.entries import Document, Setup
from turnkeep.messages import Message, Usage

FACTS = said("My order number is ZX-40417.", "Thank you.", "退款金额是238元。", "好的。")
GUIDE = Setup(
    documents=(
        Document("ferns.md", "A fern is a plant that wants shade, damp soil and rainwater."),
        Document("cacti.md", "A cactus is a plant that wants full sun and gritty compost."),
    )
)


def metric(run, code):
    return examine(run).metrics[code]


def test_every_metric_has_a_method_and_says_why_it_has_no_value():
    metrics = examine(replayed([Message("user", "Hello")])).metrics
    assert all(len(each.method) > 50 and each.note for each in metrics.values())
    unmeasured = {code for code, each in metrics.items() if each.value is None}
    assert unmeasured == {"cache_reuse", "latency", "recall", "unused", "citations", "count_gap"}


def test_sending_everything_saves_nothing_and_a_small_window_saves_much():
    talk = small_talk(60)
    whole, small = examine(replayed(talk, "full-history")), examine(replayed(talk, "sliding-window", window=400))
    assert (whole.metrics["saved_tokens"].value, whole.metrics["saved_cost"].value) == (0, pytest.approx(0))
    assert small.metrics["saved_tokens"].value > 0.6
    assert whole.metrics["cache_reuse"].value > 0.9 > small.metrics["cache_reuse"].value


def test_recall_counts_the_facts_that_come_when_asked_for_and_leaves_the_log_alone():
    talk = [*FACTS, *small_talk(30)]
    sliding = replayed(talk, "sliding-window", window=600)
    searching = replayed(talk, "sliding-window", window=600, retrieval=True)
    assert (metric(sliding, "recall").value, metric(searching, "recall").value) == (0, 1)
    assert metric(searching, "recall").note == "2 of 2 facts"
    assert len(searching.transcript.messages) == len(talk)


def test_recall_on_recorded_turns_is_what_the_last_request_held():
    talk = [*FACTS, *small_talk(3)]
    assert metric(recorded(talk, lambda history: history[-7:]), "recall").value == 0.5


def test_recall_samples_a_long_session():
    talk = [m for n in range(50) for m in said(f"Parcel PK-{7000 + n} weighs {n + 11} kg.", "Noted.")]
    recall = examine(replayed(talk)).survey.recall
    assert len(recall.probes) == MOST_PROBES < recall.stated


def test_an_answer_is_right_when_it_has_the_value():
    probe = examine(replayed(FACTS)).survey.recall.probes[0]
    assert probe.answered_by("It is zx-40417.")
    assert not probe.answered_by("I do not know your order number.")


def test_corrections_are_counted_in_both_languages():
    talk = said(
        "Hi", "Your room is blue.", "No, that's wrong.", "It is red.", "不对，你说错了。", "Green.", "Fine", "Bye"
    )
    assert metric(replayed(talk), "corrections").note == "2 of 4 user messages"


@pytest.mark.parametrize(
    ("reply", "unused"),
    [("See [1].", 0.5), ("Give it shade and damp soil.", 0.5), ("See [1] and [2].", 0), ("I cannot say.", 1)],
)
def test_a_chunk_is_used_when_the_reply_cites_or_repeats_it(reply, unused):
    health = examine(replayed([GUIDE, *said("What does a plant want?", reply)], knowledge_threshold=0))
    assert health.metrics["unused"].value == unused
    assert (health.metrics["effective"].value < 1) == (unused > 0)


def test_citations_are_checked_against_the_chunks_that_were_sent():
    assert metric(replayed([GUIDE, *said("Does a fern want shade?", "Yes [1][7].")]), "citations").value == 0.5


def test_citations_on_recorded_turns_use_the_applications_own_numbers():
    reference = Message("system", "Reference documents:\n[14] A fern wants shade, damp soil and rainwater.")
    run = recorded(said("Ferns?", "Shade [14], and wind [1]."), lambda history: [reference, *history])
    assert examine(run).survey.citations[1].unknown == (1,)


def test_bare_acknowledgements_are_noise():
    talk = [*small_talk(1), *said("ok", "Sure.") * 6, *small_talk(1)]
    assert metric(replayed(talk, "full-history"), "effective").value < 0.8


def test_the_dearest_message_is_the_large_one_that_stayed():
    talk = [*small_talk(2), *said("Read this. " + "The tide turns slowly. " * 50, "Done."), *small_talk(5)]
    run = replayed(talk, "full-history")
    dearest = examine(run).survey.resent[0]
    assert (dearest.message, dearest.times, dearest.tokens) == (4, 5, 5 * run.trace(-1).slots[4].tokens)


def test_latency_is_as_measured_or_else_from_timestamps():
    assert metric(replayed(small_talk(3, latency_seconds=1.5)), "latency").shown == "1.5 s"
    asked = datetime(2026, 3, 1, tzinfo=UTC)
    timed = [Message("user", "Hi", time=asked), Message("assistant", "Hello", time=asked + timedelta(seconds=4))]
    assert metric(replayed(timed), "latency").value == 4


def test_reported_tokens_are_set_against_what_was_sent_or_what_the_log_holds():
    talk = said("Hi", "Hello", usage=Usage(5008))
    assert metric(recorded(talk), "count_gap").note == "5,000 a turn more than we count"
    assert metric(replayed(talk), "count_gap").note == "5,000 a turn more than the log holds"
