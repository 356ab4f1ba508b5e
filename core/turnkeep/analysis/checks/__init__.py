"""Checks: what a request must hold, kept as tests."""

from turnkeep.analysis.checks.check import Check
from turnkeep.analysis.checks.file import CheckFile, checks_toml, make_check, parse_checks, read_checks
from turnkeep.analysis.checks.running import Outcome, run_checks
from turnkeep.analysis.checks.suggest import check_for, suggest_checks

__all__ = [
    "Check",
    "CheckFile",
    "Outcome",
    "check_for",
    "checks_toml",
    "make_check",
    "parse_checks",
    "read_checks",
    "run_checks",
    "suggest_checks",
]
