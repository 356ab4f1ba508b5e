"""What can be wrong with a phrase even where the request holds it: it is stale, contradicted or buried."""

from turnkeep.analysis.kept import kept_in
from turnkeep.analysis.matching import fold, request_text
from turnkeep.analysis.run import Run
from turnkeep.analysis.tracing.copies import Copy
from turnkeep.analysis.tracing.phrase import Phrase, turn_of
from turnkeep.analysis.tracing.verdicts import Finding
from turnkeep.facts import Ending, Fact
from turnkeep.trace import Turn

_BURIED_TOKENS = 1000
_BURIED_SHARE = 0.2
"""A copy is buried with at least so many tokens, and this share of the request, on each side of it."""


def judge(turn: Turn, phrase: Phrase, copies: list[Copy], run: Run) -> Finding:
    """The verdict on a phrase that the request holds somewhere other than in the question."""
    number, where = turn.trace.turn, _listed(copies)
    if ending := staleness(phrase, run, turn.trace.message + 1):
        change = _change(ending, run)
        if ending.successor and kept_in(turn, [ending.successor]).held:
            return Finding("contradicted", number, f"It is in {where}, and so is a newer value. {change}")
        if any(slot.message == ending.message for slot in turn.trace.slots):
            return Finding("contradicted", number, f"It is in {where}, and so is the message that ends it. {change}")
        return Finding("superseded", number, f"It is in {where}, but is stale, and the change is not. {change}")
    if older := _older_beside(turn, phrase, run):
        return Finding("contradicted", number, f"It is in {where}, and so is an older value: “{older.text}”")
    if depth := _depth(turn, phrase):
        before, after = depth
        around = f"about {before:,} tokens come before it and {after:,} after"
        return Finding("buried", number, f"It is in {where}, but {around}. Models attend least to the middle.")
    return Finding("present", number, f"At turn {number} it is in {where}.")


def superseded(phrase: Phrase, run: Run, upto: int) -> Finding | None:
    ending = staleness(phrase, run, upto)
    return Finding("superseded", turn_of(ending.message, run), _change(ending, run)) if ending else None


def staleness(phrase: Phrase, run: Run, upto: int) -> Ending | None:
    """The latest change to what a phrase states, unless a live statement still has it."""
    ledger = run.transcript.ledger
    endings = [(fact, ledger.ending(fact, upto)) for fact in _stating(phrase, run, upto)]
    changes = [ending for _, ending in endings if ending and ending.how in ("superseded", "revoked")]
    ended_by = {ending.message for ending in changes}
    if not changes or any(ending is None and ended_by.isdisjoint(fact.sources) for fact, ending in endings):
        return None
    latest = changes[-1]
    while latest.successor and (later := ledger.ending(latest.successor, upto)):
        latest = later
    return None if latest.successor and _same_value(phrase, latest.successor) else latest


def _stating(phrase: Phrase, run: Run, upto: int) -> list[Fact]:
    """The statements that the phrase gives a value of or, where they have none, is part of."""
    stated = (fact for id in sorted(phrase.messages) if id < upto for fact in run.transcript.ledger.stated(id))
    return [
        fact
        for fact in stated
        if (phrase.within(fact.text) or fold(fact.text) in phrase.folded)
        and (not fact.values or any(phrase.within(value) or fold(value) in phrase.folded for value in fact.values))
    ]


def _same_value(phrase: Phrase, fact: Fact) -> bool:
    """A later statement can repeat the phrase among its own values, as an order's number beside a new price."""
    return any(phrase.within(value) for value in fact.values)


def _older_beside(turn: Turn, phrase: Phrase, run: Run) -> Fact | None:
    """An older value that the request holds with no mark on it. A retrieved one is marked as superseded."""
    ledger, upto = run.transcript.ledger, turn.trace.message + 1
    for fact in _stating(phrase, run, upto):
        related = ledger.chain(fact.sources[0], upto).related if fact.supersedes else ()
        older = [old for id in related for old in ledger.stated(id) if old.id in fact.supersedes]
        for item in kept_in(turn, [old for old in older if not phrase.within(old.text)]).facts:
            if item.section and (item.section != "retrieved" or turn.trace.inferred):
                return item.fact
    return None


def _change(ending: Ending, run: Run) -> str:
    turn = turn_of(ending.message, run)
    if ending.successor:
        return f"It was replaced at turn {turn}: “{ending.successor.text}”"
    return f"It was {ending.how} at turn {turn}, by message #{ending.message}."


def _depth(turn: Turn, phrase: Phrase) -> tuple[int, int] | None:
    """The tokens before its first copy and after its last, estimated from characters, if both are many."""
    text, total = request_text(turn.request), turn.trace.budget.total
    sides = text.find(phrase.folded), len(text) - text.rfind(phrase.folded) - len(phrase.folded)
    before, after = (int(round(total * side / len(text), -1)) for side in sides)
    return (before, after) if min(before, after) >= max(_BURIED_TOKENS, total * _BURIED_SHARE) else None


def _listed(copies: list[Copy]) -> str:
    """One copy for each section, the newest."""
    names = [str(copy) for copy in {copy.section: copy for copy in copies}.values()]
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))
