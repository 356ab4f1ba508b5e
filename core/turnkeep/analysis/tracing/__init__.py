"""Tracing a fact: where a phrase was on each turn, why it is not in a request, and what brings it back."""

from dataclasses import dataclass

from turnkeep.analysis.run import Run
from turnkeep.analysis.tracing import held, lost
from turnkeep.analysis.tracing.absence import earlier_mentions, examine
from turnkeep.analysis.tracing.copies import Copy, Stretch, beyond_question, copies_in, timeline
from turnkeep.analysis.tracing.fix import LARGEST_WINDOW, Fix, find_fix
from turnkeep.analysis.tracing.phrase import Mention, Phrase, turn_of
from turnkeep.analysis.tracing.verdicts import HEADLINES, Finding, Verdict
from turnkeep.engine import Engine
from turnkeep.errors import InputError
from turnkeep.messages import Json
from turnkeep.settings import Settings
from turnkeep.trace import Turn

__all__ = ["HEADLINES", "Copy", "Finding", "Fix", "Mention", "Story", "Stretch", "Verdict", "why"]

_CLOSEST = 5


@dataclass(frozen=True, slots=True)
class Story:
    """What happened to a phrase, as seen from one turn."""

    phrase: str
    turn: int
    verdict: Verdict
    reason: str
    """The turn, the rule and its numbers."""
    findings: tuple[Finding, ...]
    """Every step by which it was lost, in order."""
    mentions: tuple[Mention, ...]
    copies: tuple[Copy, ...]
    """In that turn's request."""
    timeline: tuple[Stretch, ...]
    missing: bool
    """It had been said, and the request lacks it or has it only because the question repeats it."""
    closest: tuple[int, ...]
    """For a phrase that was never said, the messages most like it."""
    fix: Fix | None

    @property
    def in_prompt(self) -> bool:
        return bool(self.copies)

    @property
    def headline(self) -> str:
        return HEADLINES[self.verdict]

    @property
    def left_at(self) -> int | None:
        """The turn on which the present absence began."""
        now = (stretch for stretch in self.timeline if stretch.first <= self.turn <= stretch.last)
        return next((stretch.first for stretch in now if self.missing and not self.in_prompt), None)

    @property
    def advice(self) -> str:
        """The fix and its effect, or that nothing helps. Empty when nothing is missing."""
        if self.fix:
            stale = "It is out of date, so its absence may be right. " * (self.verdict == "superseded")
            return f"{stale}{self.fix.action} {self.fix.effect}"
        tried = f"No setting that was tried brings it back, nor does a window of up to {LARGEST_WINDOW:,} tokens."
        return tried if self.missing else ""

    def to_json(self) -> Json:
        return {
            "in_prompt": self.in_prompt,
            "verdict": self.verdict,
            "said_at": [mention.turn for mention in self.mentions],
            "left_at": self.left_at,
            "fix": self.fix.changes if self.fix and not self.in_prompt else None,
        }


def why(
    engine: Engine, run: Run, text: str, turn: int = -1, *, settings: Settings | None = None, fix: bool = True
) -> Story:
    """Trace `text` through a run of the engine's log. A fix changes `settings`, which default to the run's own."""
    with engine.lock:
        phrase = Phrase.find(text, run.transcript)
        if not len(run):
            raise InputError("The log has no turns: it needs a user message.")
        built = run.turn(turn)
        copies, stretches = copies_in(built, phrase, run), timeline(run, phrase)
        missing = not beyond_question(copies) and bool(earlier_mentions(phrase, built.trace))
        verdict, findings = judge(engine, run, built, phrase, copies)
        settings = settings or run.settings
        return Story(
            phrase=phrase.text,
            turn=built.trace.turn,
            verdict=verdict.verdict,
            reason=verdict.sentence,
            findings=tuple(findings),
            mentions=tuple(Mention(id, turn_of(id, run)) for id in sorted(phrase.messages)),
            copies=tuple(copies),
            timeline=tuple(stretches),
            missing=missing,
            closest=_closest(engine, settings, text) if verdict.verdict == "never_said" else (),
            fix=find_fix(engine, settings, phrase, built) if fix and missing else None,
        )


def judge(engine: Engine, run: Run, turn: Turn, phrase: Phrase, copies: list[Copy]) -> tuple[Finding, list[Finding]]:
    """The verdict at one turn, and the findings behind it."""
    trace, number = turn.trace, turn.trace.turn
    if beyond_question(copies):
        return held.judge(turn, phrase, copies, run), []
    if not earlier_mentions(phrase, trace):
        return _unsaid(phrase, number, bool(copies), run), []
    verdict, findings = lost.explain(examine(engine, run, trace, phrase), run, phrase)
    if stale := held.superseded(phrase, run, trace.message + 1):
        verdict, findings = stale, sorted([*findings, stale], key=lambda finding: finding.turn)
    if copies:
        sentence = f"The question of turn {number} has these words, but what was said earlier is not in the request."
        verdict = Finding("only_in_question", number, f"{sentence} {verdict.sentence}")
    return verdict, findings


def _unsaid(phrase: Phrase, turn: int, in_question: bool, run: Run) -> Finding:
    if in_question:
        return Finding("only_in_question", turn, f"It is in the question of turn {turn}, and nobody said it earlier.")
    if phrase.messages:
        first = turn_of(min(phrase.messages), run)
        when = "in the last reply, which no turn has followed" if first > len(run) else f"at turn {first}"
        return Finding("not_yet_said", turn, f"This is turn {turn}, and it is first said {when}.")
    return Finding("never_said", turn, f"None of the {len(run.transcript.messages):,} messages has these words.")


def _closest(engine: Engine, settings: Settings, text: str) -> tuple[int, ...]:
    return tuple(hit.source for hit in engine.searcher.closest(text, settings, _CLOSEST))
