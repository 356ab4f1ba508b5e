"""What the dashboard says of a whole run. It is worked out on a thread, so a long session never holds up the page."""

import threading
import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from weakref import WeakKeyDictionary

from turnkeep.analysis.cost import Cost, cost
from turnkeep.analysis.run import Run
from turnkeep.errors import TurnkeepError
from turnkeep.trace import Compressed, Evicted, Switched, Trace

_SHORT_TURNS = 600
"""The page waits for a run of up to this many turns."""
_PATIENCE_SECONDS = 0.01
_ABANDONED_SECONDS = 3.0


@dataclass(frozen=True)
class Overview:
    traces: Sequence[Trace]
    cost: Cost
    evictions: Sequence[int]
    """The turns on which it happened."""
    compressions: Sequence[int]
    switches: Sequence[int]
    peak: Trace

    @classmethod
    def of(cls, run: Run) -> "Overview":
        """For a run with at least one turn."""
        traces = run.traces()
        kinds = [(trace.turn, set(map(type, trace.events))) for trace in traces if trace.events]
        evictions, compressions, switches = (
            [turn for turn, happened in kinds if kind in happened] for kind in (Evicted, Compressed, Switched)
        )
        peak = max(traces, key=lambda trace: trace.budget.total)
        return cls(traces, cost(run), evictions, compressions, switches, peak)

    @cached_property
    def fingerprint(self) -> int:
        """Equal for runs that send the same in every request, at the same price."""
        sent = (
            (trace.slots, trace.summary.text, trace.memory.text, trace.retrieval.sources, trace.knowledge.sources)
            for trace in self.traces
        )
        return hash((self.cost.dollars, *sent))


class Survey:
    """An overview in the making. It gives up when no page has asked about it for a while."""

    def __init__(self, run: Run, version: object) -> None:
        self.version, self.turns, self.reached = version, len(run), 0
        self._asked = time.monotonic()
        self._outcome: Overview | str | None = None
        """The overview, or why the run cannot be replayed. An exception would keep the run alive."""
        self._thread = threading.Thread(target=self._work, args=[run], name="turnkeep-overview", daemon=True)
        self._thread.start()

    def poll(self) -> Overview | None:
        """The overview, or None while a long run is being replayed."""
        self._asked = time.monotonic()
        self._thread.join(None if self.turns <= _SHORT_TURNS else _PATIENCE_SECONDS)
        if isinstance(self._outcome, str):
            raise TurnkeepError(self._outcome)
        return self._outcome

    @property
    def finished(self) -> bool:
        self._asked = time.monotonic()
        return not self._thread.is_alive()

    @property
    def abandoned(self) -> bool:
        return not self._thread.is_alive() and self._outcome is None and self.reached < self.turns

    def _work(self, run: Run) -> None:
        try:
            for number in range(1, self.turns + 1) if self.turns > _SHORT_TURNS else ():
                if time.monotonic() - self._asked > _ABANDONED_SECONDS:
                    return
                run.trace(number)
                self.reached = number
                if number % 10 == 0:
                    time.sleep(0.001)  # Lets a page take the engine's lock.
            self._outcome = Overview.of(run)
        except TurnkeepError as error:
            self._outcome = str(error)


_surveys: WeakKeyDictionary[Run, Survey] = WeakKeyDictionary()
_lock = threading.Lock()


def survey(run: Run, version: object) -> Survey:
    """The run's survey, started anew when the `version` of what it is made from has changed."""
    with _lock:
        known = _surveys.get(run)
        if known is None or known.version != version or known.abandoned:
            known = _surveys[run] = Survey(run, version)
        return known
