"""A session or a comparison as one HTML file that has no script and fetches nothing."""

from turnkeep.analysis.report.document import Report
from turnkeep.analysis.report.masking import KINDS, Kind, Secret

__all__ = ["KINDS", "Kind", "Report", "Secret"]
