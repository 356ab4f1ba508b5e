"""Recall rate: of the rules and key values stated so far, the share that reach the request when asked for."""

from dataclasses import replace
from typing import NamedTuple

from turnkeep.analysis.checks.suggest import question_for
from turnkeep.analysis.health.use import evenly
from turnkeep.analysis.kept import kept_in
from turnkeep.analysis.matching import fold
from turnkeep.analysis.run import Run
from turnkeep.engine import Replay
from turnkeep.facts import Fact
from turnkeep.messages import content_text
from turnkeep.trace import Turn

MOST_PROBES = 30


class Probe(NamedTuple):
    fact: Fact
    question: str
    """Empty on recorded turns, where nothing can be asked."""
    reached: bool

    def answered_by(self, reply: str) -> bool:
        """Whether a reply has one of the fact's values that the question does not give away."""
        return any(fold(value) in fold(reply) and fold(value) not in fold(self.question) for value in self.fact.values)


class Recall(NamedTuple):
    probes: list[Probe]
    stated: int
    """How many facts are live. The probes are a sample of them."""
    keyword_only: bool = False
    """The embedder was not ready."""

    @property
    def missed(self) -> list[Probe]:
        return [probe for probe in self.probes if not probe.reached]

    @property
    def rate(self) -> float | None:
        return 1 - len(self.missed) / len(self.probes) if self.probes else None


def recall(run: Run) -> Recall:
    ledger = run.transcript.ledger
    if not isinstance(run, Replay):
        last = run.turn(-1)
        kept = kept_in(last, ledger.live(last.trace.message + 1))
        return Recall([Probe(item.fact, "", item.held) for item in evenly(kept.facts, MOST_PROBES)], kept.total)
    live = ledger.live(run.transcript.settled)
    probes, keyword_only = [], False
    for fact in evenly(live, MOST_PROBES):
        turn = run.ask(question := _question(fact))
        probes.append(Probe(fact, question, bool(kept_in(_without(question, turn), [fact]).held)))
        keyword_only |= turn.trace.retrieval.keyword_only
    return Recall(probes, len(live), keyword_only)


def _question(fact: Fact) -> str:
    """A rule has no value to leave out of its question, so the second half of its words stands for one."""
    middle = len(fact.text) // 2
    hidden = fact.values or (fact.text[max(fact.text.find(" ", middle) + 1, middle) :],)
    return question_for(replace(fact, values=hidden)) or "What did we say?"


def _without(question: str, turn: Turn) -> Turn:
    """The request less the question, whose own words must not count as recalled."""
    *earlier, task = turn.request["messages"]
    messages = [*earlier, {**task, "content": content_text(task).removesuffix(question)}]
    return replace(turn, request={**turn.request, "messages": messages})
