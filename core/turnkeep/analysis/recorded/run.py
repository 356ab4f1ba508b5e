"""A log's turns as they happened. A recorded request is given as it was sent, and is never rendered again."""

import copy
import weakref
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from turnkeep.analysis.recorded.calls import Attempt, CallIndex, Calls
from turnkeep.analysis.recorded.infer import Inference
from turnkeep.analysis.recorded.layout import Layout, Reader
from turnkeep.engine import Departure, Engine, Replay
from turnkeep.engine.meter import Meter
from turnkeep.errors import BudgetError, InputError
from turnkeep.settings import Settings
from turnkeep.trace import Evicted, Notice, Restored, Trace, Turn

_NOT_RECORDED = Notice("not_recorded", "No request was recorded for this turn. This is what Turnkeep would have sent.")
_DIFFERS = Notice(
    "replay_differs",
    "Turnkeep built this request, but builds another from the same log now. Its reasons are inferred.",
)


class Origin(NamedTuple):
    """Where a turn's request comes from."""

    recorded: bool
    """False where the log has no request, so that the turn is a replay under the settings logged then."""
    source: str
    """Who built it: "turnkeep", "proxy", "client" or a log format. Empty for a replay."""
    attempts: int
    """Requests sent for the turn. The run gives the last."""
    failures: tuple[str, ...]
    """The cause of each attempt that got no reply."""
    inferred: bool
    """Its trace is worked out from the request, and is not the engine's own account."""


class _Traced(NamedTuple):
    trace: Trace
    settings: Settings | None
    """Those of the replay that the trace came from, if it did."""
    key: tuple[object, ...]
    """What it was made from. An unanswered turn can still change."""
    pending: "weakref.ref[Replay] | None"
    """The replay, if that was waiting for the embedder, and so will be replaced."""


def recorded_run(engine: Engine) -> "RecordedRun | None":
    """None if the log has no recorded request. An engine has one run, which follows its log as that grows."""
    with engine.lock:
        # It is kept on the engine, because it refers to it: in a weak dictionary neither would ever be freed.
        if (run := vars(engine).get(__name__)) is None:
            run = vars(engine)[__name__] = RecordedRun(engine)
        return run if run._calls().any_recorded else None


