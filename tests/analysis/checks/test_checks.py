import pytest

from tests.support.forgetting import ASKING, ORDER, balanced, forgetful, replayed, said, sliding, small_talk
from turnkeep.analysis.checks import Check, check_for, run_checks, suggest_checks
from turnkeep.analysis.cost import cost
from turnkeep.analysis.recorded import recorded_run
from turnkeep.analysis.tracing import why
from turnkeep.engine import Engine
from turnkeep.entries import Recorded
from turnkeep.messages import Message


def outcome(check, settings=None, entries=None):
    engine, run = replayed(entries or forgetful(), settings or sliding())
    explained, quick = (run_checks(engine, run, [check], explain=explain)[0] for explain in (True, False))
    assert explained.passed == quick.passed
    return explained


@pytest.mark.parametrize(
    ("values", "passed", "verdict", "detail"),
    [
        ({"turn": 3, "holds": "zx-48213"}, True, None, "the window (message #2)"),
        ({"holds": "ZX-48213"}, False, "evicted", "left the window at turn"),
        ({"lacks": "ZX-48213"}, True, None, "is not in turn 33"),
        ({"turn": 3, "lacks": "ZX-48213"}, False, "present", "the window"),
        ({"turn": 3, "holds": ["ZX-48213", "unicorn"]}, False, "never_said", "“unicorn”"),
        ({"ask": "Has ZX-48213 shipped?", "holds": "ZX-48213"}, True, None, "what was said earlier is not"),
        ({"ask": "Has ZX-48213 shipped?", "holds": "ZX-48213", "beyond_question": True}, False, "only_in_question", ""),
        ({"turn": 99, "holds": "x"}, False, None, "no turn 99"),
    ],
)
def test_a_check_says_which_copy_matched_or_gives_the_verdict(values, passed, verdict, detail):
    found = outcome(Check(**values))
    assert (found.passed, found.verdict) == (passed, verdict)
    assert detail in found.detail


def test_each_question_is_asked_on_its_own():
    engine, run = replayed([*said(ORDER), *small_talk(30)], sliding(retrieval=True))
    checks = [Check(ask=question, holds="ZX-48213") for question in (ASKING, "Any news?", "And my order number?")]
    assert [each.passed for each in run_checks(engine, run, checks)] == [True, False, True]


def test_limits_pass_at_the_measured_value_and_fail_past_it():
    measured = cost(replayed(forgetful(), sliding())[1])
    for key, value, past in (
        ("max_tokens", measured.peak, -1),
        ("max_cost", measured.dollars, -1e-6),
        ("min_reuse", measured.reuse, 0.01),
    ):
        assert [outcome(Check(**{key: value + step})).passed for step in (0, past)] == [True, False]
    assert outcome(Check(turn=1, max_tokens=30)).passed


def test_settings_that_do_not_fit_fail_the_check_with_the_cause():
    found = outcome(Check(holds="x"), sliding(100), [Message("system", "word " * 200), *forgetful()])
    assert found.failed and "too large" in found.detail


def test_a_recording_is_checked_as_sent_and_cannot_be_asked():
    sent = Recorded({"messages": [{"role": "user", "content": "Injected by the app. Hello."}]}, "proxy")
    engine = Engine([Message("user", "Hello."), sent])
    held, asked = run_checks(engine, recorded_run(engine), [Check(holds="injected by"), Check(ask="Q?", holds="x")])
    assert (held.passed, asked.skipped, asked.failed) == (True, True, False)


@pytest.mark.parametrize("question", [ASKING, "Has ZX-48213 shipped?"])
def test_a_check_from_a_traced_fact_fails_before_its_fix_and_passes_after(question):
    entries = forgetful(question=question)
    story = why(*replayed(entries, sliding()), "ZX-48213")
    check = check_for(story)
    assert [outcome(check, settings, entries).passed for settings in (sliding(), story.fix.settings)] == [False, True]


@pytest.mark.parametrize(
    ("rule", "fact", "value"),
    [("Always answer in French.", ORDER, "ZX-48213"), ("以后请一直用中文回答。", "会议室的预算是3.2万元。", "3.2万元")],
)
def test_suggested_checks_cover_rules_and_values_and_tell_settings_apart(rule, fact, value):
    engine, run = replayed([*said(rule), *said(fact), *small_talk(30)], sliding())
    checks = suggest_checks(run)
    assert [(bool(check.ask), check.holds) for check in checks] == [(False, (rule,)), (True, (value,))]
    assert not any(each.passed for each in run_checks(engine, run, checks))
    assert all(each.passed for each in run_checks(engine, engine.replay(balanced(800)), checks))


def test_a_revoked_rule_is_suggested_as_one_that_must_be_gone():
    entries = [*said("Always answer in French."), *said("You no longer need to answer in French."), *small_talk(30)]
    assert Check(turn=32, lacks="Always answer in French.") in suggest_checks(replayed(entries, sliding())[1])
