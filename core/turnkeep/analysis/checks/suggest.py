"""Checks that a session suggests: one from a traced fact, and one for each of its rules and key values."""

import re
from functools import reduce

from turnkeep.analysis.checks.check import Check
from turnkeep.analysis.matching import fold
from turnkeep.analysis.run import Run
from turnkeep.analysis.tracing import Story
from turnkeep.analysis.tracing.phrase import turn_of
from turnkeep.facts import Fact

_CHINESE = re.compile(r"[\u4e00-\u9fff]")


def check_for(story: Story, question: str | None = None) -> Check:
    """The check that keeps a traced phrase in its turn. If the question has the phrase, that copy does not count."""
    echoed = any(copy.section == "task" for copy in story.copies)
    earlier = any(mention.turn < story.turn for mention in story.mentions)
    turn = None if question else story.turn
    return Check(turn=turn, ask=question, holds=(story.phrase,), beyond_question=echoed and earlier)


def suggest_checks(run: Run) -> list[Check]:
    """A rule must be in the last turn, and a revoked one must not. A key value must come when it is asked for."""
    if not len(run):
        return []
    transcript, last = run.transcript, len(run)
    upto = transcript.turns[-1].cause + 1
    live = [fact for fact in transcript.ledger.live(upto) if turn_of(fact.sources[0], run) < last]
    checks = [Check(turn=last, holds=(fact.text,)) for fact in live if fact.field != "key_data"]
    for fact in (fact for id in range(upto) for fact in transcript.ledger.stated(id) if fact.persistent):
        if (ending := transcript.ledger.ending(fact, upto)) and ending.how == "revoked":
            checks.append(Check(turn=last, lacks=(fact.text,)))
    checks += filter(None, (_asking_for(fact) for fact in live if fact.field == "key_data"))
    return list(dict.fromkeys(checks))


def question_for(fact: Fact) -> str | None:
    """A question, in a fact's language, about what its values refer to: its subject, or else its other words."""
    about = fact.subject or reduce(lambda text, value: text.replace(value, "…"), fact.values, fact.text).strip("。. ")
    if not (fact.values and re.search(r"\w", about)):
        return None
    return f"关于“{about}”，之前是怎么说的？" if _CHINESE.search(fact.text) else f"What did we say about “{about}”?"


def _asking_for(fact: Fact) -> Check | None:
    """Only values that would not turn up by chance make a check: not "Monday", and not "5"."""
    question = question_for(fact)
    distinct = (value for value in fact.values if len(value) > 2 and any(c.isnumeric() or c == "@" for c in value))
    values = tuple(value for value in distinct if fold(value) not in fold(question or ""))
    return Check(ask=question, holds=values) if question and values else None