class RecordedRun:
    """A session may be partly imported and partly live, so ask `origin` whether a given turn is recorded."""

    def __init__(self, engine: Engine) -> None:
        self._engine, self.transcript = engine, engine.transcript
        self._index = CallIndex()
        self._reader = Reader(engine.entries, engine.transcript)
        self._known: dict[int, _Traced] = {}
        self._latest: tuple[Attempt, Meter, Layout] | None = None

    @property
    def settings(self) -> Settings:
        """Those logged last."""
        return self._calls().settings

    @property
    def meter(self) -> Meter:
        return self._engine.meter(self.settings.tokenizer)

    def __len__(self) -> int:
        return len(self.transcript.turns)

    def __iter__(self) -> Iterator[Turn]:
        return (self.turn(number) for number in range(1, len(self) + 1))

    def recorded(self, number: int) -> bool:
        """Whether a turn's request was really sent. It is quicker than `origin`."""
        with self._engine.lock:
            return self._find(number)[2] is not None

    def origin(self, number: int) -> Origin:
        with self._engine.lock:
            number, calls, sent = self._find(number)
            source, inferred = (sent.recorded.source, self.trace(number).inferred) if sent else ("", False)
            return Origin(sent is not None, source, len(calls.attempts), tuple(calls.failures), inferred)

    def trace(self, number: int) -> Trace:
        with self._engine.lock:
            return self._traced(number).trace

    def traces(self) -> list[Trace]:
        with self._engine.lock:
            return [self._traced(number).trace for number in range(1, len(self) + 1)]

    def turn(self, number: int) -> Turn:
        with self._engine.lock:
            number, calls, sent = self._find(number)
            if sent:
                return Turn(copy.deepcopy(sent.recorded.request), self.trace(number))
            replayed = self._engine.replay(calls.settings).turn(number)
            return Turn(replayed.request, _noted(replayed.trace, _NOT_RECORDED))

    def departures(self, number: int) -> dict[int, Departure]:
        with self._engine.lock:
            trace, settings, *_ = self._traced(number)
            if settings:
                return self._engine.replay(settings).departures(trace.turn)
            found: dict[int, Departure | None] = {}
            for turn in range(1, trace.turn + 1):
                for event in self._traced(turn).trace.events:
                    if isinstance(event, Evicted | Restored):
                        gone = Departure(turn, event) if isinstance(event, Evicted) else None
                        found.update(dict.fromkeys(event.messages, gone))
            shown = {slot.message for slot in trace.slots}
            return {id: gone for id, gone in found.items() if gone and id not in shown}

    def _calls(self) -> CallIndex:
        with self._engine.lock:
            self._index.catch_up(self._engine.entries)
            return self._index

    def _find(self, number: int) -> tuple[int, Calls, Attempt | None]:
        marks = self.transcript.turns
        if not 1 <= abs(number) <= len(marks):
            raise InputError(f"There is no turn {number}: the log has {len(marks)} turns.")
        number = number if number > 0 else len(marks) + 1 + number
        calls = self._calls().of(cause := marks[number - 1].cause)
        return number, calls, calls.sent(cause)

    def _traced(self, number: int) -> _Traced:
        number, calls, sent = self._find(number)
        settings = sent.settings if sent else calls.settings
        key = (sent.position,) if sent else (self.transcript.turns[number - 1], settings)
        known = self._known.get(number)
        if not known or known.key != key or (known.pending and known.pending() is not self._engine.replay(settings)):
            known = self._explain(number, sent) if sent else self._replay(number, settings)
            self._known[number] = known = known._replace(key=key)
        return known

    def _replay(self, number: int, settings: Settings) -> _Traced:
        replay = self._engine.replay(settings)
        trace = replay.trace(number)
        return _Traced(_noted(trace, _NOT_RECORDED), settings, (), _pending(replay, trace))

    def _explain(self, number: int, sent: Attempt) -> _Traced:
        """The engine's own trace counts only if it leads to the very request that was sent."""
        if sent.recorded.source != "turnkeep":
            return _Traced(self._infer(number, sent), None, (), None)
        pending = None
        for settings in _candidates(sent.settings):
            replay = self._engine.replay(settings)
            try:
                turn = replay.turn(number)
            except BudgetError:
                break
            if all(turn.request.get(key) == sent.recorded.request.get(key) for key in ("messages", "tools")):
                return _Traced(turn.trace, settings, (), None)
            pending = pending or _pending(replay, turn.trace)
        return _Traced(_noted(self._infer(number, sent), _DIFFERS), None, (), pending)

    def _infer(self, number: int, sent: Attempt) -> Trace:
        meter = self._engine.meter(sent.settings.tokenizer)
        earlier = self._find(number - 1)[2] if number > 1 else None
        before = earlier and self._layout(earlier, meter)
        return Inference(sent, self._layout(sent, meter), before, self.transcript, meter).trace(number)

    def _layout(self, attempt: Attempt, meter: Meter) -> Layout:
        latest = self._latest
        if not latest or latest[0] is not attempt or latest[1] is not meter:
            self._latest = latest = attempt, meter, self._reader.layout(attempt, meter)
        return latest[2]


def _candidates(settings: Settings) -> Iterator[Settings]:
    """A turn that did not wait for the embedder was built from keywords alone."""
    yield settings
    if settings.embedder != "none":
        yield settings.model_copy(update={"embedder": "none"})


def _pending(replay: Replay, trace: Trace) -> "weakref.ref[Replay] | None":
    return weakref.ref(replay) if trace.retrieval.keyword_only or trace.knowledge.keyword_only else None


def _noted(trace: Trace, notice: Notice) -> Trace:
    return replace(trace, events=(*trace.events, notice))
