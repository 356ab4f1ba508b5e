"""Tuning: searching the settings against checks or labelled questions, over one session or many."""

from turnkeep.analysis.tune.cases import Case, Score, labelled_checks, score
from turnkeep.analysis.tune.result import Point, Tuning, python_snippet
from turnkeep.analysis.tune.tuner import Tuner, sweep

__all__ = ["Case", "Point", "Score", "Tuner", "Tuning", "labelled_checks", "python_snippet", "score", "sweep"]
