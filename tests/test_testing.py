import pytest

from tests.support.forgetting import ASKING, balanced, forgetful, sliding, write_log
from turnkeep import Session
from turnkeep.analysis.checks import Check, checks_toml
from turnkeep.entries import Conversation
from turnkeep.testing import assert_checks, assert_holds


def test_a_failed_assertion_gives_the_verdict_and_the_fix(tmp_path):
    log = write_log(tmp_path / "log.json", forgetful())
    assert_holds(log, "ZX-48213", turn=3, settings=sliding())
    assert_holds(log, "ZX-48213", ask=ASKING, settings=balanced())
    with pytest.raises(AssertionError, match=r"evicted: It left the window at turn \d+.*\n.*Turn \w+ on"):
        assert_holds(log, "ZX-48213", ask=ASKING, settings=sliding())


def test_given_settings_and_then_a_sessions_outrank_those_of_the_file(tmp_path):
    log, checks = write_log(tmp_path / "log.json", forgetful()), tmp_path / "checks.toml"
    checks.write_text(checks_toml([Check(holds="ZX-48213")], balanced()), "utf-8")
    assert_checks(log, checks)
    session = Session.from_conversation(Conversation(tuple(forgetful())), sliding(), store=False)
    for arguments in ((log, checks, sliding()), (session, checks)):
        with pytest.raises(AssertionError, match="1 of 1 checks failed"):
            assert_checks(*arguments)
