"""What metrics and findings both need to know about a run. Each part is worked out once, when first used."""

from collections import Counter
from functools import cached_property
from typing import NamedTuple

from turnkeep.analysis.cost import Cost, cost
from turnkeep.analysis.health.recall import Recall, recall
from turnkeep.analysis.health.use import Use, chunk_numbers, uses
from turnkeep.analysis.recorded import RecordedRun
from turnkeep.analysis.run import Run
from turnkeep.engine import Replay
from turnkeep.engine.search.citations import Citations, check_citations
from turnkeep.entries import Setup
from turnkeep.messages import Json, Message
from turnkeep.trace import Trace


class Count(NamedTuple):
    """One turn's input, in tokens."""

    turn: int
    ours: int
    reported: int


class Noise(NamedTuple):
    """The tokens of one request that did no work."""

    bare: int
    unused: int
    tools: int


class Resent(NamedTuple):
    """A message's cost after the first request that held it."""

    message: int
    times: int
    tokens: int
    last_turn: int


class Survey:
    def __init__(self, run: Run, recorded: RecordedRun | None = None) -> None:
        self.run, self.settings, self.transcript = run, run.settings, run.transcript
        self.replayed = isinstance(run, Replay)
        self.recorded = run if isinstance(run, RecordedRun) else recorded
        self.traces = run.traces()
        self.messages = self.transcript.messages[: self.transcript.settled]

    @cached_property
    def cost(self) -> Cost:
        return cost(self.run)

    @cached_property
    def recall(self) -> Recall:
        return recall(self.run)

    @cached_property
    def answered(self) -> list[tuple[Trace, Message]]:
        """The turns that have their reply."""
        replies = {id - 1: message for id, message in enumerate(self.messages) if message.role == "assistant"}
        return [(trace, replies[trace.message]) for trace in self.traces if trace.message in replies]

    @cached_property
    def uses(self) -> list[Use]:
        return uses(self.answered, self.messages)

    @cached_property
    def citations(self) -> dict[int, Citations]:
        """By turn, for the replies in words to requests that had knowledge."""
        return {
            trace.turn: check_citations(reply.text, chunk_numbers(trace))
            for trace, reply in self.answered
            if trace.knowledge.lines and not reply.calls and (not trace.inferred or chunk_numbers(trace))
        }

    @cached_property
    def counts(self) -> list[Count]:
        """For the requests that were really sent, and whose provider reported its count."""
        if (recorded := self.recorded) is None:
            return []
        return [
            Count(trace.turn, recorded.trace(trace.turn).budget.total, reply.usage.prompt_tokens)
            for trace, reply in self.answered
            if reply.usage and reply.usage.prompt_tokens and recorded.recorded(trace.turn)
        ]

    @cached_property
    def latencies(self) -> dict[int, float]:
        """Seconds by turn: as measured or, in a log without any, from the message's time to its reply's."""
        measured = {trace.turn: reply.latency_seconds for trace, reply in self.answered}
        return {turn: seconds for turn, seconds in measured.items() if seconds is not None} or {
            trace.turn: (reply.time - asked).total_seconds()
            for trace, reply in self.answered
            if reply.time and (asked := self.messages[trace.message].time) and reply.time > asked
        }

    @cached_property
    def system_prompt(self) -> str:
        """The application's own, as it stands at the end, without the engine's instructions."""
        text = ""
        for step in self.transcript.steps[:]:
            if isinstance(step, Setup) and step.system is not None:
                text = step.system
            elif isinstance(step, int) and step < len(self.messages) and self.messages[step].role == "system":
                text += "" if (said := self.messages[step].text) in text else f"\n\n{said}"
        return text.strip()

    @cached_property
    def tools(self) -> list[Json]:
        """As the last request has them."""
        return list(self.run.turn(self.traces[-1].turn).request.get("tools") or ())

    @cached_property
    def idle_tools(self) -> list[Json]:
        called = {call.name for message in self.messages for call in message.calls}
        return [tool for tool in self.tools if "function" in tool and tool["function"]["name"] not in called]

    @cached_property
    def idle_tool_tokens(self) -> int:
        count = self.run.meter.tokenizer.count_tools
        return count(self.tools) - count([tool for tool in self.tools if tool not in self.idle_tools])

    @cached_property
    def noise(self) -> list[Noise]:
        """For each turn. One whose passages were not judged gets the unused share of those that were."""
        bare = {id for id, reading in enumerate(self.transcript.ledger.readings) if reading.bare}
        unused: Counter[int] = Counter()
        for use in self.uses:
            unused[use.turn] += 0 if use.used else use.hit.tokens
        share = unused.total() / max(1, sum(_fetched(self.traces[turn - 1]) for turn in unused))
        return [
            Noise(
                sum([slot.tokens for slot in trace.slots if slot.message in bare and slot.section == "recent"]),
                unused.get(trace.turn, int(share * _fetched(trace))),
                min(self.idle_tool_tokens, trace.budget.used["tools"]),
            )
            for trace in self.traces
        ]

    @cached_property
    def resent(self) -> list[Resent]:
        """The messages that were sent more than once, the dearest first."""
        sizes: dict[int, list[int]] = {}
        last: dict[int, int] = {}
        for trace in self.traces:
            for slot in trace.slots:
                sizes.setdefault(slot.message, []).append(slot.tokens)
                last[slot.message] = trace.turn
        again = [Resent(id, len(sent) - 1, sum(sent[1:]), last[id]) for id, sent in sizes.items() if sent[1:]]
        return sorted(again, key=lambda each: -each.tokens)


def _fetched(trace: Trace) -> int:
    return trace.budget.used["retrieved"] + trace.budget.used["knowledge"]
