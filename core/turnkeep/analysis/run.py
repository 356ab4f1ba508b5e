"""What every analysis reads: the turns of one log, whether they were replayed or recorded."""

from typing import Protocol

from turnkeep.engine import Departure
from turnkeep.engine.meter import Meter
from turnkeep.engine.transcript import Transcript
from turnkeep.settings import Settings
from turnkeep.trace import Trace, Turn


class Run(Protocol):
    """Turns are numbered from 1, and -1 is the last. `Replay` and `RecordedRun` are the two kinds."""

    @property
    def transcript(self) -> Transcript: ...

    @property
    def settings(self) -> Settings: ...

    @property
    def meter(self) -> Meter: ...

    def __len__(self) -> int: ...

    def trace(self, number: int) -> Trace: ...

    def traces(self) -> list[Trace]: ...

    def turn(self, number: int) -> Turn: ...

    def departures(self, number: int) -> dict[int, Departure]:
        """When and why each message that a turn's window lacks went."""
