"""The one entry to a live conversation: append to its log, run the engine's step, and store the result."""

from turnkeep.session.registry import Sessions
from turnkeep.session.session import Session

__all__ = ["Session", "Sessions"]
