"""One log under one set of settings. Turns are worked out when first asked for, and follow the log as it grows."""

import threading
from collections.abc import Iterator, MutableMapping
from dataclasses import replace
from typing import NamedTuple

from turnkeep.engine import prefix
from turnkeep.engine.advance import advance
from turnkeep.engine.assemble import assemble
from turnkeep.engine.build import Plan, build
from turnkeep.engine.meter import Meter
from turnkeep.engine.moment import Moment
from turnkeep.engine.ports import Writer
from turnkeep.engine.search import Searcher
from turnkeep.engine.state import State
from turnkeep.engine.transcript import Transcript, TurnMark
from turnkeep.errors import BudgetError, InputError
from turnkeep.facts import Grade
from turnkeep.settings import Settings
from turnkeep.trace import Evicted, Restored, Switched, Trace, Turn


class Shared(NamedTuple):
    """What every replay of one log has in common."""

    transcript: Transcript
    searcher: Searcher
    answers: MutableMapping[str, str]
    lock: threading.RLock


class Departure(NamedTuple):
    turn: int
    event: Evicted


class Replay:
    """Turns are numbered from 1, and -1 is the last. Safe to share between threads."""

    def __init__(self, shared: Shared, settings: Settings, meter: Meter) -> None:
        self.settings, self.meter, self.transcript = settings, meter, shared.transcript
        self._shared = shared
        self._marks: list[TurnMark] = []
        self._states: list[State] = [State()]
        self._plans: dict[int, Plan] = {}
        self._traces: dict[int, Trace] = {}
        self._upcoming: tuple[State, State] | None = None

    def __len__(self) -> int:
        return len(self.transcript.turns)

    def __iter__(self) -> Iterator[Turn]:
        return (self.turn(number) for number in range(1, len(self) + 1))

    def trace(self, number: int) -> Trace:
        """A turn's trace, without rendering its request."""
        with self._shared.lock:
            number = self._reach(number)
            if number not in self._traces:
                self._traces[number] = self._related(self._plan(number))
            return self._traces[number]

    def traces(self) -> list[Trace]:
        with self._shared.lock:
            return [self.trace(number) for number in range(1, len(self) + 1)]

    def turn(self, number: int, writer: Writer | None = None) -> Turn:
        """A turn's request and trace. A `writer` makes the last turn live: it may then ask a model for a summary."""
        with self._shared.lock:
            if writer and len(self) > self.transcript.answered:
                self._rewind(len(self) - 1)
            number = self._reach(number, writer)
            trace, plan, slack = self.trace(number), self._plan(number), 0
            moment = self._moment(plan.state.upto)
            request, tokens = assemble(plan, moment)
            while tokens > trace.budget.limit:
                slack += tokens - trace.budget.limit
                plan = self._build(number, slack)
                trace, (request, tokens) = self._related(plan), assemble(plan, moment)
            if drift := tokens - trace.budget.total:
                used = {**trace.budget.used, "task": trace.budget.used["task"] + drift}
                trace = replace(trace, budget=replace(trace.budget, used=used))
            return Turn(request, trace)

    def ask(self, question: str) -> Turn:
        """The turn that a new user message would cause, one minute after the last message. The log is not changed."""
        with self._shared.lock, self.transcript.asking(question):
            return self.turn(-1)

    def resume_from(self, other: "Replay") -> None:
        """Start from the states of a replay whose settings differ only in what `build` reads."""
        self._marks, self._states = list(other._marks), list(other._states)

    def state(self, number: int) -> State:
        with self._shared.lock:
            return self._states[self._reach(number)]

    def upcoming(self) -> State:
        """The state after all of the log, with the commands that no turn has followed yet. Its events are theirs."""
        with self._shared.lock:
            last = self.state(-1) if len(self) else self._states[0]
            steps = len(self.transcript.steps)
            if last.steps == steps:
                return last
            if not (self._upcoming and self._upcoming[0] is last and self._upcoming[1].steps == steps):
                self._upcoming = last, advance(last, steps, self._moment(len(self.transcript.messages)))
            return self._upcoming[1]

    def classify(self, message: int) -> tuple[Grade, str]:
        """A message's class as it stands at the end of the log, and the cue that decided it."""
        with self._shared.lock:
            return self.upcoming().classify(message, self._moment(len(self.transcript.messages)))

    def departures(self, number: int) -> dict[int, Departure]:
        """When and why each message that a turn's window lacks went. System messages are in the system prompt."""
        with self._shared.lock:
            trace = self.trace(number)
            found: dict[int, Departure | None] = {}
            for turn in range(1, trace.turn + 1):
                for event in trace.events if turn == trace.turn else self._states[turn].events:
                    if isinstance(event, Evicted | Restored):
                        gone = Departure(turn, event) if isinstance(event, Evicted) else None
                        found.update(dict.fromkeys(event.messages, gone))
            shown = {slot.message for slot in trace.slots}
            return {id: gone for id, gone in found.items() if gone and id not in shown}

    def _moment(self, upto: int, writer: Writer | None = None) -> Moment:
        return Moment(self.transcript, self.settings, self.meter, upto, self._shared.answers, writer)

    def _reach(self, number: int, writer: Writer | None = None) -> int:
        """Advance to a turn, and return its number from 1."""
        marks = self.transcript.turns
        if not (1 <= number <= len(marks) or 1 <= -number <= len(marks)):
            raise InputError(f"There is no turn {number}: the log has {len(marks)} turns.")
        number = number if number > 0 else len(marks) + 1 + number
        if self._marks and self._marks[-1:] != marks[len(self._marks) - 1 : len(self._marks)]:
            self._rewind(len(self._marks) - 1)
        for mark in marks[len(self._marks) : number]:
            upto = next(step for step in self._steps_back(mark.stop) if isinstance(step, int)) + 1
            moment = self._moment(upto, writer if mark is marks[-1] else None)
            self._states.append(advance(self._states[-1], mark.stop, moment))
            self._marks.append(mark)
        return number

    def _steps_back(self, stop: int) -> Iterator[object]:
        return (self.transcript.steps[position] for position in range(stop - 1, -1, -1))

    def _rewind(self, turns: int) -> None:
        for number in range(turns + 1, len(self._marks) + 1):
            self._plans.pop(number, None)
            self._traces.pop(number, None)
        del self._marks[turns:], self._states[turns + 1 :]

    def _plan(self, number: int) -> Plan:
        if number not in self._plans:
            self._plans[number] = self._build(number)
        return self._plans[number]

    def _build(self, number: int, slack: int = 0) -> Plan:
        state, first = self._states[number], number
        while first > 1 and self._states[first - 1].task == state.task:
            first -= 1
        opens = first < number and self._marks[first - 1].cause == state.task
        opening = self._plan(first).trace if opens else None
        return build(number, state, self._moment(state.upto), self._shared.searcher, opening, slack)

    def _related(self, plan: Plan) -> Trace:
        """The plan's trace, with what depends on the turn before: the reused prefix and a change of mode."""
        trace = plan.trace
        if trace.turn == 1:
            return trace
        try:
            before = self._plan(trace.turn - 1)
        except BudgetError:
            return trace
        events = trace.events
        if (source := before.trace.mode) != trace.mode:
            trigger = "tool" if trace.mode == "tool" else "search"
            events += (Switched(trigger, source, trace.mode, trace.mode_reason, trace.version),)
        return replace(trace, events=events, prefix=prefix.reused(before, plan, self.settings))
