from tests.support.forgetting import ORDER, balanced, forgetful, replayed, said, sliding, small_talk
from turnkeep.analysis.kept import facts_kept
from turnkeep.messages import Message


def kept(entries, settings, turn=-1):
    return facts_kept(replayed(entries, settings)[1], turn)


def test_the_facts_are_the_same_under_all_settings_and_only_what_is_held_differs():
    entries = [*said("Always answer in French."), *forgetful()]
    lost, held = kept(entries, sliding()), kept(entries, balanced(800))
    assert (lost.held, lost.total, held.held, held.total) == (0, 2, 2, 2)
    assert lost.lost == [item.fact for item in held.facts]
    assert all(item.section for item in held.facts)


def test_only_what_was_stated_by_then_counts():
    assert [kept(forgetful(), sliding(), turn).total for turn in (1, 2)] == [0, 1]
    assert kept([], sliding()).total == 0


def test_a_superseded_value_does_not_count():
    entries = [*said("The budget is $900."), *said("Correction: the budget is $750."), Message("user", "Go on.")]
    assert [item.fact.values for item in kept(entries, sliding()).facts] == [("$750",)]


def test_a_value_counts_in_other_words_but_not_inside_a_longer_one():
    def holds_order(question):
        return kept([*said(ORDER), *small_talk(30), Message("user", question)], sliding()).facts[0].held

    assert holds_order("Has zx-48213 shipped?")
    assert not holds_order("Has ZX-482139 shipped?")
