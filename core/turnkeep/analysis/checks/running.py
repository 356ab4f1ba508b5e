"""Running checks against a run. Each turn and each question is built once, however many checks look at it."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import nullcontext
from functools import cache
from typing import NamedTuple

from turnkeep.analysis.checks.check import Check
from turnkeep.analysis.cost import Cost, cost, money
from turnkeep.analysis.matching import fold, request_text
from turnkeep.analysis.run import Run
from turnkeep.analysis.tracing import Verdict, judge
from turnkeep.analysis.tracing.copies import beyond_question, copies_in
from turnkeep.analysis.tracing.phrase import Phrase
from turnkeep.engine import Engine, Replay
from turnkeep.errors import BudgetError
from turnkeep.trace import Turn


class Outcome(NamedTuple):
    check: Check
    passed: bool
    detail: str = ""
    """Which copy matched, or why the check failed."""
    verdict: Verdict | None = None
    """On the first text that failed."""
    tokens: int = 0
    """The request that was checked, if there was one."""
    skipped: bool = False
    """It asks a new question, which a recording cannot answer. It has neither passed nor failed."""

    @property
    def failed(self) -> bool:
        return not (self.passed or self.skipped)


class _Result(NamedTuple):
    passed: bool
    detail: str = ""
    verdict: Verdict | None = None


def run_checks(engine: Engine, run: Run, checks: Sequence[Check], *, explain: bool = True) -> list[Outcome]:
    """One outcome for each check. Without `explain`, texts are only matched, which is faster."""
    groups: dict[tuple[int | None, str | None], list[Check]] = {}
    for check in dict.fromkeys(checks):
        groups.setdefault((check.turn, check.ask), []).append(check)
    totals = cache(lambda: cost(run))
    found: dict[Check, Outcome] = {}
    with engine.lock:
        for (turn, question), group in groups.items():
            try:
                outcomes = _run_group(engine, run, turn, question, group, totals, explain)
            except BudgetError as error:
                outcomes = [Outcome(check, False, str(error)) for check in group]
            found.update(zip(group, outcomes, strict=True))
    return [found[check] for check in checks]


def _run_group(
    engine: Engine,
    run: Run,
    number: int | None,
    question: str | None,
    checks: list[Check],
    totals: Callable[[], Cost],
    explain: bool,
) -> list[Outcome]:
    if question and not isinstance(run, Replay):
        return [Outcome(check, False, "A recording cannot be asked a new question.", skipped=True) for check in checks]
    if not question and (number or 1) > len(run):
        return [Outcome(check, False, f"There is no turn {number or 1}: the log has {len(run)}.") for check in checks]
    with engine.asking(question) if question else nullcontext():
        turn = run.turn(number or -1)
        text = request_text(turn.request)
        texts = [list(_texts(check, engine, run, turn, text, explain)) for check in checks]
    outcomes = []
    for check, results in zip(checks, texts, strict=True):
        results += _limits(check, turn, totals)
        failures = [result for result in results if not result.passed]
        detail = " ".join(dict.fromkeys(result.detail for result in failures or results)).strip()
        verdict = next((result.verdict for result in failures if result.verdict), None)
        outcomes.append(Outcome(check, not failures, detail, verdict, turn.trace.budget.total))
    return outcomes


def _texts(check: Check, engine: Engine, run: Run, turn: Turn, folded: str, explain: bool) -> Iterator[_Result]:
    for wanted, texts in ((True, check.holds), (False, check.lacks)):
        for text in texts:
            if not (explain or check.beyond_question):
                yield _Result((fold(text) in folded) == wanted)
                continue
            phrase = Phrase.find(text, run.transcript)
            copies = copies_in(turn, phrase, run)
            passed = (beyond_question(copies) if check.beyond_question else bool(copies)) == wanted
            if not explain:
                yield _Result(passed)
            elif passed and not wanted:
                yield _Result(passed, f"“{text}” is not in turn {turn.trace.turn}.")
            else:
                finding = judge(engine, run, turn, phrase, copies)[0]
                which = f"“{text}”: " if len(check.holds + check.lacks) > 1 else ""
                yield _Result(passed, which + finding.sentence, finding.verdict)


def _limits(check: Check, turn: Turn, totals: Callable[[], Cost]) -> Iterator[_Result]:
    if check.max_tokens is not None:
        number, tokens = turn.trace.turn, turn.trace.budget.total
        if not (check.turn or check.ask):
            number, tokens, *_ = max(totals().turns, key=lambda each: each.tokens)
        yield _Result(tokens <= check.max_tokens, f"Turn {number} sends {tokens:,} tokens.")
    if check.max_cost is not None:
        yield _Result(totals().dollars <= check.max_cost, f"The session costs {money(totals().dollars)}.")
    if check.min_reuse is not None:
        breaks = "".join(f" Most is lost to {worst.cause}." for worst in totals().breaks[:1])
        yield _Result(totals().reuse >= check.min_reuse, f"{totals().reuse:.1%} is reused.{breaks}")
