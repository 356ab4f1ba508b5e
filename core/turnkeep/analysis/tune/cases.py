"""What settings are scored against: sessions with their checks, and the part of those that a search may not see."""

import json
import random
from collections.abc import Sequence
from typing import Any, NamedTuple

from turnkeep.analysis.checks import Check, make_check, run_checks
from turnkeep.analysis.tracing.phrase import sentences
from turnkeep.engine import Engine
from turnkeep.errors import InputError
from turnkeep.messages import Message
from turnkeep.settings import Settings

FEWEST_TO_HOLD_OUT = 9
"""With fewer checks, a third of them says nothing about the rest."""
_SAMPLED_TURNS = 200


class Case(NamedTuple):
    engine: Engine
    checks: Sequence[Check]


class Score(NamedTuple):
    passed: int
    total: int
    tokens: float
    """The mean request, over the sessions' turns and the checks' questions."""

    @property
    def share(self) -> float:
        return self.passed / max(1, self.total)

    def __str__(self) -> str:
        return f"{self.passed:,} of {self.total:,} checks ({self.share:.0%}) at {self.tokens:,.0f} tokens a request"


def score(cases: Sequence[Case], settings: Settings) -> Score:
    """Raises BudgetError where the fixed parts do not fit. A long session's turns are sampled evenly."""
    passed, total, sizes = 0, 0, []
    for engine, checks in cases:
        run = engine.replay(settings, keep=False)
        sizes += [run.trace(n).budget.total for n in range(len(run), 0, -max(1, len(run) // _SAMPLED_TURNS))]
        outcomes = run_checks(engine, run, checks, explain=False)
        sizes += {outcome.check.ask: outcome.tokens for outcome in outcomes if outcome.check.ask}.values()
        passed, total = passed + sum(outcome.passed for outcome in outcomes), total + len(outcomes)
    return Score(passed, total, sum(sizes) / max(1, len(sizes)))


def split(cases: Sequence[Case], seed: int) -> tuple[list[Case], list[Case]]:
    """Set a third aside: of the sessions if there are three or more, else of the checks. Limits are always seen."""
    order = random.Random(seed)
    texts = [(n, check) for n, case in enumerate(cases) for check in case.checks if not check.is_limit]
    if len(texts) < FEWEST_TO_HOLD_OUT:
        return list(cases), []
    if len(cases) >= 3:
        aside = set(order.sample(range(len(cases)), len(cases) // 3))
        return [c for n, c in enumerate(cases) if n not in aside], [c for n, c in enumerate(cases) if n in aside]
    hidden = set(order.sample(texts, len(texts) // 3))
    seen, unseen = (
        [Case(c.engine, [check for check in c.checks if ((n, check) in hidden) == side]) for n, c in enumerate(cases)]
        for side in (False, True)
    )
    return [case for case in seen if case.checks], [case for case in unseen if case.checks]


def labelled_checks(data: bytes, messages: Sequence[Message], source: str) -> list[Check]:
    """The `questions` of a labelled log, if it has any. Each passes when every sentence of its evidence is sent."""
    try:
        document = json.loads(data)
    except (ValueError, RecursionError):
        return []
    questions = document.get("questions", []) if isinstance(document, dict) else []
    if not isinstance(questions, list):
        raise InputError(f"{source}: questions must be a list.")
    return [_labelled(item, messages, f"{source}, question {number}") for number, item in enumerate(questions, 1)]


def _labelled(item: Any, messages: Sequence[Message], place: str) -> Check:
    if not (isinstance(item, dict) and item.get("question") and isinstance(item.get("evidence"), list)):
        raise InputError(f'{place}: it needs "question", and "evidence" as a list of message indexes.')
    for index in item["evidence"]:
        if type(index) is not int or not 0 <= index < len(messages):
            raise InputError(f"{place}: evidence {index!r} is not an index from 0 to {len(messages) - 1}.")
    if not (evidence := [part for index in item["evidence"] for part in sentences(messages[index].full_text)]):
        raise InputError(f"{place}: its evidence has no text.")
    return make_check({"name": item["question"], "ask": item["question"], "holds": evidence}, place)
