"""Recording what an application really sent, and grouping its calls into sessions."""

from turnkeep.recording.call import SESSION_HEADER
from turnkeep.recording.client import record
from turnkeep.recording.recorder import SOURCES, Recorder
from turnkeep.recording.regroup import merge, split

__all__ = ["SESSION_HEADER", "SOURCES", "Recorder", "merge", "record", "split"]
