"""Many ways to say the same thing, and things that only sound alike."""

import tomllib
from pathlib import Path

import pytest

from tests.support.small_talk import facts, read
from turnkeep.engine.reading.statements import BINDING, FIRM, STANDING

WORDINGS = tomllib.loads(Path(__file__).with_name("wordings.toml").read_text("utf-8"))


def each(name):
    return pytest.mark.parametrize("said", WORDINGS[name], ids=range(len(WORDINGS[name])))


@each("corrected_prices")
def test_a_correction_supersedes_the_quote_and_the_chain_has_the_qualifier(said):
    ledger = read(*said)
    quote = next(fact for fact in facts(ledger) if ledger.ending(fact, len(said))).sources[0]
    chain = ledger.chain(quote, len(said))
    assert chain.superseded_by >= len(said) - 2
    assert quote + 2 in chain.related or any(f.subject and not f.supersedes for f in ledger.stated(quote)[1:])


@each("passing_constraints")
def test_a_constraint_in_small_talk_is_kept(said):
    assert any(fact.priority >= FIRM or (fact.persistent and fact.priority) for fact in facts(read(said)))


@each("revoked_rules")
def test_a_rule_is_live_until_it_is_revoked(said):
    ledger = read(said[0], "Okay.", "What is a comet?", "A ball of ice.", said[1])
    rules = [fact for fact in ledger.stated(0) if fact.priority == STANDING]
    assert ledger.readings[0].grade == "A"
    assert all(rule in ledger.live(4) and rule not in ledger.live(5) for rule in rules)
    assert (ledger.withdrawn(0, 4), ledger.withdrawn(0, 5), ledger.withdrawn(1, 5)) == (False, True, True)


@each("rules_that_stand")
def test_everyday_uses_of_revoking_words_end_nothing(said):
    ledger = read(said[0], "Okay.", said[1])
    assert ledger.stated(0)[0].persistent
    assert ledger.ended_by(2) == ()


@each("two_things")
def test_values_of_two_things_do_not_supersede_each_other(said):
    found = facts(read(*said))
    assert sum(bool(fact.values) for fact in found) >= 2
    assert not any(fact.supersedes for fact in found)


@each("no_rule")
def test_quoted_supposed_and_one_off_words_make_no_rule(said):
    ledger = read(said)
    assert not any(fact.persistent for fact in facts(ledger))
    assert ledger.readings[0].command is None


@each("briefs")
def test_every_part_of_a_brief_in_two_turns_is_a_requirement(said):
    ledger = read(said[0], "Okay.", said[1])
    for id, text in ((0, said[0]), (2, said[1])):
        required = "".join(fact.text for fact in ledger.stated(id) if fact.priority == BINDING)
        assert len(required) > 0.6 * len(text)


@each("no_brief")
def test_a_story_or_a_row_of_names_is_no_brief(said):
    assert read(said).readings[0].grade != "A"
