"""How well a run uses its context: metrics, each with its method, and findings, each with something to try."""

from dataclasses import dataclass

from turnkeep.analysis.health import growth, material, prompt, replies, stale
from turnkeep.analysis.health.finding import SYMPTOMS, Finding, Remedy
from turnkeep.analysis.health.metrics import Metric, measure
from turnkeep.analysis.health.survey import Survey
from turnkeep.analysis.recorded import RecordedRun
from turnkeep.analysis.run import Run

__all__ = ["SYMPTOMS", "Finding", "Health", "Metric", "Remedy", "Survey", "examine", "findings"]

_DETECTORS = (*replies.DETECTORS, *growth.DETECTORS, *stale.DETECTORS, *material.DETECTORS, *prompt.DETECTORS)


@dataclass(frozen=True, slots=True)
class Health:
    survey: Survey
    """The figures behind the metrics, turn by turn."""
    metrics: dict[str, Metric]
    findings: list[Finding]
    """The most serious first."""


def examine(run: Run, recorded: RecordedRun | None = None) -> Health:
    """For a run with at least one turn. `recorded` has the requests that were really sent, where `run` is a replay."""
    survey = Survey(run, recorded)
    return Health(survey, measure(survey), _detect(survey))


def findings(run: Run, recorded: RecordedRun | None = None) -> list[Finding]:
    return _detect(Survey(run, recorded))


def _detect(survey: Survey) -> list[Finding]:
    return sorted((finding for detect in _DETECTORS for finding in detect(survey)), key=lambda finding: finding.rank)
