"""The requests that were really sent, as a run that every analysis can read."""

from turnkeep.analysis.recorded.run import Origin, RecordedRun, recorded_run

__all__ = ["Origin", "RecordedRun", "recorded_run"]
